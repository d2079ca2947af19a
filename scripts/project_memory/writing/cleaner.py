"""Makes text fit to store: within the size limit, valid Unicode, and with its secrets masked."""

from __future__ import annotations

from project_memory.model.errors import Invalid
from project_memory.model.keys import clean_key
from project_memory.model.text import size, valid_unicode
from project_memory.model.vocabulary import MAX_TEXT
from project_memory.writing.redaction import Redactor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

_SURELY_FITS = MAX_TEXT // 4  # A text of this many characters is within MAX_TEXT bytes, since each takes at most four.
_DIGEST_LENGTH = 6


class Cleaner:
    """Cleans the texts, keys and JSON of one write. `redactor` is None when redaction is turned off."""

    def __init__(self, redactor: Redactor | None) -> None:
        self.redactor = redactor

    def text(self, text: str) -> str:
        """Return the text as valid Unicode, with its secrets masked. Refuse it if it is too long."""
        if len(text) > _SURELY_FITS and size(text) > MAX_TEXT:
            raise Invalid(
                f"a text of {size(text):,} bytes is over the limit of {MAX_TEXT // 1024} KiB",
                "record a summary, and say where the whole is kept",
            )
        text = valid_unicode(text)
        return self.redactor.redact(text) if self.redactor else text

    def optional(self, text: str | None) -> str | None:
        """Clean a text as `Cleaner.text` does, but return None if it is missing or blank."""
        if text and text.strip():
            return self.text(text)
        return None

    def key(self, key: str) -> str:
        """Return a key as it is stored.

        If a secret in it is masked, a digest of the original is appended, so that keys with different secrets stay
        distinct.
        """
        given = clean_key(valid_unicode(key))
        masked = self.text(given)
        if masked == given:
            return given
        from hashlib import sha256  # Slow to load, and seldom needed.

        digest = sha256(given.encode()).hexdigest()
        return f"{masked}-{digest[:_DIGEST_LENGTH]}"

    def json(self, data: Json) -> Json:
        """Clean every name and string in a JSON value."""
        if isinstance(data, dict):
            return {self.text(name): self.json(value) for name, value in data.items()}
        if isinstance(data, (list, tuple)):
            return [self.json(item) for item in data]
        if isinstance(data, str):
            return self.text(data)
        return data

    def secret_value(self, predicate: str, value: str) -> str:
        """Mask the value of a predicate whose name says that it holds a secret."""
        return self.redactor.redact_value_of(predicate, value) if self.redactor else value

    def masked_kinds(self) -> list[str]:
        """Return the kinds of secret that have been masked so far."""
        return sorted(self.redactor.masked) if self.redactor else []
