"""Turns the JSON form of records, which `query` builds, into the lines of text that commands print.

Stored text is always put on one line, or behind a prefix, so that it cannot pass for a line of the program's own.
"""

from __future__ import annotations

from project_memory.citations.citation import CITED_CODE_ATTRIBUTE
from project_memory.cli.speakers import speaker, speaker_and_evidence
from project_memory.model.keys import shown_key
from project_memory.model.text import clip, one_line, shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

_DAY_BOUNDARIES = ("00:00:00", "23:59:59.999999")
_PREDICATES_SHOWN = 20
# The most characters that are shown of each sort of text.
_TEXT_LENGTH = 200
_REASON_LENGTH = 160
_LINKED_TEXT_LENGTH = 80
_ATTRIBUTE_LENGTH = 40


def short_time(iso: str | None) -> str:
    """Show a time to the minute. The first or last instant of a day is shown as the day alone."""
    if iso is None:
        return "undated"
    day, _, clock = iso.partition("T")
    if clock.startswith(_DAY_BOUNDARIES):
        return day
    return f"{day} {clock[: len('HH:MM')]}"


def value_text(value: Json) -> str:
    """Return a JSON value as one line of text. A list's items are joined by commas."""
    if value is None:
        return ""
    if isinstance(value, list):
        return ", ".join(value_text(item) for item in value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return one_line(str(value))


def truncation_note(shown: int, total: int) -> list[str]:
    """Return the line that says that a list was cut short, or no line if the list is whole."""
    if shown < total:
        return [f"({shown:,} of {total:,} shown; --limit 0 gives all)"]
    return []


def _labels(record: JsonObject) -> str:
    """Return who said the record, and any reason to doubt it: "agent:claude, unverified, superseded"."""
    labels = [speaker_and_evidence(record)]
    if record.get("standing") == "unproven":
        labels.append("UNPROVEN")
    if record["status"] != "current":
        labels.append(record["status"])
    labels += record.get("marks", [])
    return ", ".join(labels)


def _heading(record: JsonObject) -> str:
    """Return a record's key, day and labels: "note:cache (2026-01-15, person:ana)"."""
    day, _, _ = short_time(record["at"]).partition(" ")
    return f"{shown_key(record['key'])} ({day}, {_labels(record)})"


def search_result(result: JsonObject) -> list[str]:
    """Return the lines for one hit of `recall`: its headline, and below that any details."""
    details = []
    if result["why"]:
        details.append(f"why: {clip(result['why'], _TEXT_LENGTH)}")
    details += result["matched"]
    for answer in result["answers"]:
        details.append(f"answer {_heading(answer)} {clip(answer['text'], _TEXT_LENGTH)}")
    if result["replaces"]:
        details.append(f"replaces {result['replaces']}, which matched")

    lines = [one_line(f"{_heading(result)} {result['headline']}")]
    if details:
        lines.append("  " + one_line(" | ".join(details)))
    return lines


def pending_item(item: JsonObject) -> str:
    """Return the line for one item of `pending`, with when it is due and on whom it waits."""
    marks = []
    if item["due"]:
        label = "OVERDUE since" if item["overdue"] else "due"
        marks.append(f"{label} {short_time(item['due'])}")
    marks += [f"for {party}" for party in item["for"]]

    heading = _heading(item)
    if marks:
        heading += f" [{', '.join(marks)}]"
    return f"{heading} {clip(item['text'], _TEXT_LENGTH)}"


def history(changes: list[JsonObject], total: int, key: str | None) -> list[str]:
    """Return a line for each change. A line names its record, unless that is `key`, whose history this is."""
    return truncation_note(len(changes), total) + [_change_line(change, key) for change in changes]


def _change_line(change: JsonObject, key: str | None) -> str:
    parts = []
    if change["key"] != key:
        parts.append(f"{shown_key(change['key'])}:")
    if change["record"] == "amend":
        parts.append("amended:")
    elif change["record"] == "entity":
        parts.append(change["type"])
    if text := clip(change["text"], _TEXT_LENGTH):
        parts.append(text)
    for name, value in change.get("attrs", {}).items():
        if name != CITED_CODE_ATTRIBUTE:  # The stored form of citations is not meant for reading.
            parts.append(f"{name}={clip(value_text(value), _ATTRIBUTE_LENGTH)}")

    line = f"{short_time(change['at'])}  {' '.join(parts)} ({_labels(change)}; {change['id']})"
    if change["why"]:
        line += f" Why: {clip(change['why'], _REASON_LENGTH)}"
    return line


def record_lines(record: JsonObject) -> list[str]:
    """Return everything that `show` prints about one record."""
    name = one_line(record.get("name") or "")
    lines = [f"{shown_key(record['key'])} ({record['type']}, {record['status']}) {name}".rstrip()]
    lines += [f"  | {_one_line_with_indent(line)}" for line in record["text"].splitlines()]
    for field in ("aliases", "why", "quote", "source"):
        if record.get(field):
            lines.append(f"{field}: {value_text(record[field])}")
    lines.append(
        f"at {short_time(record['at'])}, by {speaker(record)}, evidence {record['evidence']}, id {record['id']}"
    )
    # Name the agent behind each fact that it added to someone else's record: "port is by agent:codex".
    for field, agent in record.get("by_agents", {}).items():
        lines.append(f"{field} is by {shown_key(agent)}")
    if record.get("ended"):
        lines.append(_ending_line(record["status"], record["ended"]))
    if record.get("erased"):
        lines.append(_ending_line("erased", record["erased"]))
    lines += [f"corrected on an unverified quote: {id}" for id in record.get("unverified_corrections", ())]
    return (
        lines + _marks_and_citations(record) + _value_lines(record) + _outgoing_links(record) + _incoming_links(record)
    )


def _marks_and_citations(record: JsonObject) -> list[str]:
    """Return a line for each of the record's marks, and for each place in the code that it cites."""
    lines = [f"mark: {mark}" for mark in record.get("marks", ())]
    for citation in record.get("citations", ()):
        first, last = citation["first"], citation["last"]
        line_range = str(first) if first == last else f"{first}-{last}"
        lines.append(one_line(f"cites {citation['path']}:{line_range} ({citation['state']})"))
    return lines


def _one_line_with_indent(line: str) -> str:
    """Clean a line with `one_line`, but keep its indent."""
    text = one_line(line)
    if not text:
        return ""
    indent = len(line) - len(line.lstrip())
    return " " * indent + text


def _ending_line(status: str, ending: JsonObject) -> str:
    """Say when, by whom and why a record ended: "closed 2026-03-02 by person:ana: Renewed"."""
    line = f"{status} {short_time(ending['at'])} by {shown_key(ending['by'])}"
    if ending.get("evidence") == "unverified":
        line += " (unverified)"
    if reason := clip(ending.get("text") or ending["why"] or "", _TEXT_LENGTH):
        line += f": {reason}"
    return line


def _value_lines(record: JsonObject) -> list[str]:
    """Return a line for each of the record's attributes, facts and states, and then for its latest observations."""
    lines = []
    for group in ("attrs", "facts", "states"):
        for name, value in record.get(group, {}).items():
            if name == CITED_CODE_ATTRIBUTE and record.get("citations"):  # `_marks_and_citations` shows these.
                continue
            marks = []
            if since := record.get("since", {}).get(name):
                marks.append(f"since {short_time(since)}")
            if name in record.get("unverified", ()):
                marks.append("unverified")
            unit = record.get("units", {}).get(name, "")
            line = f"{name} = {value_text(value)} {unit}"
            if marks:
                line += f" ({', '.join(marks)})"
            lines.append(one_line(line))
    for name, reading in record.get("readings", {}).items():  # The latest observation of each predicate.
        lines.append(f"{name} read {value_text(reading['value'])} at {short_time(reading['at'])}")
    return lines


def _outgoing_links(record: JsonObject) -> list[str]:
    """Return a line for each link from the record: "service -> service:api Billing API"."""
    lines = []
    for link in record["links"]:
        attrs = " ".join(f"{name}={value_text(value)}" for name, value in link["attrs"].items())
        # Show the target's name or, for a link that resolves an entry, that entry's text.
        target = link["name"] or clip(link.get("resolved_text") or "", _TEXT_LENGTH)
        line = f"{link['predicate']} -> {shown_key(link['to'])} {target} {attrs}"
        if link.get("quote"):
            line += f" (quote, {link['evidence']}: {clip(link['quote'], _TEXT_LENGTH)})"
        lines.append(one_line(line))
    return lines


def _incoming_links(record: JsonObject) -> list[str]:
    """Return a line for each link to the record. If some were left out, add the command that lists them all."""
    lines = []
    for incoming in record.get("incoming", ()):
        predicate = incoming["predicate"]
        for source in incoming["from"]:
            line = f"{predicate} <- {shown_key(source['key'])}"
            if source["status"] != "current":
                line += f" ({source['status']})"
            lines.append(f"{line} {clip(source['text'], _LINKED_TEXT_LENGTH)}".rstrip())
        if incoming["more"]:
            condition = shell_word(f"key = {record['key']}")
            lines.append(f"(more: list {record['type']} --where {condition} --column '^{predicate}')")
    return lines


def catalog(contents: JsonObject, *, in_full: bool) -> list[str]:
    """Return what `catalog` prints.

    Unless `in_full`, entry types share one line, and long lists of predicates are cut.
    """
    entry_counts = []
    lines = []
    for type in contents["types"]:
        if type["kind"] == "entry" and not in_full:
            entry_counts.append(f"{type['name']} {type['count']:,}")
        else:
            lines += _catalog_type(type, in_full=in_full)
    if entry_counts:
        lines.insert(0, f"entries: {', '.join(entry_counts)}")
    lines += [_recipe_line(recipe) for recipe in contents["recipes"]]
    for kind in ("processes", "rules"):
        if contents[kind]:
            lines.append(f"{kind}: {', '.join(contents[kind])}")
    lines.append("every row has key, type, at, by, status, and name or text")
    lines += [f"try: {example}" for example in contents["examples"]]
    return lines


def _catalog_type(type: JsonObject, *, in_full: bool) -> list[str]:
    kind = f"high-volume {type['kind']}" if type["high_volume"] else type["kind"]
    predicates = type["predicates"] if in_full else type["predicates"][:_PREDICATES_SHOWN]
    lines = [f"{type['name']} ({type['count']:,}, {kind})"]
    lines += [f"  {_predicate_line(predicate)}" for predicate in predicates]
    if hidden_count := len(type["predicates"]) - len(predicates):
        lines.append(f"  and {hidden_count} more: catalog {type['name']}")
    for state in type["states"]:
        lines.append(f"  {state['name']}: state ({one_line(', '.join(state['values']))})")
    return lines


def _predicate_line(predicate: JsonObject) -> str:
    """Describe a predicate of the catalog, as in "minutes: number in min" or, for a ref, "approver: -> person"."""
    target_types = " or ".join(predicate["to"])
    parts = [f"-> {target_types}" if target_types else predicate["type"]]
    if predicate["unit"]:
        parts.append(f"in {predicate['unit']}")
    if predicate["many"]:
        parts.append("(several)")
    if predicate["role"] == "observation":
        parts.append("(observed)")
    if predicate["link"]:  # The predicate is an attribute of this link, and a query reads it with `--each LINK`.
        parts.append(f"(with --each {predicate['link']})")
    if predicate["allowed"]:
        parts.append(f"one of {', '.join(predicate['allowed'])}")
    elif predicate["common"]:
        parts.append(f"such as {', '.join(predicate['common'])}")
    return one_line(f"{predicate['name']}: {' '.join(parts)}")


def _recipe_line(recipe: JsonObject) -> str:
    """Return the command that runs a saved question, with each parameter's default, or else its type."""
    line = f"recipe: run {recipe['name']}"
    for name, parameter in recipe["parameters"].items():
        line += f" --param {name}={parameter['default'] or parameter['type'].upper()}"
    return one_line(line)
