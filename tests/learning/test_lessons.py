"""A lesson is an error's signature and the smallest change that ended it."""

import json
import re
import subprocess

import pytest

from bench.lessons import HOSTS
from project_memory.learning.lessons.forms import has_failing_form
from project_memory.learning.lessons.recurrence import unfixed_errors
from project_memory.learning.shell.errors import parse_error_line
from project_memory.model.drafts import Draft
from project_memory.store.location import locate
from project_memory.store.memory import Memory
from project_memory.writing.caller import Caller
from project_memory.writing.writer import Writer
from support.project import posix_only
from support.rollouts import function_calls

COMMIT = 'git commit -m "$(cat <<\'END\'\nTidy the "basket" page (again)\n\nMoves the totals.\nEND\n)"'
IGNORED = "The following paths are ignored by one of your .gitignore files:\nout"
NO_ZIG = ("zig build", 127, "bash: zig: command not found")
ZIG = ("PATH=$PATH:/opt/zig && zig build", 0, "")
NO_TERMINAL = "Aborted: cannot ask for confirmation without a terminal"
STYLE = [("just style", 1, "3 files are not formatted"), ("just style:fix", 0, ""), ("just style", 0, "")]
EDIT = {"edit": "src/app.py", "old": "a", "new": "b"}


def texts(memory):
    return [text for (text,) in memory.rows("list lesson --where '_status = current' --column text")]


def only_lesson(memory):
    ((key,),) = memory.rows("list lesson --where '_status = current' --column key")
    return memory.json("show", key)


def after(memory, command, output, *, failed=False, **payload):
    """What the tool hook adds to a command's result."""
    if failed:
        payload.update(hook_event_name="PostToolUseFailure", error=f"Exit code 1\n{output}")
    else:
        payload.update(hook_event_name="PostToolUse", tool_response={"stdout": output, "stderr": ""})
    return memory.hook("hook", tool_name="Bash", tool_input={"command": command}, **payload)


def as_the_learner(memory, draft):
    location = locate(str(memory.root))
    with Memory(location) as opened, Writer(opened, Caller.learner(location, "agent:codex")) as writer:
        writer.add(draft)


def scan_lines(memory, tmp_path, lines):
    path = tmp_path / "lines.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    memory("learn scan --transcript", path)


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(
    ("steps", "key", "text", "attributes"),
    [
        (
            [("shim dotnet test", 2, "shim: unknown tool 'dotnet'"), ("dotnet test", 0, "Passed: 14")],
            "shim-dotnet-without-shim",
            "When `shim dotnet` says \"unknown tool 'dotnet'\", run `dotnet` directly, not as `shim dotnet`",
            {"command": "shim dotnet", "kind": "usage", "fails": "shim dotnet"},
        ),
        (
            [("date -d yesterday", 1, "date: illegal option -- d"), ("date -v-1d", 0, "Mon 3 Mar")],
            "date-without-d",
            'When `date` says "illegal option -- d", use `date -v-1d` in place of `date -d`',
            {"kind": "usage", "fails": "date -d"},
        ),
        (
            [
                ("ssh ops@db.example 'mysql -u root shop -e \"show tables\"'", 1, "ERROR 1045: Access denied for user"),
                ("ssh ops@db.example 'sudo mysql shop -e \"show tables\"'", 0, "orders"),
            ],
            "mysql-needs-sudo",
            'When `mysql` on db.example says "Access denied for user", run it as `sudo mysql`',
            {"command": "mysql", "host": "db.example", "kind": "environment", "needs": "sudo"},
        ),
        (
            [NO_ZIG, EDIT, ZIG],
            "zig-not-on-path",
            'When `zig` says "command not found", put `/opt/zig` on PATH',
            {"command": "zig", "kind": "environment", "fails": "zig"},
        ),
        (
            [
                ("composer install 2>&1 | tail -5", 0, NO_TERMINAL),
                ("COMPOSER_NO_INTERACTION=1 composer install 2>&1 | tail -5", 0, "Generating autoload files"),
            ],
            "composer-install-needs-composer-no-interaction",
            'When `composer install` says "cannot ask for confirmation without a terminal", '
            "run it as `COMPOSER_NO_INTERACTION=1 composer install`",
            {"kind": "environment"},
        ),
        (
            [(f"git add web/cart.js out/app.js && {COMMIT}", 1, IGNORED), (f"git add web/cart.js && {COMMIT}", 0, "")],
            "git-add-without-out",
            'When `git add` says "The following paths are ignored by one of your .gitignore files", leave out `out/`',
            {"command": "git add", "fails": "git add out/"},
        ),
        (
            [("gem list", 127, "zsh: command not found: gem"), ("/Users/kim/.rbenv/shims/gem list", 0, "rake")],
            "gem-not-on-path",
            'When `gem` says "command not found", run it as `$HOME/.rbenv/shims/gem`',
            {},
        ),
        (
            [
                ("grep -r x --include=*.c .", 1, "zsh: no matches found: --include=*.c"),
                ("grep -r x --include='*.c' .", 0, ""),
            ],
            "zsh-needs-quotes",
            'When `zsh` says "no matches found", put quotes around an argument that holds `*`',
            {"kind": "usage"},
        ),
    ],
)
def test_the_smallest_change_in_one_line(sessions, memory, host, steps, key, text, attributes):
    sessions.scan(*steps, host=host)
    lesson = only_lesson(memory)
    assert (lesson["key"], lesson["text"]) == (f"lesson:{key}", text)
    assert attributes.items() <= lesson["attrs"].items()
    assert "basket" not in json.dumps(lesson)


@pytest.mark.parametrize(
    ("failed", "error", "worked", "advice"),
    [
        ("docker-compose up", "zsh: command not found: docker-compose", ["docker compose up"], "as `docker compose`"),
        ("timeout 9 make", "zsh: command not found: timeout", ["gtimeout 9 make"], "use `gtimeout` in its place"),
        ("go vet", "bash: go: command not found", ["export PATH=$PATH:/opt/go", "go vet"], "put `/opt/go` on PATH"),
        ("python3 tools/a.py", "No module named 'yaml'", ["uv run python3 tools/a.py"], "as `uv run python3`"),
        ("python3 -c 'a; b'", "No module named 'yaml'", [".venv/bin/python -c 'a; c'"], "as `.venv/bin/python`"),
        ("./run.sh", "bash: ./run.sh: Permission denied", ["bash run.sh"], "as `bash run.sh`"),
        ("pytest t/a.py", "No module named 'yaml'", ["uv run pytest t/"], "as `uv run pytest`"),
        ("npm test", "out of memory", ["npm test -- --runInBand"], "as `npm test -- --runInBand`"),
        ("ls | cat -A", "cat: illegal option -- A", ["ls | od -c"], "use `od -c` in place of `cat -A`"),
        ("git -C a log", "error: unexpected argument '-C'", ["git log"], "`git -C` does not work here"),
    ],
)
def test_the_advice_can_be_followed_as_written(sessions, memory, failed, error, worked, advice):
    sessions.scan((failed, 1, error), *((line, 0, "done") for line in worked))
    assert only_lesson(memory)["text"].endswith(advice)


@pytest.mark.parametrize(
    "steps",
    [
        [("mkdir a/b", 1, "mkdir: a: No such file or directory"), ("mkdir -p a/b", 0, "")],
        [("git checkout x", 1, "error: pathspec 'x' did not match any file"), ("git checkout -b x", 0, "")],
        [("curl localhost", 7, "curl: (7) Failed to connect"), ("curl -m 5 localhost", 0, "")],
        [("npm test", 1, "run npm install first"), ("npm install", 0, ""), ("npm test", 0, "")],
    ],
)
def test_what_may_be_circumstance_is_no_lesson_after_one_session(sessions, memory, steps):
    sessions.scan(*steps)
    assert texts(memory) == []


def test_commands_that_codex_logs_only_as_function_calls(memory, tmp_path):
    failed = ({"cmd": "mix test"}, 127, "zsh: command not found: mix")
    scan_lines(memory, tmp_path, function_calls(failed, ({"cmd": "/opt/elixir/bin/mix test"}, 0, "4 tests")))
    assert texts(memory) == ['When `mix` says "command not found", run it as `/opt/elixir/bin/mix`']


def test_what_works_only_outside_the_sandbox_is_one_lesson(memory, tmp_path):
    calls = []
    for command in ("cargo test", "cargo run"):
        calls.append(({"cmd": command}, 101, "bind 127.0.0.1:0: Operation not permitted"))
        calls.append(({"cmd": command, "sandbox_permissions": "require_escalated"}, 0, "ok"))
    scan_lines(memory, tmp_path, function_calls(*calls))
    assert texts(memory) == [
        'When `cargo test` says "bind … Operation not permitted", ask to run it outside the sandbox. '
        "The same goes for `cargo run`"
    ]
    attributes = only_lesson(memory)["attrs"]
    assert (attributes["fails"], attributes["in_sandbox"]) == (["cargo test", "cargo run"], True)


def test_an_older_failure_of_claude_code_has_no_exit_code(sessions, memory):
    path = sessions.write(("tox", 127, "bash: tox: command not found"), (".venv/bin/tox", 0, "congratulations"))
    path.write_text(path.read_text().replace("Exit code 127\\n", ""))
    memory("learn scan --transcript", path)
    assert texts(memory) == ['When `tox` says "command not found", run it as `.venv/bin/tox`']


def test_a_fixer_is_a_lesson_after_the_second_session(sessions, memory):
    sessions.scan(*STYLE, *STYLE)
    assert texts(memory) == []
    sessions.scan(*STYLE)
    assert texts(memory) == [
        "When `just style` fails, run `just style:fix` first, which has been enough to make it pass"
    ]
    assert "confirmed" in after(memory, "just style", "bad indent in a.c", failed=True)


@pytest.mark.parametrize(
    "steps",
    [
        [("cd api && rake spec", 1, "cd: no such file or directory: api"), ("pwd", 0, "/srv"), ("rake spec", 0, "")],
        [("rake spec", 1, "No Rakefile found"), ("cd /srv/shop && rake spec", 0, "")],
        [
            ("gh release create v2", 1, "HTTP 502: Bad Gateway"),
            ("gh auth status", 0, ""),
            ("gh release create v2", 0, ""),
        ],
        [("gh release create v2", 1, "no luck"), ("gh auth status", 0, ""), ("gh release create v2", 0, "")],
        [("npm ci", 1, "HTTP 503"), ("npm ci --prefer-online", 0, "")],
        [("cat app.log", 0, "Error: connection refused"), ("sudo cat app.log", 0, "")],
        [("just style", 1, "bad"), EDIT, ("just style:fix", 0, ""), ("just style", 0, "")],
        [NO_ZIG, ("which zig", 0, ""), ("ls /opt/zig", 0, "zig")],
        [("cargo test", 101, "1 failed"), ("cargo build", 0, "")],
    ],
)
def test_what_teaches_nothing_even_twice(sessions, memory, steps):
    sessions.scan(*steps)
    sessions.scan(*steps)
    assert texts(memory) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("zsh:1: command not found: go", "/bin/sh: 1: go: not found"),
        ("bash: line 3: go: command not found", "env: go: No such file or directory"),
        ("fatal: cannot open '/a/b': Permission denied", "error: cannot open '/home/kim/c.txt': Permission denied"),
        ("Error: listen EADDRINUSE 0.0.0.0:3000", "Error: listen EADDRINUSE 127.0.0.1:8080"),
    ],
)
def test_a_signature_leaves_out_what_changes(one, other):
    assert parse_error_line(one).signature("make") == parse_error_line(other).signature("make")
    assert parse_error_line(one).signature("make") != parse_error_line("bash: zig: command not found").signature("make")


def test_a_lesson_arrives_with_its_error_whatever_the_command(sessions, memory):
    sessions.scan(NO_ZIG, ZIG)
    assert after(memory, "zig build", "src/a.zig:3: error: expected ';'", failed=True) == ""
    assert after(memory, "make | tail", "sh: 1: go: not found") == ""
    assert "/opt/zig" in after(memory, "make all", "make: zig: No such file or directory", failed=True)
    assert "/opt/zig" in after(memory, "./ci.sh 2>&1 | tail", "./ci.sh: line 4: zig: command not found", session_id="b")
    codex = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "zig fmt . | cat"}}
    assert "/opt/zig" in memory.hook("hook", **codex, tool_response="zsh: command not found: zig", session_id="c")


def test_lessons_with_one_signature_merge(sessions, memory):
    sessions.scan(NO_ZIG, ZIG)
    sessions.scan(NO_ZIG, ("mise exec -- zig build", 0, ""))
    assert texts(memory) == [
        'When `zig` says "command not found", put `/opt/zig` on PATH; or run it as `mise exec -- zig`'
    ]


def test_advice_that_stopped_working_is_replaced(sessions, memory):
    sessions.scan(NO_ZIG, ZIG)
    for _ in range(2):
        sessions.scan((ZIG[0], *NO_ZIG[1:]))
    sessions.scan(NO_ZIG, ("mise exec -- zig build", 0, ""))
    assert texts(memory) == ['When `zig` says "command not found", run it as `mise exec -- zig`']


def test_a_mistake_made_again_outranks_one_made_once(sessions, memory):
    sessions.scan(NO_ZIG)
    sessions.scan(NO_ZIG, ZIG)
    for tool in ("ant", "bee"):
        sessions.scan((tool, 1, "no"), *[(f"{tool} --right", 0, "")] * 3)
    assert re.findall(r"- (lesson:\S+)", memory("brief"))[0] == "lesson:zig-not-on-path"


def test_an_error_that_returns_with_no_fix_is_listed_until_it_has_one(sessions, memory):
    def unfixed():
        with Memory(locate(str(memory.root))) as opened:
            return [(seen.signature, len(seen.sessions)) for seen in unfixed_errors(opened)]

    red = ("pytest", 1, "FAILED test_a.py - assert 1 == 2")
    sessions.scan(NO_ZIG, red, NO_ZIG)
    assert unfixed() == []
    sessions.scan(NO_ZIG, red)
    assert unfixed() == [("zig: command not found", 2)]
    sessions.scan(NO_ZIG, ZIG)
    assert unfixed() == []


@pytest.mark.parametrize(
    ("line", "fails", "needs", "matches"),
    [
        ("cd a && zig test", "zig", "PATH=$PATH:/opt/zig", True),
        ("PATH=/opt/zig:$PATH zig test", "zig", "PATH=$PATH:/opt/zig", False),
        ("/opt/zig/zig test", "zig", "", False),
        ("echo zig", "zig", "", False),
        ("ls | /bin/date -u -d x", "date -d", "", True),
        ("date -u", "date -d", "", False),
        ("git add a out/b.js", "git add out/", "", True),
        ("git add outer.js", "git add out/", "", False),
        ("ssh box 'date -d x'", "date -d", "", False),
        ("date", "", "", False),
    ],
)
def test_the_failing_form_is_exact(line, fails, needs, matches):
    assert has_failing_form(line, fails, needs) == matches


@posix_only
def test_a_skill_keeps_what_the_sessions_share_and_every_step_parses(sessions, memory):
    for name in ("a", "b"):
        loop = f"for f in {name} z; do lint $f; done"
        lines = ["make api", loop, f"git add {name}.py", COMMIT, "(cd web && npm ci)", f"./ship.sh staging v1{name}"]
        sessions.scan(*((line, 0, "") for line in lines))
    (skill,) = memory.root.glob(".claude/skills/*/SKILL.md")
    steps = re.findall(r"(?m)^\d+\. `(.*)`$", skill.read_text())
    assert steps == ["make api", "cd web && npm ci", './ship.sh staging "$VALUE"']
    for step in steps:
        subprocess.run(["bash", "-n", "-c", step], check=True)


def test_coincidence_and_plain_git_make_no_skill(sessions, memory):
    for name in ("a", "b"):
        lines = [f"curl -s https://shop.example/{name}", f"git add {name}.py", COMMIT, "git push"]
        sessions.scan(*((line, 0, "") for line in lines))
    for name in ("c", "d"):
        sessions.scan(*((f"{tool} {name}", 0, "") for tool in ("curl -s", "unzip", "convert")))
    assert memory.json("skill list")["skills"] == []


@pytest.mark.parametrize(
    ("failed", "error", "works", "is_kept"),
    [
        ("git push", "Connection timed out", "HTTPS_PROXY=http://proxy:3128 git push", True),
        ("pytest", "No module named 'respx'", "uv sync && pytest", True),
        ("cd api && rake spec", "cd: no such file or directory: api", "rake spec", False),
        ("gh release create v2", "no luck", "gh auth status && gh release create v2", False),
        (f"git add a out/b && {COMMIT}", IGNORED, f"git add a && {COMMIT}", False),
    ],
)
def test_an_earlier_lesson_that_would_not_be_made_now_waits_for_review(sessions, memory, failed, error, works, is_kept):
    attrs = {"works": works, "error": error, "false_start": [failed], "proven_in": "old"}
    as_the_learner(memory, Draft("lesson", key="lesson:old", text="It works here", attrs=attrs))
    for _ in range(2):  # Before a scan has noted the verdict, and after.
        assert ("lesson:old" in memory("brief")) == is_kept
        assert [item["reason"] for item in memory.json("review")["items"]] == ([] if is_kept else ["held"])
        sessions.scan("Hello")
    if not is_kept:
        memory("review accept lesson:old")
        assert "It works here" in memory("brief")


def test_an_earlier_skill_of_plain_git_waits_for_review(sessions, memory):
    sessions.twice("make api", "make html", "make publish")
    body = "1. `curl -s https://shop.example/b`\n2. `git add b.py`\n3. `git commit -m 'Tidy'`"
    as_the_learner(memory, Draft("fact", subject="skill:api-html-publish", predicate="body", value=body))
    sessions.scan("Hello")
    (item,) = memory.json("review")["items"]
    assert (item["reason"], "earlier rules" in item["detail"]) == ("held", True)
    assert list(memory.root.glob(".claude/skills/*")) == []
    memory("review accept skill:api-html-publish")
    sessions.scan("Hello")
    assert memory.json("skill show api-html-publish")["state"] == "active"
