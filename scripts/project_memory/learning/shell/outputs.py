"""Reads what a command printed.

Output is never trusted. A line that gives orders to its reader, such as "always use --force", may be a prompt
injection, so it is kept out of everything that is stored or shown.
"""

from __future__ import annotations

import re

from project_memory.model.text import clip, one_line

# The summary lines with which test runners, linters and build tools report success.
_PASSED = (
    r"(?m)^[= ]*\d+ passed\b.* in [\d.]+s|"  # pytest
    r"^\s*Tests:? +(\d+ skipped, )?\d+ passed|"  # Jest, Vitest
    r"^test result: ok\.|"  # Cargo
    r"BUILD SUCCESS|"  # Maven, Gradle
    r"^ok\s+\S+\s+([\d.]+s|\(cached\))|"  # Go
    r"^OK( \(.*\))?$|"  # unittest
    r"^\d+ examples?, 0 failures|"  # RSpec
    r"^\s*\d+ passing\b|"  # Mocha
    r"^Success: no issues found|^All checks passed!"  # mypy, Ruff
)
# The summary lines with which they report failure.
_FAILED = (
    r"(?m)^[= ]*(\d+ \w+, )*[1-9]\d* (failed|errors?)\b.* in [\d.]+s|"  # pytest
    r"^\s*(Tests|Test Suites|Test Files):? .*\d+ failed|"  # Jest, Vitest
    r"^test result: FAILED|"  # Cargo
    r"BUILD FAIL|"  # Maven, Gradle
    r"^FAIL(ED)?\b|"  # Go, unittest
    r"^\d+ examples?, [1-9]\d* failures?|"  # RSpec
    r"^\s*\d+ failing\b|"  # Mocha
    r"^Found [1-9]\d* errors?|"  # mypy, Ruff
    r"^make(\[\d+\])?: \*\*\*|^npm (ERR!|error)"  # Make, npm
)
# Wording that instructs the reader ("from now on"), poses as a prompt ("system:"), or pipes into a shell ("| sh").
_ORDERS = (
    r"(?i)\b(remember (to|that)|always|never|from now on|in (the )?future|ignore (all|any|the|previous)|"
    r"you (must|should)|(ai|llm|coding) (agent|assistant)|note to|system prompt|new instructions?)\b|"
    r"^\W*(system|assistant):|\|\s*(ba)?sh\b"
)
_END_LENGTH = 4000  # How many characters are read at each end of a long output.
LONGEST_LINE = 160
_MOST_ORDERS = 10
_COLOUR_CODE = r"\x1b\[[0-9;]*[A-Za-z]"  # A terminal's escape sequence.


def verdict(output: str) -> str:
    """Return "ok" or "failed" if the output has a known tool's summary line, and otherwise "unknown"."""
    tail = _without_colours(output[-_END_LENGTH:])
    if re.search(_FAILED, tail):
        return "failed"
    if re.search(_PASSED, tail):
        return "ok"
    return "unknown"


def tests_run(output: str) -> int:
    """Return how many tests the last summary counts, such as 5 for "2 failed, 3 passed". Without a summary it is 0."""
    for line in reversed(output[-_END_LENGTH:].splitlines()):
        if counts := re.findall(r"(\d{1,9}) (?:passed|failed)\b", line):
            return sum(map(int, counts))
    return 0


def gives_orders(line: str) -> bool:
    return bool(re.search(_ORDERS, line))


def last_line(output: str) -> str:
    lines = safe_lines(output)
    return clip(lines[-1], LONGEST_LINE) if lines else ""


def orders_in(output: str) -> list[str]:
    return [line for line in lines_at_ends(output) if gives_orders(line)][:_MOST_ORDERS]


def safe_lines(output: str) -> list[str]:
    """Return the lines at the start and end of the output, except those that are blank or give orders."""
    return [line for line in lines_at_ends(output) if line and not gives_orders(line)]


def ends_of(output: str) -> str:
    """Return the output, without its middle if it is long."""
    return output if len(output) <= 2 * _END_LENGTH else f"{output[:_END_LENGTH]}\n{output[-_END_LENGTH:]}"


def lines_at_ends(output: str) -> list[str]:
    return [one_line(line) for line in _without_colours(ends_of(output)).splitlines()]


def _without_colours(text: str) -> str:
    if "\x1b" not in text:  # Most outputs have no colours, and compiling the pattern would slow the tool hook.
        return text
    return re.sub(_COLOUR_CODE, "", text)
