"""Counters that learning keeps in local state. Local state is grouped into areas, each of which has named values."""

from __future__ import annotations

from project_memory.store.settings import State

LEARNING = "learning"  # The area for general values, which are not about a particular lesson, skill or transcript.


def read(state: State, area: str, name: str | int) -> int:
    return int(state.get(area, str(name)) or 0)


def increase(state: State, area: str, name: str | int, amount: int = 1) -> None:
    state.put(area, str(name), read(state, area, name) + amount)


def turns(state: State) -> int:
    """How many messages people have sent to agents. Those found in a scan of past sessions do not count."""
    return read(state, LEARNING, "turns")


def add_turns(state: State, amount: int) -> None:
    increase(state, LEARNING, "turns", amount)
