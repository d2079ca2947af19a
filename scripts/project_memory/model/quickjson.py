"""The JSON that hooks need, without the `json` package, which with the `re` it imports is a third of their start-up."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json


class _Defaults:
    """What the interpreter's own scanner asks of a decoder."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str | bytes) -> Json:
    """As `json.loads`, to which it leaves all but well-formed UTF-8."""
    try:
        from _json import make_scanner

        bare = (text.decode() if isinstance(text, bytes) else text).strip(" \t\r\n")
        value, end = make_scanner(_Defaults)(bare, 0)  # type: ignore[arg-type]
        if end == len(bare):
            return value
    except Exception:  # Before Python 3.12, the scanner cannot even raise its own error until `json` is imported.
        pass
    import json

    return json.loads(text)


def quoted(text: str) -> str:
    """Text as a JSON string."""
    escapes = {code: f"\\u{code:04x}" for code in range(32)}
    return '"' + text.translate({**escapes, 10: "\\n", 34: '\\"', 92: "\\\\"}) + '"'
