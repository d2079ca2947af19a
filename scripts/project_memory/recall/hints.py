"""Reads what a query says besides its words: exact phrases, and dates."""

from __future__ import annotations

import re

from project_memory.model.errors import Invalid
from project_memory.model.times import MONTHS
from project_memory.recall import tokens
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.when import Span

_MONTH = f"(?:{'|'.join(name[:3] for name in MONTHS)})[a-z]*"  # sep, sept, september
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_DATE_FORMS = (
    rf"(?:{_DAY} (?:of )?)?{_MONTH},? (?:{_DAY},? )?{_YEAR}",  # 3rd of May 2026; May 3, 2026; May 2026
    rf"{_YEAR}-\d\d(?:-\d\d)?",  # 2026-05; 2026-05-03
    rf"(?<=in ){_YEAR}",  # The year of "in 2026".
    r"yesterday",
    r"(?:last|this) (?:week|month|year)",
    r"\d+ (?:day|week|month)s? ago",
)
_DATE = rf"(?ai)\b(?:{'|'.join(_DATE_FORMS)})\b"  # Any of those forms. The flags mean ASCII only, and in any case.
_BARE_MONTH = rf"\b(?:in|of) ({'|'.join(MONTHS).title()})\b"  # A capitalised month, as in "in May".
# A query with none of these is not searched for dates, which saves compiling the patterns. "19" and "20" are there
# because a year starts with one of them.
_SIGNS_OF_A_DATE = ("19", "20", "yesterday", "last ", "this ", " ago", *MONTHS)
_YEARS_BACK = 10  # "In May", with no year, means every May of this many recent years.
_FIRST_FOUR_DIGIT_YEAR = 1000  # `parse_time` reads only years of four digits.

_OPENING_QUOTE = "\u201c"
_CLOSING_QUOTE = "\u201d"
# Text in straight or curly double quotes, with no letter or digit directly outside them.
_QUOTED = (
    rf'(?<![a-zA-Z0-9])["{_OPENING_QUOTE}]'
    rf'([^"{_OPENING_QUOTE}{_CLOSING_QUOTE}]+)'
    rf'["{_CLOSING_QUOTE}](?![a-zA-Z0-9])'
)


def phrases(text: str) -> list[list[str]]:
    """The words of each part in double quotes. A quote mark inside a word, or left open, is only punctuation."""
    if '"' not in text and _OPENING_QUOTE not in text:
        return []
    words_of_each = [tokens.plain_words(quoted) for quoted in re.findall(_QUOTED, text)]
    return [words for words in words_of_each if words]


def named_dates(text: str, snapshot: Snapshot) -> tuple[list[Span], str]:
    """Return the periods that a query names, and the query without its dates.

    A month with no year, as in "in May", gives a period for each recent year, and is not taken out of the query.
    """
    if not any(sign in text.lower() for sign in _SIGNS_OF_A_DATE):
        return [], text
    from project_memory.model.when import parse_time  # Slow to load, and most queries name no date.

    spans = []

    def take_out(match: re.Match[str]) -> str:
        """Add the matched date to `spans` and replace it with a space. Leave it in place if it is no real date."""
        try:
            spans.append(parse_time(match[0].replace(" of ", " "), snapshot.zone, snapshot.as_of))
        except Invalid:
            return match[0]
        return " "

    rest = re.sub(_DATE, take_out, text)
    this_year = snapshot.zone.local(snapshot.as_of).year
    years = range(max(this_year - _YEARS_BACK + 1, _FIRST_FOUR_DIGIT_YEAR), this_year + 1)
    for month in re.findall(_BARE_MONTH, rest):
        spans += [parse_time(f"{month} {year}", snapshot.zone, snapshot.as_of) for year in years]
    return spans, rest
