#!/usr/bin/env python3
"""Measures redaction: misses on made-up secrets, false alarms on public text, and growth of time with size.

python tools/bench/redaction.py DATA    # the folder that holds peps/ and recall/
"""

from __future__ import annotations

import csv
import random
import string
import sys
import time
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from project_memory.writing.redaction import Redactor

ALPHANUMERIC = string.ascii_letters + string.digits
PREFIXES = {
    "ghp_": 36, "github_pat_": 82, "glpat-": 20, "xoxb-": 40, "sk-": 48, "sk-ant-api03-": 93, "sk-proj-": 60,
    "sk_live_": 24, "whsec_": 32, "AIza": 35, "ya29.": 60, "npm_": 36, "pypi-AgE": 60, "hf_": 34, "dop_v1_": 64,
    "shpat_": 32, "hvs.": 40, "gsk_": 52, "dckr_pat_": 27, "https://hooks.slack.com/services/": 44,
}  # fmt: skip
SETTINGS = (
    "export DB_PASSWORD={}", "PGPASSWORD='{}' psql -h db", '{{"api_key": "{}", "region": "eu"}}', "  password: {}\n",
    'client_secret = "{}"', "aws_secret_access_key = {}", "deploy --token {} --force", "app --db-password={}",
    "postgres://app:{}@db.internal:5432/app", "redis://:{}@cache", "curl -H 'Authorization: Bearer {}' https://x",
    "Authorization: Basic {}", "curl -u ana:{} https://x", "mysql -u root -p{} shop", "Server=db;Password={};Port=1",
    "https://x/cb?access_token={}&a=1", 'body="{{\\"password\\": \\"{}\\"}}"', "X-Api-Key: {}", "<private>{}</private>",
    "docker login -u ana -p {}", "//registry/:_authToken={}", "SECRET_KEY_BASE={}", "apiKey: '{}',",
)  # fmt: skip
# Nothing marks these as secrets, so they are expected to get through.
UNMARKED = ("the password is {}", "log in as ana with {}", "{}")


def made_up_secrets(rng: random.Random, settings: tuple[str, ...] | None = None) -> Iterator[tuple[str, str]]:
    """Texts, each with the secret that it holds."""

    def draw(length: int, letters: str = ALPHANUMERIC) -> str:
        return "".join(rng.choices(letters, k=length))

    for template in settings or SETTINGS:
        secret = draw(rng.randint(10, 40))
        yield template.format(secret), secret
    if settings:
        return
    for prefix, length in PREFIXES.items():
        secret = draw(length)
        yield f"Use {prefix}{secret}, then retry.", secret
    secret = draw(16, string.ascii_uppercase + string.digits)
    yield f"key AKIA{secret}", secret
    secret = f"{draw(20)}.eyJ{draw(60)}.{draw(43)}"
    yield f"got eyJ{secret} back", secret
    secret = "\n".join(draw(64) for _ in range(6))
    for kind in ("RSA ", "OPENSSH ", ""):
        yield f"-----BEGIN {kind}PRIVATE KEY-----\n{secret}\n-----END {kind}PRIVATE KEY-----", secret


def misses(settings: tuple[str, ...] | None) -> str:
    cases = [case for seed in range(100) for case in made_up_secrets(random.Random(seed), settings)]
    missed = [text for text, secret in cases if secret[-8:] in Redactor().redact(text)]
    return f"{len(missed)} of {len(cases)}"


def false_alarms(path: Path, columns: tuple[str, ...]) -> str:
    with open(path, encoding="utf-8", newline="") as file:
        texts = [" ".join(row[column] for column in columns) for row in csv.DictReader(file)]
    changed = [masked for text in texts if (masked := Redactor().redact(text)) != text]
    excerpts = (f"\n    {text[max(0, text.index('[redacted') - 50) :][:90]!r}" for text in changed)
    return f"{len(changed)} of {len(texts)}{''.join(excerpts)}"


def worst_growth() -> float:
    """The time for four times the text, over the time for the text, on input made to be slow."""

    def seconds(text: str) -> float:
        start = time.process_time()
        Redactor().redact(text)
        return time.process_time() - start

    pieces = ["password=", "password", "token: a", "eyJ", "sk-", "://a:", "<private>", "curl ", "--token ", 'secret="a']
    pieces += ["-----BEGIN PRIVATE KEY-----", "authorization:", "mysql ", "SG.", "1:AA", "cookie: a"]
    return max(min(seconds(p * 40_000) for _ in range(2)) / min(seconds(p * 10_000) for _ in range(3)) for p in pieces)


def main(data: Path) -> None:
    print("missed, of secrets with a known prefix or setting:", misses(None))
    print("missed, of secrets in plain prose:", misses(UNMARKED))
    print("changed, of PEP titles and abstracts:", false_alarms(data / "peps/peps.csv", ("name", "abstract")))
    print("changed, of bug reports:", false_alarms(data / "recall/hadoop_bugs.csv", ("Summary", "Description")))
    print(f"worst growth in time for 4 times the input: {worst_growth():.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
