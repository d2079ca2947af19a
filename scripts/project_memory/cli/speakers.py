"""Says who stands behind a record, in the same words in every listing."""

from __future__ import annotations

from project_memory.model.keys import shown_key
from project_memory.model.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_SOURCE_WIDTH = 60


def speaker(record: JsonObject) -> str:
    """Return the record's author, as in "person:ana" or "person:ana as reported by person:bo"."""
    by = shown_key(record["by"])
    if reporter := record.get("reported_by"):
        return f"{by} as reported by {shown_key(reporter)}"
    return by


def speaker_and_evidence(record: JsonObject) -> str:
    """Return the speaker, with a remark if the record's quote is unverified or the record was imported."""
    if record["evidence"] == "unverified":
        return f"{speaker(record)}, unverified"
    if record["evidence"] == "imported":
        source = clip(record.get("source") or "files", _SOURCE_WIDTH)
        return f"{speaker(record)}, imported from {shown_key(source)}"
    return speaker(record)
