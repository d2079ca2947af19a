"""Masks secrets in text, by replacing each with a mark such as "[redacted github token]".

The patterns are in `secret_patterns`. Each has cues, which are short strings such as "ghp_". For speed, a pattern is
tried only on a text that contains one of its cues.
"""

from __future__ import annotations

import re

from project_memory.writing import secret_patterns
from project_memory.writing.secret_patterns import Place, Section, is_literal, looks_random

_MOST_CACHED_WORDS = 100_000
# If a predicate's name suggests a secret, a one-word value this long or longer is masked, random-looking or not.
_LONG_VALUE = 16


class Redactor:
    """Masks the built-in kinds of secret, and the matches of the project's own `patterns`, one regex on each line."""

    def __init__(self, patterns: str = "") -> None:
        self.masked: set[str] = set()  # The kinds of secret that have been masked so far.
        self._project_patterns = [pattern for pattern in patterns.splitlines() if pattern]
        self._words_without_cues: set[str] = set()

    def redact(self, text: str) -> str:
        for pattern in self._project_patterns:
            text = re.sub(pattern, self._mask_project_match, text)
        cues = self._cues_in(text)
        if not cues:
            return text
        for section in secret_patterns.SECTIONS:
            if cues.intersection(section.cues):
                text = self._mask_sections(text, section)
        for token in secret_patterns.TOKENS:
            if cues.intersection(token.cues) and re.search(token.pattern, text):
                text = re.sub(token.pattern, self._mask(token.kind), text)
        for place in secret_patterns.PLACES:
            if cues.intersection(place.cues):
                text = self._mask_secrets_at(text, place)
        return text

    def redact_value_of(self, name: str, value: str) -> str:
        """Mask the value of a predicate whose name suggests a secret, such as `db_password`, if it could be one."""
        if not is_literal(value):  # A variable or a placeholder, such as $TOKEN, is no secret.
            return value
        is_password = "pass" in name.lower()
        looks_like_a_token = " " not in value and (looks_random(value) or len(value) >= _LONG_VALUE)
        return self._mask("password") if is_password or looks_like_a_token else value

    def _cues_in(self, text: str) -> set[str] | None:
        """Return the cues that occur in a text. The result is None or empty if there are none."""
        lower = text.lower()
        # A large file repeats its words, so the words that hold no cue are cached.
        # No cue ends in a digit, so the text's final digits can be dropped. Then order:1 and order:2 count as one word.
        words = lower.rstrip("0123456789").split()
        # No cue contains a space, so a text has no cue if none of its words has one.
        if self._words_without_cues.issuperset(words):
            return None
        cues = {cue for cue in secret_patterns.CUES if cue in lower}
        if not cues and len(self._words_without_cues) < _MOST_CACHED_WORDS:
            self._words_without_cues.update(words)
        return cues

    def _mask(self, kind: str) -> str:
        """Note that a secret of this kind was found, and return the mark that replaces it."""
        self.masked.add(kind)
        return f"[redacted {kind}]"

    def _mask_project_match(self, match: re.Match[str]) -> str:
        """Return the replacement for a match of a project's pattern. An empty match is left as it is."""
        return self._mask("project pattern") if match.group() else ""

    def _mask_secrets_at(self, text: str, place: Place) -> str:
        """Mask the group `secret` in each match of the place's pattern, and keep the rest of the match."""

        def replace(match: re.Match[str]) -> str:
            whole = match.group()
            value = _without_punctuation(match["secret"])
            if not is_literal(value):
                return whole
            if place.accepts and not place.accepts(match, value):
                return whole
            group_offset = match.start("secret") - match.start()
            value_start = whole.index(value, group_offset)
            value_end = value_start + len(value)
            return whole[:value_start] + self._mask(place.kind) + whole[value_end:]

        return re.sub(place.pattern, replace, text)

    def _mask_sections(self, text: str, section: Section) -> str:
        """Mask each section, such as a private key from its BEGIN line to its END line.

        A section that is never closed is masked to the end of the text.
        """
        opening = re.compile(section.opening)
        closing = re.compile(section.closing)
        pieces = []
        position = 0
        while start := opening.search(text, position):
            pieces += [text[position : start.start()], self._mask(section.kind)]
            end = closing.search(text, start.end())
            position = end.end() if end else len(text)
        pieces.append(text[position:])
        return "".join(pieces)


def _without_punctuation(written: str) -> str:
    """Return a value without the quotes around it, or without a comma or bracket after it."""
    if written.endswith(('"', "'")):
        return written.strip("\\\"'")  # Backslashes too, since the quotes may be escaped, as inside a JSON string.
    return written.lstrip("\"'").rstrip(",)}")


def names_a_secret(name: str) -> bool:
    """Whether a predicate's name, such as `api_key`, says that its values are secrets."""
    lower = name.lower()
    # SECRET_NAME would match these endings too, but a predicate such as `first_pass` or `auth` is often harmless.
    if lower.endswith(("pass", "auth", "credentials")):
        return False
    if not any(cue in lower for cue in secret_patterns.SECRET_NAME_CUES.split()):
        return False
    return bool(re.search(f"{secret_patterns.SECRET_NAME}$", lower))
