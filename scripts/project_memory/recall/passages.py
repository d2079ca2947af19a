"""Describes a search hit, with the passages of its text that matched the query."""

from __future__ import annotations

from collections.abc import Iterator

from project_memory.model import values
from project_memory.model.records import Node
from project_memory.model.text import clip, one_line
from project_memory.model.vocabulary import ALIAS, ENTITY_TEXT, NAME
from project_memory.query.describe import summary
from project_memory.recall import tokens
from project_memory.recall.hits import Hit
from project_memory.recall.index import UNSEARCHED_ATTRIBUTES
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_HEADLINE_WIDTH = 240
_FIELD_WIDTH = 120
_FACT_WIDTH = 60
_WHY_WIDTH = 200  # Characters of a reason that are printed with every hit.
_MOST_FACTS = 6
_MOST_FIELDS = 3
_MOST_LINKS = 20
_LONGEST_WORD = 20  # How far a passage's start may move back to begin with a whole word.
_BUILT_IN_NAMES = {NAME: "name", ALIAS: "alias", ENTITY_TEXT: "text"}


def hit_as_json(snapshot: Snapshot, hit: Hit, query_tokens: set[str]) -> JsonObject:
    """Describe a hit: its summary, a headline to print, and the other fields in which the query matched."""
    node = hit.node
    result = summary(snapshot, node, hit.status)
    headline = passage(result["text"], query_tokens, _HEADLINE_WIDTH)
    if node.is_entity:  # An entity is shown by its name, and its own text becomes the `description`.
        result["description"] = result["text"]
        result["text"] = result["name"] or result["text"]
        parts = [clip(result["name"], _FIELD_WIDTH), headline, _first_facts(snapshot, node)]
        headline = " | ".join(part for part in parts if part)
    shown_why = (node.why or "")[:_WHY_WIDTH]
    shown_tokens = set(tokens.tokens(f"{headline} {shown_why}"))
    matched_node = hit.candidate.node  # If the query matched a superseded entry, `node` is that entry's successor.
    return {
        **result,
        "headline": headline,
        "matched": _other_matching_fields(snapshot, hit, query_tokens - shown_tokens),
        "replaces": matched_node.key if matched_node.root != node.root else None,
        "answers": [summary(snapshot, answer) for answer in hit.answers],
    }


def _first_facts(snapshot: Snapshot, entity: Node) -> str:
    single_valued = {name: value for name, value in snapshot.facts(entity).items() if not isinstance(value, list)}
    facts = [f"{name} = {clip(str(value), _FACT_WIDTH)}" for name, value in single_valued.items()]
    if len(facts) > _MOST_FACTS:
        facts = [*facts[:_MOST_FACTS], f"and {len(facts) - _MOST_FACTS} more facts"]
    return "; ".join(facts)


def _other_matching_fields(snapshot: Snapshot, hit: Hit, unshown_tokens: set[str]) -> list[str]:
    """Return `NAME: PASSAGE` for the first few fields that hold any of `unshown_tokens`.

    Those are the query's tokens that appear neither in the headline nor in the printed part of the reason.
    """
    if not unshown_tokens:
        return []
    found = [(name, text) for name, text in _fields(snapshot, hit) if unshown_tokens.intersection(tokens.tokens(text))]
    return [f"{name}: {passage(text, unshown_tokens, _FIELD_WIDTH)}" for name, text in found[:_MOST_FIELDS]]


def _fields(snapshot: Snapshot, hit: Hit) -> Iterator[tuple[str, str]]:
    """The name and text of each searchable field that is not printed anyway."""
    node = hit.node
    yield "quote", node.quote or ""
    yield "why", (node.why or "")[_WHY_WIDTH:]  # The start of the reason is always printed.
    for predicate, items in snapshot.attributes(node.id).items():
        name = snapshot.terms[predicate]
        if name not in UNSEARCHED_ATTRIBUTES:
            for kind, stored, _spelling in items:
                if kind == values.TEXT:
                    yield name, str(stored)
    for fact, in_force in hit.facts:
        name = _BUILT_IN_NAMES.get(fact.predicate) or snapshot.terms[fact.predicate]
        if not in_force:
            name = f"former {name}" if snapshot.is_live(fact.id) else f"retracted {name}"
        yield name, str(snapshot.json_value(fact.value))
    for link in snapshot.links_from(node.root)[:_MOST_LINKS]:
        yield snapshot.terms[link.predicate], snapshot.name(link.target)


def passage(text: str, query_tokens: set[str], width: int) -> str:
    """Return a short text whole. Of a long one, return the `width` characters that best match the query."""
    line = one_line(text)
    if len(line) <= width:
        return line
    start = _best_start(line, query_tokens, width)
    if start == 0:
        return clip(line, width)
    space = line.rfind(" ", start - _LONGEST_WORD, start + 1)
    if space >= 0:
        start = space + 1
    ending = "…" if start + width < len(line) else ""
    return f"…{line[start : start + width]}{ending} (of {len(text):,} chars)"


def _best_start(line: str, query_tokens: set[str], width: int) -> int:
    """Slide a window over the line, half a width at a time. Return the start at which it has the most query tokens."""
    best_start = 0
    best_count = 0
    for start in range(0, len(line), width // 2):
        # The window is a word narrower than the passage, since `passage` may move the start back by that much.
        window = line[start : start + width - _LONGEST_WORD]
        count = len(query_tokens.intersection(tokens.tokens(window)))
        if count > best_count:
            best_start = start
            best_count = count
        if best_count == len(query_tokens):
            break
    return best_start
