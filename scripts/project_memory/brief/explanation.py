"""Says why each record was or was not offered beside a prompt, for `reminder --explain`."""

from __future__ import annotations

from project_memory.brief.reminder import Reminder
from project_memory.model.text import clip
from project_memory.recall.offers import JudgedRecord
from project_memory.recall.requests import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_MOST_WORDS = 40


def explanation(reminder: Reminder, prompt: str) -> JsonObject:
    """Return the explanation as JSON.

    An ordinary word of the prompt has the weight 1. A minor word has less, for example because it is very common.
    """
    request = Request(prompt)
    return {
        "text": reminder.text,
        "words": [term.word for term in request.terms if term.weight == 1],
        "minor_words": [term.word for term in request.terms if term.weight < 1],
        "has_paste": bool(request.pasted),
        "records": [_record(record, reminder.outcomes.get(record)) for record in reminder.judged],
    }


def _record(record: JudgedRecord, outcome: str | None) -> JsonObject:
    """Describe one record. Its `bar` is the score that it needs to be offered."""
    if outcome is None:  # The reminder notes an outcome only for the records that `choose_offers` chose.
        outcome = "no longer in force, or behind better ones" if record.passes else "below the bar"
    return {
        "key": record.node.key,
        "offered": outcome.startswith("offered"),
        "outcome": outcome,
        "score": round(record.score, 2),
        "bar": round(record.bar, 2),
        "evidence": {part: round(worth, 2) for part, worth in record.evidence.parts.items()},
    }


def as_text(explained: JsonObject) -> str:
    lines = [f"words that count: {', '.join(explained['words'][:_MOST_WORDS]) or 'none'}"]
    if explained["minor_words"]:
        lines.append(f"words that count for less: {', '.join(explained['minor_words'][:_MOST_WORDS])}")
    if explained["has_paste"]:
        lines.append("pasted code or logs count only where a record quotes three of their words in a row")
    for record in explained["records"]:
        lines.append(
            f"{clip(record['key'], 100)}: {record['outcome']} ({record['score']} against a bar of {record['bar']})"
        )
        lines.append("  " + ", ".join(f"{part} {worth}" for part, worth in record["evidence"].items()))
    if not explained["records"]:
        lines.append("no record shares a word that counts")
    return "\n".join(lines)
