"""The commands that search the memory, and that read one record or one period.

Each command imports what only it needs, so that the others start faster.
"""

from __future__ import annotations

from project_memory.cli import render
from project_memory.cli.call import Call, Reply
from project_memory.cli.marks import add_marks
from project_memory.cli.usage import READS, command
from project_memory.model.durations import DAY, SECOND
from project_memory.model.errors import Invalid, Unknown
from project_memory.model.records import Node, Record
from project_memory.model.text import clip, one_line, words
from project_memory.model.times import BEGINNING, NEVER
from project_memory.store import refs
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.store.questions.search import SearchFilters

_DEFAULT_SEARCH_LIMIT = 10
_DEFAULT_LIST_LIMIT = 50
_MOST_RESULTS = 10_000  # What a search gives with `--limit 0`, which means "all".
_WEAK_RESULTS_SHOWN = 3  # When nothing matches well, and there is no --limit.
_QUOTED_QUERY_LENGTH = 100
_DEFAULT_PERIOD = 7 * DAY  # Of `changes`.

# Search goes by subject, so it misses a question about the records themselves, such as "what did we decide?".
# These are the commands for such questions. Each is suggested if a word of the query starts with one of its prefixes.
_OVERVIEWS = {
    "list decision --where '_status = current'": ("decid", "decisi"),
    "pending": ("due", "pending", "open", "todo", "overdue"),
    "changes": ("chang", "happen", "recent"),
    "brief": ("stop", "left", "handoff", "convention", "prefer"),
}


def _period(call: Call) -> tuple[int, int]:
    """The first and last instant of `--since` and `--until`. An end that is not given is open."""
    since = call.resolve_time("since")
    until = call.resolve_time("until")
    if since is None:
        since = BEGINNING
    if until is None:
        until = NEVER
    if until < since:
        raise Invalid("the period ends before it starts", "swap --since and --until")
    return since, until


def _type_ids(call: Call, snapshot: Snapshot) -> list[int]:
    """Return the ids of the types that --type names. The flag may repeat, and each value may be a list with commas."""
    names = []
    for value in call.values("type"):
        names += value.split(",")
    return [snapshot.shapes.find_type(name) for name in names]


@command(
    "recall [WORDS...] [--path FILE] [--type T]... [--about REF] [--since T] [--until T] [--limit N] [--history]", READS
)
def recall(call: Call) -> Reply:
    """Search, with a whole question or a few words. A "quoted phrase" is exact.

    --history also shows what was superseded, amended or voided, labelled as such.
    --path gives the entries in force that apply to a file or cite it. Add words to search among those entries.

        recall 'how do we round invoices?'
        recall --path README.md
    """
    if not call.has("words") and not call.has("path"):
        raise call.command.error("WORDS is missing")
    from project_memory.recall import index

    index.ensure_current(call.memory)
    snapshot = call.snapshot()
    filters = _search_filters(call, snapshot)
    query = " ".join(call.values("words"))
    if call.has("path"):
        from project_memory.cli.file_recall import recall_for_file

        limit = call.number("limit", default=_DEFAULT_LIST_LIMIT) or _MOST_RESULTS
        return recall_for_file(call, snapshot, query, filters, limit=limit)
    limit = call.number("limit", default=_DEFAULT_SEARCH_LIMIT) or _MOST_RESULTS
    return _search_reply(call, snapshot, query, filters, limit=limit)


def _search_filters(call: Call, snapshot: Snapshot) -> SearchFilters:
    """Return the filters that the flags of `recall` put on a search."""
    from project_memory.store.questions.search import SearchFilters

    since, until = _period(call)
    about_id = None
    if call.has("about"):
        record = refs.resolve(snapshot, call.required("about"))
        about_id = snapshot.subject_of(record).root  # If the ref is a fact or a link, take the node that it concerns.
    return SearchFilters(
        types=_type_ids(call, snapshot), about=about_id, since=since, until=until, history=call.has("history")
    )


def _search_reply(call: Call, snapshot: Snapshot, query: str, filters: SearchFilters, *, limit: int) -> Reply:
    from project_memory.recall import passages, search

    found = search.search(snapshot, query, filters, limit)
    results = []
    for hit in found.hits:
        result = passages.hit_as_json(snapshot, hit, found.tokens)
        if result["type"] == "lesson":
            from project_memory.learning.lessons.standing import standing_of

            result["standing"] = standing_of(call.memory, snapshot, hit.node)
        results.append(result)
    answers = []  # A result that is a question is shown with its answers, which need marks too.
    for result in results:
        answers += result["answers"]
    add_marks(call.memory, snapshot, [*results, *answers])

    lines = [f"(searched for {right} instead of {wrong})" for wrong, right in found.corrected_words.items()]
    shown_results = results
    if found.is_weak:
        lines.append("Nothing matches well, so the memory may hold nothing on this. These share only a word or two:")
        if not call.has("limit"):
            shown_results = results[:_WEAK_RESULTS_SHOWN]
    for result in shown_results:
        lines += render.search_result(result)
    if found.is_weak:
        lines.append("(try the project's own words for it, or look through the brief's index)")
    elif found.has_more:
        lines.append(f"(more match: add --limit {limit * 3})")
    if not results:
        lines.append(f"The memory holds nothing on {clip(query, _QUOTED_QUERY_LENGTH)!r}.")
        if overview := _overview_for(query):
            lines.append(f"(search goes by subject; for that, try: {overview})")
    data = {"results": results, "corrected": found.corrected_words, "more": found.has_more, "weak": found.is_weak}
    return Reply(data, "\n".join(lines))


def _overview_for(query: str) -> str | None:
    """Return the command from _OVERVIEWS that may answer a query which found nothing, or None."""
    for overview, word_starts in _OVERVIEWS.items():
        if any(word.startswith(word_starts) for word in words(query)):
            return overview
    return None


@command("show REF...", READS)
def show(call: Call) -> Reply:
    """Records with their facts, links and evidence. A name from the brief's index will do as a REF.

    With --json, one record is an object, and several are a list under `records`.

        show service:api --as-of 2026-02-01
        show rounding tls
    """
    from project_memory.query import describe
    from project_memory.recall.names import records_named

    snapshot = call.snapshot()
    given_refs = call.values("ref")
    records_by_id: dict[int, Record] = {}
    failure_by_ref = {}
    for ref in given_refs:
        try:
            # Names that are copied from the brief's index may keep its commas, as in `show rounding, tls`.
            matches = records_named(snapshot, ref.rstrip(",") if len(given_refs) > 1 else ref)
        except Unknown as failure:
            failure_by_ref[ref] = failure
            continue
        records_by_id.update({record.id: record for record in matches})
    if not records_by_id:
        raise failure_by_ref[given_refs[0]]
    _note_lookups(call, snapshot, list(records_by_id.values()))
    records = [describe.show(snapshot, record) for record in records_by_id.values()]
    add_marks(call.memory, snapshot, records)
    blocks = ["\n".join(render.record_lines(record)) for record in records]
    blocks += [one_line(f"({failure})") for failure in failure_by_ref.values()]
    if len(given_refs) > 1:
        data = {"records": records, "not_found": list(failure_by_ref)}
    elif len(records) > 1:  # One name fits several records. Give the first as usual, and list them all as well.
        data = {**records[0], "records": records}
    else:
        data = records[0]
    return Reply(data, "\n\n".join(blocks))


def _note_lookups(call: Call, snapshot: Snapshot, records: list[Record]) -> None:
    """Note in scratch files that these entries were read, unless the read was of the past.

    The notes have two uses. An entry that was looked up keeps its place when the brief's index is full. And a handoff
    that this session has read may be superseded by one that it writes later.
    """
    from project_memory import hosts
    from project_memory.sessions import handoffs, lookups
    from project_memory.sessions.scratch import Scratch

    entries = [record for record in records if isinstance(record, Node) and record.is_entry]
    if entries and not snapshot.is_dated:
        scratch = Scratch(call.location)
        lookups.note_lookups(scratch, [snapshot.permanent_id(entry.root) for entry in entries])
        handoff_ids = [
            snapshot.permanent_id(entry.root) for entry in entries if snapshot.terms[entry.type] == "handoff"
        ]
        handoffs.note_shown(scratch, hosts.current_session(), handoff_ids)


@command("history REF [--limit N]", READS)
def history_command(call: Call) -> Reply:
    """All that was ever recorded about one thing, mistakes included.

    history service:api
    """
    from project_memory.query.history import history

    snapshot = call.snapshot()
    story = history(snapshot, call.required("ref"), call.number("limit", default=_DEFAULT_LIST_LIMIT))
    add_marks(call.memory, snapshot, [line for line in story.lines if line["status"] == "current"])
    data = {"key": story.key, "history": story.lines, "total": story.total, "truncated": story.total > len(story.lines)}
    return Reply(data, lambda: "\n".join([story.key, *render.history(story.lines, story.total, story.key)]))


@command("changes [--since T] [--until T] [--type T]... [--session S] [--branch NAME] [--limit N]", READS)
def changes_command(call: Call) -> Reply:
    """What happened in a period, by default the last seven days, or what was recorded in one session or on a branch.

    S is a session's id, or the first characters of one. It may also be `this` for the current session, or `last` for
    the session that wrote most recently.

        changes --since 'last month' --type decision
    """
    from project_memory.query.changes import changes, find_session
    from project_memory.store.questions.branches import known_branch

    snapshot = call.snapshot()
    since, until = _period(call)
    session = call.text("session")
    if session == "this" and call.caller.session:
        session = call.caller.session
    write_filters = {}
    if session:
        write_filters["session"] = find_session(snapshot, session)
    if call.has("branch"):
        write_filters["branch"] = known_branch(snapshot, call.required("branch"))
    if not write_filters and since == BEGINNING and until == NEVER:
        since = snapshot.as_of - _DEFAULT_PERIOD
        # Make the reply show this start, as if it had been given with --since.
        call.resolved_times["since"] = snapshot.zone.iso(since - since % SECOND)  # Shown to the whole second.
    story = changes(
        snapshot,
        (since, until),
        _type_ids(call, snapshot),
        write_filters,
        call.number("limit", default=_DEFAULT_LIST_LIMIT),
    )
    add_marks(call.memory, snapshot, [line for line in story.lines if line["status"] == "current"])

    lines = render.history(story.lines, story.total, key=None)
    lines += [
        f"and {count:,} of {type} (see: list {type} --since T)" for type, count in story.high_volume_counts.items()
    ]
    data = {
        "changes": story.lines,
        "total": story.total,
        "truncated": story.total > len(story.lines),
        "high_volume": story.high_volume_counts,
    }
    return Reply(data, "\n".join(lines) or "Nothing changed.")


@command("pending [--for REF] [--overdue] [--limit N]", READS)
def pending_command(call: Call) -> Reply:
    """Open actions, questions and requests, the overdue first.

    --for lists what waits on one person, or on a role that they hold. In a team's memory, what waits on you comes
    first.

        pending --for person:ana
    """
    from project_memory.query import describe
    from project_memory.query.pending import pending, waits_on, with_own_first

    snapshot = call.snapshot()
    party = refs.resolve_node(snapshot, call.required("for")) if call.has("for") else None
    items = with_own_first(snapshot, pending(snapshot, party))
    if call.has("overdue"):
        items = [item for item in items if item.is_overdue]
    limit = call.number("limit", default=_DEFAULT_LIST_LIMIT) or len(items)  # 0 means all.
    summaries = []
    for item in items[:limit]:
        node = snapshot.node(item.root)
        summary = describe.summary(snapshot, node, status="current")
        summary["for"] = waits_on(snapshot, node)
        summary["due"] = snapshot.zone.iso(item.due)
        summary["overdue"] = item.is_overdue
        summaries.append(summary)
    add_marks(call.memory, snapshot, summaries)

    lines = [render.pending_item(summary) for summary in summaries] + render.truncation_note(len(summaries), len(items))
    data = {"pending": summaries, "total": len(items), "truncated": len(summaries) < len(items)}
    return Reply(data, "\n".join(lines) or "Nothing is pending.")
