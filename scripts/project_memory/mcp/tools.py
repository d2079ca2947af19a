"""The MCP tools: what each takes, and the command that it becomes."""

from __future__ import annotations

from project_memory.mcp.tool import Invocation, Tool, with_flags
from project_memory.model.jsonio import dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


def _string_schema(description: str, *, choices: tuple[str, ...] = ()) -> JsonObject:
    schema: JsonObject = {"type": "string", "description": description}
    if choices:
        schema["enum"] = list(choices)
    return schema


def _strings_schema(description: str) -> JsonObject:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def _boolean_schema(description: str) -> JsonObject:
    return {"type": "boolean", "description": description}


# Groups of arguments that several tools share. Each group maps an argument's name to its JSON Schema.
_LIMIT = {"limit": {"type": "integer", "description": "How many at most."}}
_READING_OPTIONS = {
    "as_of": _string_schema("What held at this time, such as 2026-03-01 or '3 days ago'."),
    "known_at": _string_schema("Only what had been recorded by this time."),
    "format": _string_schema("text by default.", choices=("text", "json")),
}
_PERIOD = {"since": _string_schema("From this time."), "until": _string_schema("Up to this time.")}
_ORIGIN = {
    "why": _string_schema("The reason."),
    "quote": _string_schema("The person's literal words, exactly as they typed them."),
    "by": _string_schema("The key of who said so, if not the owner."),
    "at": _string_schema("From when it applies. By default now."),
    "private": {"type": "boolean", "description": "Keep it in this copy, if the memory is shared with a team."},
}
_ENTRY = {
    "text": _string_schema("One self-contained statement, in English."),
    "about": _strings_schema("Keys of what it concerns."),
    "supersedes": _strings_schema("Keys of the entries that it replaces."),
    "resolves": _strings_schema("Keys of the questions or actions that it settles."),
    "for": _string_schema("Whom it waits on."),
    "due": _string_schema("When it is due."),
    "keywords": _string_schema("Other words to find it by, also in the person's language."),
    "pin": _boolean_schema("Always show it in the brief."),
    "skill": _string_schema("The skill to which it applies."),
    "command": _string_schema("The command to which it applies."),
    "path": _strings_schema("Globs of the files to which it applies."),
    "cite": _strings_schema("The code that it rests on, as PATH or PATH:FIRST-LAST. Changed code marks it stale."),
    "guard": _boolean_schema(
        "Block its command, or edits of its paths. Quote the person's latest prompt, which must ask for this guard."
    ),
    "attrs": {"type": "object", "description": "An event's attributes, by name."},
}
_FACT = {
    "predicate": _string_schema("A fact's name, such as port."),
    "value": {"description": "Text, a number or a boolean."},
}
_RECORD_KINDS = (
    "decision", "convention", "preference", "question", "answer", "lesson", "action", "note", "milestone", "handoff",
    "entity", "fact", "event", "link", "observation", "owner",
)  # fmt: skip
_CORRECTIONS = ("close", "rename", "retire", "amend", "retract", "void", "confirm")
_QUERY_VERBS = ("catalog", "list", "aggregate", "run", "pending", "changes")


def _brief(arguments: JsonObject) -> Invocation:
    return with_flags("brief", arguments)


def _recall(arguments: JsonObject) -> Invocation:
    return with_flags("recall", arguments, positionals=["query"])


def _show(arguments: JsonObject) -> Invocation:
    command = "history" if arguments.pop("history", False) else "show"
    other_refs = arguments.pop("also", [])
    if not isinstance(other_refs, list):  # A client may send a single ref without a list around it.
        other_refs = [other_refs]
    invocation = with_flags(command, arguments, positionals=["ref"])
    invocation.argv.extend(str(ref) for ref in other_refs)
    return invocation


def _record(arguments: JsonObject) -> Invocation:
    kind = arguments.pop("kind")
    if kind == "owner":  # Naming the owner is how a new memory is started.
        return with_flags("init", arguments)
    return _piped_record(kind, arguments)


def _correct(arguments: JsonObject) -> Invocation:
    action = arguments.pop("action")
    return _piped_record(action, arguments)


def _piped_record(kind: str, fields: JsonObject) -> Invocation:
    """Return the command line that stores a record or a correction, whose fields it reads as JSON on standard input."""
    flags = ["--private"] if fields.pop("private", False) else []
    return Invocation(["record", "--fields=json", *flags], piped=dumps({"record": kind, **fields}))


def _query(arguments: JsonObject) -> Invocation:
    verb = arguments.pop("verb")
    if verb == "changes":  # This command takes the type as `--type`, and not as a positional.
        return with_flags(verb, arguments)
    return with_flags(verb, arguments, positionals=["type", "recipe"])  # Only `run` takes a recipe, in place of a type.


def _learn(arguments: JsonObject) -> Invocation:
    action = arguments.pop("action")
    proposals = arguments.pop("proposals", [])
    if action == "commit":  # After `--`, the JSON cannot be taken for a flag.
        return Invocation(["learn", "commit", "--", dumps({"proposals": proposals})])
    return with_flags("review" if action == "review" else "learn prepare", arguments)


_ALL_TOOLS = [
    Tool(
        name="brief",
        description="What is in force in this project: decisions, conventions, lessons and open work. Read it first.",
        properties=_READING_OPTIONS,
        translate=_brief,
    ),
    Tool(
        name="recall",
        description='Search the memory before guessing. Whole questions work, and a "quoted phrase" is exact.',
        properties={
            "query": _string_schema("A question or a few words."),
            "path": _string_schema("Only what applies to this file or cites it. The query may then be left out."),
            "type": _strings_schema("Only these types."),
            "about": _string_schema("Only what is linked to this key."),
            "history": _boolean_schema("Also what was superseded or voided."),
            **_PERIOD,
            **_LIMIT,
            **_READING_OPTIONS,
        },
        translate=_recall,
    ),
    Tool(
        name="show",
        description="One record with its facts, links and evidence, or its whole history.",
        properties={
            "ref": _string_schema("A key, an id or a name, such as a name in the brief's index."),
            "also": _strings_schema("More records to show in the same call."),
            "history": _boolean_schema("Tell all that was recorded about it."),
            **_READING_OPTIONS,
        },
        required=("ref",),
        translate=_show,
    ),
    Tool(
        name="record",
        description=(
            "Record an entry (text), an entity (key, name), a fact or observation (subject, predicate, value), an "
            "event (type, text) or a link (event, predicate, to). A decision, convention or preference needs the "
            "person's quote. The kind owner (name, key) starts a new memory: ask the person for both, and never "
            "invent them."
        ),
        properties={
            "kind": _string_schema("What to record.", choices=_RECORD_KINDS),
            "key": _string_schema("Such as decision:rounding. An entry or event gets one if it is left out."),
            "name": _string_schema("An entity's name."),
            "type": _string_schema("An event's or entity's type."),
            "subject": _string_schema("The key that a fact or observation is about."),
            "until": _string_schema("When a fact ends."),
            "event": _string_schema("The key at which a link starts."),
            "to": _string_schema("The key at which a link ends."),
            "links": {
                "type": "array",
                "items": {"type": "object"},
                "description": "An event's {predicate, to, attrs}.",
            },
            **_ENTRY,
            **_FACT,
            **_ORIGIN,
        },
        required=("kind",),
        translate=_record,
        writes=True,
    ),
    Tool(
        name="correct",
        description=(
            "For what was true and has ended: close, rename or retire. For a mistake: amend an event, retract a fact,"
            " or void another record, with why. Retracting, voiding and changing a decision need the person's quote."
        ),
        properties={
            "action": _string_schema("The correction.", choices=_CORRECTIONS),
            "ref": _string_schema("A key, id or name."),
            "name": _string_schema("The new name."),
            "write": _string_schema("The id of a whole write to void."),
            "unpin": _boolean_schema("Stop pinning it."),
            "unguard": _boolean_schema("Lift its guard."),
            **_ENTRY,
            **_FACT,
            **_ORIGIN,
        },
        required=("action",),
        translate=_correct,
        writes=True,
    ),
    Tool(
        name="query",
        description=(
            "Exact lists, counts and totals. Start with the verb catalog, which shows the types, paths and examples."
        ),
        properties={
            "verb": _string_schema("The question.", choices=_QUERY_VERBS),
            "type": _string_schema("The type to ask about."),
            "where": _strings_schema("Conditions, such as 'customer.country = Chile' or 'has due'."),
            "column": _strings_schema("Paths to list."),
            "group_by": _strings_schema("Paths to group by, such as at:month."),
            "count": _boolean_schema("Count the rows."),
            **{name: _strings_schema(f"Paths for {name}.") for name in ("sum", "avg", "min", "max", "distinct")},
            "having": _strings_schema("Conditions on measures."),
            "each": _string_schema("A link to make a row of."),
            "sort": _strings_schema("Such as 'total desc'."),
            "offset": {"type": "integer", "description": "Rows to skip."},
            "recipe": _string_schema("A saved question, for run."),
            "param": _strings_schema("NAME=VALUE, for run."),
            "for": _string_schema("Whose pending items."),
            "branch": _string_schema("For changes: only what was recorded on this branch."),
            **_PERIOD,
            **_LIMIT,
            **_READING_OPTIONS,
        },
        required=("verb",),
        translate=_query,
    ),
    Tool(
        name="learn",
        description=(
            "Reflect when the reminder asks: prepare gives numbered steps and the form of a proposal, and commit "
            "checks and records the proposals. review lists what waits for the person."
        ),
        properties={
            "action": _string_schema("The step.", choices=("prepare", "commit", "review")),
            "proposals": {"type": "array", "items": {"type": "object"}, "description": "For commit."},
        },
        required=("action",),
        translate=_learn,
        writes=True,
    ),
]
TOOLS = {tool.name: tool for tool in _ALL_TOOLS}
