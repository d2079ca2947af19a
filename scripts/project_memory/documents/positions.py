"""Chooses the numbers that put blocks in order.

A block that stays where it is keeps its position, so that an import stores as few facts as possible. A block that is
inserted between 2 and 3 gets 2.5. Here positions are integers that count millionths, so 2.5 is 2_500_000.
"""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.model.values import Number

_DECIMALS = 6
UNITS_PER_POSITION = 10**_DECIMALS
_ROOMY_STEP = 1000  # Renumbered blocks are set at least this far apart, to leave room for later insertions.


def fill_in(kept_positions: Sequence[int | None]) -> list[int]:
    """Return a position for every block, given the positions to keep and None for each new or moved block.

    Where two neighbours leave no room between them, the next few blocks are renumbered as well.
    """
    positions: list[int] = []
    while len(positions) < len(kept_positions):
        index = len(positions)
        previous = positions[-1] if positions else 0
        position = kept_positions[index]
        if position is not None and position > previous:  # The block can keep its position.
            positions.append(position)
            continue
        count, step = _find_room(kept_positions, index, previous)
        # Use multiples of the step, which have few digits. After 2.37, a step of 0.2 gives 2.4 and not 2.57.
        base = _round_down(previous, step)
        positions += [base + step * number for number in range(1, count + 1)]
    return positions


def _find_room(kept_positions: Sequence[int | None], first: int, previous: int) -> tuple[int, int]:
    """Return how many blocks from the index `first` on get new positions, and the step between those.

    The new positions must fit between the position `previous` and a later kept position. The step is rounded down to
    one significant digit, and is at most one whole position.
    """
    smallest_step = 1
    for index in range(first + 1, len(kept_positions)):
        next_kept_position = kept_positions[index]
        if next_kept_position is None:
            continue
        count = index - first
        step = (next_kept_position - previous) // (count + 1)
        if step >= smallest_step:
            # A step of 333_333 has the unit 100_000, and is rounded down to 300_000.
            leading_digit_unit = 10 ** (len(str(step)) - 1)
            return count, min(UNITS_PER_POSITION, _round_down(step, leading_digit_unit))
        smallest_step = _ROOMY_STEP  # No room before this block, so it is renumbered too.
    return len(kept_positions) - first, UNITS_PER_POSITION  # Nothing limits the rest of the blocks.


def _round_down(number: int, unit: int) -> int:
    return number - number % unit


def as_number(position: int) -> Number:
    """Return a position as the decimal number that is stored, such as 2.5."""
    whole, fraction = divmod(position, UNITS_PER_POSITION)
    decimals = str(fraction).zfill(_DECIMALS).rstrip("0")
    return Number(f"{whole}.{decimals}" if decimals else str(whole))
