"""The commands that query the memory for a table, and `catalog`, which shows what there is to query."""

from __future__ import annotations

from project_memory.cli import render
from project_memory.cli.call import Call, Reply
from project_memory.cli.tables import table_reply
from project_memory.cli.usage import READS, command
from project_memory.model.vocabulary import ENTRY_TYPES
from project_memory.query import saved
from project_memory.query.question import Question

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_QUESTION_FLAGS = "[--where CONDITION]... [--each LINK] [--sort ORDER]... [--limit N] [--since T] [--until T]"
_MEASURES = ("count", "sum", "avg", "min", "max", "distinct")
_FORMATS = "text json csv"
_DEFAULT_SQL_LIMIT = 50
_DEFAULT_SQL_SECONDS = 5


def question_fields(call: Call) -> JsonObject:
    """The arguments of `list` or `aggregate`, in the form that a recipe stores."""
    fields: JsonObject = {name: call.text(name) for name in ("type", "each", "since", "until", "limit", "offset")}
    fields.update({name: call.values(name) for name in ("where", "having", "sort")})
    fields.update(verb=call.command.name, columns=call.values("column"), groups=call.values("group-by"))
    # Each measure is a pair such as ["sum", "minutes"], in the order of the command line.
    fields["measures"] = [[name, path] for name, path in call.given if name in _MEASURES]
    return {name: value for name, value in fields.items() if value}


def _answer_question(call: Call) -> Reply:
    """Run `list` or `aggregate`."""
    # `Question` takes --limit, --offset, --since and --until as text. They are parsed here only to refuse a bad value,
    # and so that the reply shows how the times were understood.
    call.number("limit", default=0)
    call.number("offset", default=0)
    snapshot = call.snapshot()
    call.resolve_time("since")
    call.resolve_time("until")
    table = saved.answer(snapshot, Question(question_fields(call)))
    if call.required("type") in ENTRY_TYPES and "key" in table.columns:
        from project_memory.cli.marks import notes_on_marks

        # Add a note under the table for each listed entry that has a mark, such as being stale or in conflict.
        key_column = table.columns.index("key")
        table.notes += notes_on_marks(call.memory, snapshot, [str(row[key_column]) for row in table.rows])
    return table_reply(call, table)


@command(f"list TYPE [--column PATH]... [--offset N] {_QUESTION_FLAGS}", READS, _FORMATS)
def list_rows(call: Call) -> Reply:
    """The records of a type, as a table. `catalog` shows the types and their paths.

    list deploy --where 'minutes > 10' --column key --column service.name --sort 'minutes desc'
    """
    return _answer_question(call)


@command(
    "aggregate TYPE [--group-by PATH]... [--count] [--sum PATH]... [--avg PATH]... [--min PATH]... [--max PATH]... "
    f"[--distinct PATH]... [--having CONDITION]... {_QUESTION_FLAGS}",
    READS,
    _FORMATS,
)
def aggregate(call: Call) -> Reply:
    """Counts and exact totals, by group.

    aggregate deploy --group-by at:month --count --sum minutes
    """
    return _answer_question(call)


@command("run RECIPE [--param NAME=VALUE]... [--limit N]", READS, _FORMATS)
def run(call: Call) -> Reply:
    """Ask a saved question.

    run slow-deploys --param over=5
    """
    snapshot = call.snapshot()
    question = saved.recipe_question(snapshot, call.required("recipe"), dict(call.pairs("param")))
    question.limit = call.text("limit") or question.limit
    return table_reply(call, saved.answer(snapshot, question))


@command("sql QUERY [--limit N] [--seconds N]", formats=_FORMATS)
def sql(call: Call) -> Reply:
    """Run one SELECT over the documented views, for at most 5 seconds unless --seconds says otherwise.

    sql 'SELECT type, count(*) FROM v_events GROUP BY type'
    """
    from project_memory.query.direct import run_sql

    limit = call.number("limit", default=_DEFAULT_SQL_LIMIT)
    seconds = call.number("seconds", default=_DEFAULT_SQL_SECONDS)
    return table_reply(call, run_sql(call.memory.db, call.required("query"), limit=limit, seconds=seconds))


@command("catalog [TYPE]", READS)
def catalog_command(call: Call) -> Reply:
    """The types, predicates, links, states and recipes, with questions to start from.

    catalog
    """
    from project_memory.query.catalog import catalog

    contents = catalog(call.snapshot(), call.text("type"))
    return Reply(contents, "\n".join(render.catalog(contents, in_full=call.has("type"))))
