"""Numbers that put blocks in order, chosen so that a block which stays where it is keeps its own."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.model.values import Number

_DECIMALS = 6
WHOLE = 10**_DECIMALS  # Positions are held here in millionths.
_ROOMY = 1000


def spread(kept: Sequence[int | None]) -> list[int]:
    """Fill in the missing positions. Where two neighbours leave no room, the next few are spread out as well."""
    placed: list[int] = []
    while (first := len(placed)) < len(kept):
        low, held = placed[-1] if placed else 0, kept[first]
        if held is not None and held > low:
            placed.append(held)
            continue
        stop, step = _room(kept, first, low)
        start = low - low % step
        placed += range(start + step, start + step * (stop - first + 1), step)
    return placed


def _room(kept: Sequence[int | None], first: int, low: int) -> tuple[int, int]:
    """Where the run of new positions stops, and the roundest step at which they fit."""
    least = 1
    for stop in range(first + 1, len(kept)):
        if (high := kept[stop]) is not None:
            step = (high - low) // (stop - first + 1)
            if step >= least:
                unit = 10 ** (len(str(step)) - 1)
                return stop, min(WHOLE, step - step % unit)
            least = _ROOMY
    return len(kept), WHOLE


def written(position: int) -> Number:
    whole, fraction = divmod(position, WHOLE)
    return Number(f"{whole}.{fraction:0{_DECIMALS}}".rstrip("0").rstrip("."))
