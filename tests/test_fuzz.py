"""Whatever a parser is given, the result must be an answer or a clear error.

The tests' environment sets MEMORY_DEBUG, so an unexpected exception is raised and not turned into an error message.
"""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from project_memory import hosts
from project_memory.hooks import entry
from project_memory.hooks.payloads import parse_payload
from project_memory.model.errors import Failure
from project_memory.model.times import Zone
from project_memory.model.when import parse_time
from support.project import SCRIPT, Project
from support.samples import fill


def phrases(*pieces, most=8):
    """Return a strategy for strings that are joined from up to `most` pieces, some of which are random text.

    Here and below, a choice is listed twice so that it is drawn more often.
    """
    piece = st.one_of(st.sampled_from(pieces), st.sampled_from(pieces), st.text(max_size=3))
    return st.lists(piece, max_size=most).map("".join)


TIMES = phrases(
    "2026", "0001", "9999", "-", "12", "31", "T", " ", "23:59", ":60", "Z", "+", "99", "in ", " ago", " years", "W",
    "may",
)  # fmt: skip
# Built-in fields, and names that `fill` defines. `fill` also records order:1 and a customer with the alias MAG.
NAMES = (
    "total", "code", "customer", "item", "quantity", "size", "at", "by", "key", "tag", "rate", "seen", "status",
    "value", "name",
)  # fmt: skip
PATHS = phrases(
    *NAMES, ".", ".", "^", "[order]", "@then", "@since", ":month", " ?? ", " * ", " - ", "(", ")", "sum(", "max(", "2",
    "'x'", most=5,
)  # fmt: skip
# A condition is a prefix, a path, an operator and an operand, as in `all total > 1`.
CONDITIONS = st.tuples(
    st.sampled_from(["", "", "has ", "all "]),
    PATHS,
    st.sampled_from(["", " = ", " > ", " ~ ", " in ", " != "]),
    phrases("1", "a", "MAG", "2026", ",", '"', most=2),
).map("".join)
# Any JSON value, with some strings and field names that the memory knows.
JSON_VALUES = st.recursive(
    st.one_of(
        st.none(),
        st.booleans(),
        st.integers(),
        st.floats(),
        st.text(max_size=5),
        st.sampled_from(["MAG", "order:1", "note", "2026", "total", "x:y"]),
    ),
    lambda inner: st.one_of(
        st.lists(inner, max_size=2),
        st.dictionaries(st.sampled_from(["predicate", "to", "attrs", "due", "a"]), inner, max_size=3),
    ),
    max_leaves=4,
)
FIELDS = [
    "key", "type", "name", "text", "at", "until", "by", "why", "quote", "ref", "write", "subject", "event", "predicate",
    "to", "value", "facts", "attrs", "links", "about", "supersedes", "for", "due", "pin", "alias",
]  # fmt: skip
# Well-formed lines for `record --file`, in which test_json_lines overwrites up to two FIELDS.
RECORDS = [
    {"record": "entity", "key": "x:y", "name": "n"},
    {"record": "fact", "subject": "MAG", "predicate": "rate", "value": 1},
    {"record": "event", "type": "order", "text": "t"},
    {"record": "link", "event": "order:1", "predicate": "p", "to": "MAG"},
    {"record": "observation", "subject": "MAG", "predicate": "p", "value": 1},
    {"record": "action", "text": "t"},
    *(
        {"record": act, "ref": ref, "why": "w"}
        for act in ("close", "retract", "void", "amend", "retire")
        for ref in ("MAG", "order:1")
    ),
]


@pytest.fixture
def full(tmp_path):
    """A memory with every kind of record."""
    return fill(Project(tmp_path / "p").init())


def assert_clear(output):
    """The command must succeed, or print an error and exit with 1 (a failure) or 64 (a wrong command line)."""
    if output.exit_code != 0:
        assert output.exit_code in (1, 64) and output.err.startswith("error: "), output.err


@settings(max_examples=500)
@given(TIMES, st.sampled_from(["UTC", "Pacific/Kiritimati", "-12:00", None]))
def test_times(text, name):
    zone = Zone(name)
    try:
        span = parse_time(text, zone, 1_800_000_000_000_000)  # The present, in microseconds: January 2027.
    except Failure:
        return
    # Both ends must be in order, and within the range of years that can be printed.
    assert span.first <= span.last and zone.iso(span.first) and zone.iso(span.last)


# `rows` is what to list or aggregate, and `use` is the command with the flag that is given the path.
@settings(max_examples=400)
@given(
    st.sampled_from(["order", "order --each item", "customer", "observation", "decision"]),
    st.sampled_from(
        ["list --column", "list --sort", "list --each", "aggregate --group-by", "aggregate --sum", "aggregate --min"]
    ),
    PATHS,
)
def test_paths(full, rows, use, path):
    verb, flag = use.split()
    assert_clear(full.run(f"{verb} {rows}", f"{flag}={path}"))


# `use` is a command line whose last word is the flag that is given the condition.
@settings(max_examples=400)
@given(
    st.sampled_from(
        [
            "list order --where",
            "list customer --where",
            "list observation --where",
            "aggregate order --group-by customer --sum total --having",
        ]
    ),
    CONDITIONS,
)
def test_conditions(full, use, condition):
    *line, flag = use.split()
    assert_clear(full.run(" ".join(line), f"{flag}={condition}"))


@settings(max_examples=400)
@given(st.sampled_from(RECORDS), st.dictionaries(st.sampled_from(FIELDS), JSON_VALUES, max_size=2))
def test_json_lines(full, record, changes):
    assert_clear(full.run("record --dry-run --file -", stdin=json.dumps({**record, **changes})))


CSV_TEXT = phrases("key", "name", "a:1", "a:2", ",", ",", ";", "\n", "\n", '"', "1,5", "3/4/26", "at", most=14)


@settings(max_examples=200)
@given(
    st.one_of(st.binary(max_size=40), CSV_TEXT.map(str.encode)),
    st.sampled_from(["entities", "events", "facts", "links", "observations"]),
)
def test_tables(full, content, form):
    assert_clear(full.run(f"import - --as {form} --dry-run --create-missing", stdin=content))


@settings(max_examples=300)
@given(
    st.one_of(
        st.text(st.characters()),
        phrases('"', "NOT", "*", "\0", "NEAR(", "wholesaler", " ", "'", "^", "我们", "2026-13", "C++", "\ud800"),
    )
)
def test_any_string_is_a_valid_query(full, query):
    assert full.run("recall --", query).exit_code == 0


@settings(max_examples=200)
@given(
    st.sampled_from(["brief", "reminder", "hook"]),
    st.sampled_from(["SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"]),
    st.dictionaries(
        st.sampled_from(
            ["session_id", "prompt", "cwd", "tool_name", "tool_input", "error", "agent_id", "source", "transcript_path"]
        ),
        JSON_VALUES,
    ),
)
def test_hook_payloads(full, job, event, fields):
    payload = parse_payload(json.dumps({**fields, "hook_event_name": event}).encode())
    happened = hosts.sender_of(payload).event(payload)
    assert isinstance(entry.respond(job, happened, entry.HookOptions(str(full.path))), str)


@pytest.mark.skipif(not sys.platform.startswith("linux"), reason="needs a limit on address space")
@pytest.mark.parametrize(
    "line",
    [
        "record --file /dev/zero",
        "record --file -",
        "record note -",
        "import - --as events",
        "import huge.csv --as events",
    ],
)
def test_endless_input_is_refused_under_a_memory_cap(memory, line):
    import resource  # Imported here because Windows lacks it.

    def cap_memory():
        limit = 300 * 1024**2
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))

    with open(memory.root / "huge.csv", "wb") as sparse, open("/dev/zero", "rb") as endless:
        sparse.truncate(2 * 1024**3)  # The file reads as 2 GiB of zeros, but takes no room on disk.
        command = [sys.executable, SCRIPT, *line.split()]
        ran = subprocess.run(
            command, stdin=endless, capture_output=True, cwd=memory.root, env=os.environ, preexec_fn=cap_memory
        )
    assert ran.returncode == 1
    assert b"limit" in ran.stderr
