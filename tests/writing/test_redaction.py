import random

import pytest

from bench.redaction import made_up_secrets
from project_memory.writing.redaction import Redactor

TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize("seed", range(3))
def test_made_up_secrets_are_masked_whole(seed):
    for text, secret in made_up_secrets(random.Random(seed)):
        masked = Redactor().redact(text)
        assert not any(secret[n : n + 6] in masked for n in range(len(secret) - 5)), (text, masked)
        assert Redactor().redact(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
        "request 123e4567-e89b-12d3-a456-426614174000 at 2026-03-01T10:00:00Z",
        "The password must be rotated monthly, and the token is kept in the vault.",
        "Passwords: never log them. Use the --password flag or --token TOKEN.",
        "export API_KEY=$API_KEY; password=${DB_PASSWORD}",
        "token = lexer.next_token()",
        "max_tokens=4096, password: <your password>",
        "see https://example.com:8080/a@b and git@github.com:a/b.git",
        "sk-learn-compatible-estimators-only and task-1234567890123456789012",
        "Authorization: required for this endpoint",
        "def login(user: str, password: str) -> None",
        "PWD=/home/ana/billing",
    ],
)
def test_what_only_looks_like_a_secret_is_untouched(text):
    assert Redactor().redact(text) == text


@pytest.mark.parametrize(
    "line",
    [
        "record decision {0} --why {0} --quote {0} --keywords {0} --source {0} --command {0} --path {0}",
        "record note x --key note:{0}",
        "record entity host:a {0} --text {0} --alias {0}",
        "record fact Ana login {0}",
        "record fact Ana db_password a1B2a1B2",
        "record observation Ana saw {0} --by sensor:{0}",
        "record event call x --attr header={0} --session {0}",
        "define state s --of note --when 'leaky: text = {0}'",
    ],
)
def test_every_field_is_masked_and_the_write_says_so(memory, line):
    assert any(warning.startswith("redacted: ") for warning in memory.json(line.format(TOKEN))["warnings"])
    assert memory.files_holding("a1B2a1B2") == []


def test_the_projects_own_patterns_and_private_blocks(memory):
    memory("config redact.patterns", r"ACME-\d{4}")
    memory("record note 'Licence ACME-1234, <private>ask Bo\nfirst</private> then <private>unclosed' --key note:n")
    assert (
        memory.json("show note:n")["text"]
        == "Licence [redacted project pattern], [redacted private] then [redacted private]"
    )
    assert "regular expression" in memory.refused("config redact.patterns '('")
