"""Renders what is in force as a Markdown page, the digest.

The page does not say when it was made, and keeps a fixed order, so that two digests diff cleanly.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from project_memory.model.records import Fact, Node, Record
from project_memory.model.text import counted, fold, one_line
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import ALIAS, DEFINITION, ENTITY_TEXT, ENTRY_TYPES, MEMORY, RESOLVES
from project_memory.store.questions.digest import entities_of_type
from project_memory.store.questions.speakers import reporter
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

MARK = "<!-- project-memory digest: correct the memory and export again, since edits here are not read back -->"
MOST_ENTITIES = 2000  # If a type has more entities, the digest gives only their number.
_HEADINGS = {"question": "Open questions", "action": "Open actions"}
_INLINE_MARKUP = (
    r"[\\`*\[\]<~$]"  # A character that can be markup anywhere.
    r"|&(?=#?\w+;)"  # The & of an HTML entity, such as &amp;.
    r"|(?<![^\W_])_"  # An underscore with no letter or digit before it. One inside a word is not markup.
    r"|_(?![^\W_])"  # An underscore with no letter or digit after it.
    r"|#$"  # A # at the end, which would close a heading.
)
_BLOCK_MARK = r"^[-+#>]"  # A first character that would start a list, a heading or a quotation.
_LIST_NUMBER = r"^\d+(?=[.)](?: |$))"  # The 12 of "12. text" or "12) text", which would start a numbered list.
_SORTED_DIGITS = 20  # Numbers in keys are padded with zeros to this width for sorting.


def markdown(snapshot: Snapshot) -> str:
    name = ""
    purpose = ""
    if project := snapshot.project():
        name = _escaped(snapshot.name(project.id))
        purpose = _escaped(snapshot.fact_text(project.id, ENTITY_TEXT))
    paragraphs = [MARK, f"# {name or 'Project memory'}", purpose]
    if snapshot.is_dated:  # The user gave --as-of or --known-at.
        paragraphs.append(f"As of {snapshot.zone.short(snapshot.as_of)}.")
    sections = [*_entry_sections(snapshot), *_other_sections(snapshot)]
    paragraphs += sections or ["Nothing is in force."]
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph) + "\n"


def _section(heading: str, lines: list[str]) -> str:
    return "\n".join([f"## {heading}", "", *lines])


def _entry_sections(snapshot: Snapshot) -> Iterator[str]:
    """Yield a section for each type of entry. The oldest entry comes first, so a new one only adds lines at the end."""
    for name in ENTRY_TYPES:
        entries = sorted(
            snapshot.events_in_force([snapshot.terms.find(name)]), key=lambda entry: (entry.at, entry.root)
        )
        if entries:
            heading = _HEADINGS.get(name, f"{name.capitalize()}s")
            lines: list[str] = []
            for entry in entries:
                lines += _entry_lines(snapshot, entry)
            yield _section(heading, lines)


def _other_sections(snapshot: Snapshot) -> Iterator[str]:
    """Yield a section for each type of entity, and a last one that only counts events and very numerous entities."""
    count_lines = []
    for type in sorted(snapshot.shapes.types(), key=lambda type: fold(snapshot.terms[type])):
        name = snapshot.terms[type]
        # Entries have their own sections. MEMORY and DEFINITION are types that the program uses for itself.
        if name in ENTRY_TYPES or type in (MEMORY, DEFINITION):
            continue
        is_entity = bool(snapshot.shapes.is_entity(type))
        count = snapshot.count(type, is_entity=is_entity)
        if count == 0:
            continue
        if is_entity and count <= MOST_ENTITIES:
            entities = sorted(entities_of_type(snapshot, type), key=_natural_order)
            lines = [line for entity in entities for line in _entity_lines(snapshot, entity)]
            yield _section(f"Entities: {_escaped(name)}", lines)
        else:
            amount = counted(count, "entity", "entities") if is_entity else counted(count, "event")
            command = f"list {name}"
            count_lines.append(f"- {_code(name)}: {amount}; see {_code(command)}")
    if count_lines:
        yield _section("Only counted", count_lines)


def _entry_lines(snapshot: Snapshot, entry: Node) -> Iterator[str]:
    yield f"- {_code(entry.key)} {_escaped(entry.text)}"
    if entry.why:
        yield f"  - Why: {_escaped(entry.why)}"
    if entry.quote:
        yield f"  - Quote: “{_escaped(entry.quote)}”"
    for name, value in snapshot.attrs(entry).items():
        yield f"  - {_escaped(name)}: {_value_text(value)}"
    for link in snapshot.links_from(entry.root):
        line = f"  - {_escaped(snapshot.terms[link.predicate])}: {_code(snapshot.key(link.target))}"
        if link.predicate == RESOLVES:  # What was resolved is no longer in force, so only this line shows its text.
            line += f" {_escaped(snapshot.node(link.target).text)}"
        if link.quote:
            line += f" “{_escaped(link.quote)}”"
        yield line
    yield from _fact_lines(snapshot, entry)
    yield f"  - {snapshot.zone.day(entry.at)}, by {_code(snapshot.key(entry.actor))} ({_evidence(snapshot, entry)})"


def _entity_lines(snapshot: Snapshot, entity: Node) -> Iterator[str]:
    yield f"- {_code(entity.key)} {_escaped(snapshot.name(entity.id))}".rstrip()
    if description := snapshot.fact_text(entity.id, ENTITY_TEXT):
        yield f"  - Description: {_escaped(description)}"
    if aliases := snapshot.facts_in_force(entity, ALIAS):
        yield f"  - Also called: {_value_text([snapshot.json_value(alias.value) for alias in aliases])}"
    yield from _fact_lines(snapshot, entity)


def _fact_lines(snapshot: Snapshot, subject: Node) -> Iterator[str]:
    for fact in sorted(snapshot.facts_in_force(subject), key=lambda fact: fold(snapshot.terms[fact.predicate])):
        kind = snapshot.shapes.kind(subject.type, fact.predicate)
        value = _value_text(snapshot.json_value(fact.value, kind))
        unit = _escaped(snapshot.shapes.spec(subject.type, fact.predicate).get("unit"))
        description = " ".join(part for part in (value, unit, _remarks(snapshot, fact)) if part)
        yield f"  - {_escaped(snapshot.terms[fact.predicate])}: {description}"


def _remarks(snapshot: Snapshot, fact: Fact) -> str:
    """Return a fact's dates and warning in brackets, as in "(since 2026-01-05, **unverified**)", or an empty text."""
    remarks = []
    if fact.at != BEGINNING:  # BEGINNING stands for an unknown start.
        remarks.append(f"since {snapshot.zone.day(fact.at)}")
    if fact.until is not None:
        remarks.append(f"until {snapshot.zone.until(fact.until)}")
    if snapshot.evidence(fact) == "unverified":
        remarks.append("**unverified**")
    return f"({', '.join(remarks)})" if remarks else ""


def _evidence(snapshot: Snapshot, record: Record) -> str:
    evidence = snapshot.evidence(record)
    marked = f"**{evidence}**" if evidence == "unverified" else evidence
    if reporter_key := reporter(snapshot, record):
        marked += f", as reported by {_code(reporter_key)}"
    return f"{marked}, from {_code(record.source)}" if record.source else marked


def _value_text(value: Json) -> str:
    if isinstance(value, list):
        return ", ".join(map(_value_text, value))
    return str(value).lower() if isinstance(value, bool) else _escaped(str(value))


def _escaped(text: str | None) -> str:
    """Return the text on one line, with a backslash before whatever Markdown would take for markup."""
    # In a replacement, \\ is one backslash, and \g<0> is the matched text.
    backslash_then_match = r"\\\g<0>"
    match_then_backslash = r"\g<0>\\"
    text = re.sub(_INLINE_MARKUP, backslash_then_match, one_line(text or ""))
    text = re.sub(_BLOCK_MARK, backslash_then_match, text)
    return re.sub(_LIST_NUMBER, match_then_backslash, text)  # Escapes the dot or bracket after the number.


def _code(text: str) -> str:
    """Return the text as inline code. The fence is longer than any run of backticks in the text."""
    runs = re.findall("`+", text)
    if not runs:
        return f"`{one_line(text)}`"
    fence = max(runs, key=len) + "`"
    return f"{fence} {one_line(text)} {fence}"


def _natural_order(entity: Node) -> tuple[str, str]:
    """A sort key that puts pep:9 before pep:10."""
    padded = re.sub("[0-9]+", lambda digits: digits.group().zfill(_SORTED_DIGITS), fold(entity.key))
    return padded, entity.key
