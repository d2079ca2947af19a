"""SQL functions for what SQLite cannot do itself: periods in a named zone, exact decimals, and retyped values.

An exact number passes through SQL as text. `decimal` is slow to load, so it is imported only when one is needed.
"""

from __future__ import annotations

import json
from datetime import date

from project_memory.model import values
from project_memory.model.times import BEGINNING, period_label
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from decimal import Context, Decimal

    from project_memory.model.values import Stored

_PRECISION = 2000  # Digits: more than any sum or product of stored numbers has.


def register(snapshot: Snapshot) -> None:
    """Add this module's functions to the snapshot's connection."""

    def period(moment: Stored | None, unit: str) -> str | None:
        """Name the period, such as the month, that holds `moment`. A text is a date, and a number is an instant."""
        if moment is None or moment == BEGINNING:  # BEGINNING stands for an unknown start, which is in no period.
            return None
        day = date.fromisoformat(moment) if isinstance(moment, str) else snapshot.zone.local(int(moment)).date()
        return period_label(day, unit)

    def retyped(kind: int, stored: Stored | None, spelling: str | None, new_kind: int) -> Stored | None:
        """Read a stored value as another kind, or as NULL if it cannot be."""
        if stored is None:
            return None
        value = values.retyped(values.Value(kind, stored, spelling), new_kind, snapshot.zone)
        return value.stored if value else None

    db = snapshot.db
    # The number after each name says how many arguments the function takes.
    db.create_function("period", 2, period)
    db.create_function("retyped", 4, retyped)
    db.create_function("exact", 3, _exact)
    db.create_function("approximate", 1, _approximate)
    db.create_function("unscaled", 2, _unscaled)
    db.create_function("mean", 2, _mean)
    db.create_aggregate("exact_sum", 1, _ExactSum)  # type: ignore[arg-type]
    db.create_aggregate("gather", 1, _Gather)  # type: ignore[arg-type]


def _decimal(number: Stored) -> Decimal:
    from decimal import Decimal

    return Decimal(str(number))


def _context() -> Context:
    from decimal import Context

    return Context(prec=_PRECISION)


def _exact(operator: str, left: Stored | None, right: Stored | None) -> str | None:
    """Add, subtract or multiply two numbers without rounding."""
    if left is None or right is None:
        return None
    context = _context()
    operation = {"+": context.add, "-": context.subtract, "*": context.multiply}[operator]
    result = operation(_decimal(left), _decimal(right))
    return f"{context.plus(result):f}"  # `plus` turns -0 into 0.


def _approximate(number: Stored | None) -> float | None:
    return None if number is None else float(number)


def _unscaled(scaled: int | None, decimals: int) -> str | None:
    """Put the decimal point back into a scaled integer: 232860 with 2 decimals gives "2328.60"."""
    if scaled is None:
        return None
    if not decimals:
        return str(scaled)
    sign = "-" if scaled < 0 else ""
    whole, fraction = divmod(abs(scaled), 10**decimals)
    return f"{sign}{whole}.{fraction:0{decimals}}"


def _mean(total: str | None, count: int) -> str | None:
    """Divide an exact total by a count, to `EXACT_DIGITS` significant digits."""
    if total is None:
        return None
    whole, _, fraction = total.partition(".")
    # Scale both sides to integers, so that the division is the only step that rounds: "23.5" / 2 is 235 / 20.
    scaled_total = int(whole + fraction)
    scaled_count = count * 10 ** len(fraction)
    mean = scaled_total / scaled_count
    return f"{mean:.{values.EXACT_DIGITS}g}"


class _ExactSum:
    """An SQL aggregate that adds decimals without rounding. SQLite calls `step` for each row, and then `finalize`."""

    def __init__(self) -> None:
        self.context = _context()
        self.total: Decimal | None = None

    def step(self, number: Stored | None) -> None:
        if number is not None:
            self.total = self.context.add(self.total or 0, _decimal(number))

    def finalize(self) -> str | None:
        return None if self.total is None else f"{self.total:f}"


class _Gather:
    """An SQL aggregate that collects values into a JSON list.

    The result is a blob, so that `rows.py` can tell a list from a single text value that happens to look like JSON.
    """

    def __init__(self) -> None:
        self.values: list[Stored] = []

    def step(self, value: Stored | None) -> None:
        if value is not None:
            self.values.append(value)

    def finalize(self) -> bytes | None:
        return json.dumps(self.values).encode() if self.values else None
