"""The tool hook's quick test of an output never hides an error that the full patterns would find."""

import json

import pytest

from project_memory.learning.shell import errors
from support.project import ROOT

SESSIONS = json.loads((ROOT / "tools/bench/sets/transcripts.json").read_text(encoding="utf-8"))["sessions"]
ODD_OUTPUTS = [
    "make: mypy: No such file or directory",
    "'jq' is not recognized as an internal or external command",
    "env: bash: No such file or directory",
    "command not found",
    "\x1b[31merror\x1b[0m: un\x1b[1mknown\x1b[0m option '--fast'",
    "fatal: Permis\u200bsion denied",
    "git: /a/b 12",
]


def assert_quick_test_finds_each_signature(command, output):
    signatures = errors.signatures_in(command, output, has_failed=True)
    assert [signature for signature in signatures if not errors.may_show_any(output, [signature])] == []
    return len(signatures)


@pytest.mark.parametrize("output", ODD_OUTPUTS)
def test_the_quick_test_finds_an_error_that_the_output_words_otherwise(output):
    assert assert_quick_test_finds_each_signature("tool run", output) > 0


def test_the_quick_test_finds_every_error_of_the_made_up_sessions():
    found = 0
    for session in SESSIONS:
        for step in session["steps"]:
            if "run" in step:
                found += assert_quick_test_finds_each_signature(step["run"], step.get("output", ""))
    assert found > 100


def test_the_quick_test_turns_away_another_error():
    known = ["alembic: command not found", "git: Connection timed out"]
    assert not errors.may_show_any("fatal: unable to access the remote: Connection refused", known)
