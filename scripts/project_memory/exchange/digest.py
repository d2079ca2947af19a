"""What is in force, as Markdown. It holds no time of writing and keeps a fixed order, so two digests diff cleanly."""

from __future__ import annotations

import re
from collections.abc import Iterator

from project_memory.model.records import Fact, Node, Record
from project_memory.model.text import counted, fold, one_line
from project_memory.model.times import BEGINNING
from project_memory.model.vocabulary import ALIAS, DEFINITION, ENTRY_TYPES, MEMORY, TEXT
from project_memory.store.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

MARK = "<!-- project-memory digest: correct the memory and export again, since edits here are not read back -->"
MOST_ENTITIES = 2000  # A type with more is only counted.
_HEADINGS = {"question": "Open questions", "action": "Open actions"}


def markdown(view: View) -> str:
    project = view.project()
    name, purpose = (view.name(project.id), view.fact_text(project.id, TEXT)) if project else ("", "")
    parts = [MARK, f"# {_text(name) or 'Project memory'}", _text(purpose)]
    if view.is_dated:
        parts.append(f"As of {view.zone.short(view.as_of)}.")
    body = [*_entry_sections(view), *_other_sections(view)]
    return "\n\n".join(filter(None, [*parts, *(body or ["Nothing is in force."])])) + "\n"


def _entry_sections(view: View) -> Iterator[str]:
    """Oldest first, so that a new entry is a line added at the end."""
    for name in ENTRY_TYPES:
        entries = sorted(view.open_events([view.terms.find(name)]), key=lambda entry: (entry.at, entry.root))
        if entries:
            yield f"## {_HEADINGS.get(name, name.capitalize() + 's')}"
            yield "\n".join(line for entry in entries for line in _entry(view, entry))


def _other_sections(view: View) -> Iterator[str]:
    only_counted = []
    for type in sorted(view.shapes.types(), key=lambda type: fold(view.terms[type])):
        name, is_entity = view.terms[type], bool(view.shapes.is_entity(type))
        if name in ENTRY_TYPES or type in (MEMORY, DEFINITION) or not (count := view.count(type, is_entity=is_entity)):
            continue
        if is_entity and count <= MOST_ENTITIES:
            entities = view.select(Node, f"r.type = ? AND {view.counts('r', is_entity=True)}", type)
            entities.sort(key=lambda entity: _natural(entity.key))
            yield f"## Entities: {_text(name)}"
            yield "\n".join(line for entity in entities for line in _entity(view, entity))
        else:
            amount = counted(count, "entity", "entities") if is_entity else counted(count, "event")
            only_counted.append(f"- {_code(name)}: {amount}; see {_code(f'list {name}')}")
    if only_counted:
        yield "## Only counted"
        yield "\n".join(only_counted)


def _entry(view: View, entry: Node) -> Iterator[str]:
    yield f"- {_code(entry.key)} {_text(entry.text)}"
    if entry.why:
        yield f"  - Why: {_text(entry.why)}"
    if entry.quote:
        yield f"  - Quote: “{_text(entry.quote)}”"
    for name, value in view.attrs(entry).items():
        yield f"  - {_text(name)}: {_value(value)}"
    for link in view.links_from(entry.root):
        yield f"  - {_text(view.terms[link.predicate])}: {_code(view.key(link.target))}"
    yield from _facts(view, entry)
    yield f"  - {view.zone.day(entry.at)}, by {_code(view.key(entry.actor))} ({_evidence(view, entry)})"


def _entity(view: View, entity: Node) -> Iterator[str]:
    yield f"- {_code(entity.key)} {_text(view.name(entity.id))}".rstrip()
    if description := view.fact_text(entity.id, TEXT):
        yield f"  - Description: {_text(description)}"
    if aliases := view.facts_in_force(entity, ALIAS):
        yield f"  - Also called: {_value([view.shown(alias.value) for alias in aliases])}"
    yield from _facts(view, entity)


def _facts(view: View, subject: Node) -> Iterator[str]:
    for fact in sorted(view.facts_in_force(subject), key=lambda fact: fold(view.terms[fact.predicate])):
        value = _value(view.shown(fact.value, view.shapes.kind(subject.type, fact.predicate)))
        unit = _text(view.shapes.spec(subject.type, fact.predicate).get("unit"))
        said = " ".join(filter(None, [value, unit, _remarks(view, fact)]))
        yield f"  - {_text(view.terms[fact.predicate])}: {said}"


def _remarks(view: View, fact: Fact) -> str:
    remarks = [] if fact.at == BEGINNING else [f"since {view.zone.day(fact.at)}"]
    remarks += [f"until {view.zone.until(fact.until)}"] if fact.until is not None else []
    remarks += ["**unverified**"] if view.evidence(fact) == "unverified" else []
    return f"({', '.join(remarks)})" if remarks else ""


def _evidence(view: View, record: Record) -> str:
    evidence = view.evidence(record)
    marked = f"**{evidence}**" if evidence == "unverified" else evidence
    return f"{marked}, from {_code(record.source)}" if record.source else marked


def _value(value: Json) -> str:
    if isinstance(value, list):
        return ", ".join(map(_value, value))
    return str(value).lower() if isinstance(value, bool) else _text(str(value))


def _text(text: str | None) -> str:
    """One line that Markdown shows as it is. An underscore inside a word, or a # inside a line, is not markup."""
    inline = r"[\\`*\[\]<~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|#$"
    opens_a_block = r"^[-+#>]|^\d+(?=[.)](?: |$))"
    escaped = re.sub(inline, r"\\\g<0>", one_line(text or ""))
    return re.sub(opens_a_block, lambda m: f"{m[0]}\\" if m[0].isdigit() else f"\\{m[0]}", escaped)


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{one_line(text)}{padding}{fence}"


def _natural(key: str) -> tuple[str, str]:
    """Puts pep:9 before pep:10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), fold(key)), key
