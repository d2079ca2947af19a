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
from collections.abc import Callable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from project_memory.writing.redaction import Redactor

ALPHANUMERIC = string.ascii_letters + string.digits
# The prefixes of vendors' tokens, each with the number of random characters that follow it.
LENGTH_BY_PREFIX = {
    "ghp_": 36, "github_pat_": 82, "glpat-": 20, "xoxb-": 40, "sk-": 48, "sk-ant-api03-": 93, "sk-proj-": 60,
    "sk_live_": 24, "whsec_": 32, "AIza": 35, "ya29.": 60, "npm_": 36, "pypi-AgE": 60, "hf_": 34, "dop_v1_": 64,
    "shpat_": 32, "hvs.": 40, "gsk_": 52, "dckr_pat_": 27, "https://hooks.slack.com/services/": 44,
}  # fmt: skip
# Texts in which the surroundings show that `{}` is a secret.
MARKED_TEMPLATES = (
    "export DB_PASSWORD={}", "PGPASSWORD='{}' psql -h db", '{{"api_key": "{}", "region": "eu"}}', "  password: {}\n",
    'client_secret = "{}"', "aws_secret_access_key = {}", "deploy --token {} --force", "app --db-password={}",
    "postgres://app:{}@db.internal:5432/app", "redis://:{}@cache", "curl -H 'Authorization: Bearer {}' https://x",
    "Authorization: Basic {}", "curl -u ana:{} https://x", "mysql -u root -p{} shop", "Server=db;Password={};Port=1",
    "https://x/cb?access_token={}&a=1", 'body="{{\\"password\\": \\"{}\\"}}"', "X-Api-Key: {}", "<private>{}</private>",
    "docker login -u ana -p {}", "//registry/:_authToken={}", "SECRET_KEY_BASE={}", "apiKey: '{}',",
)  # fmt: skip
# Nothing marks these as secrets, so they are expected to get through.
UNMARKED_TEMPLATES = ("the password is {}", "log in as ana with {}", "{}")


# Starts of secrets. Repeated thousands of times, they would make a badly written pattern backtrack.
SLOW_PIECES = (
    "password=", "password", "token: a", "eyJ", "sk-", "://a:", "<private>", "curl ", "--token ", 'secret="a',
    "-----BEGIN PRIVATE KEY-----", "authorization:", "mysql ", "SG.", "1:AA", "cookie: a",
)  # fmt: skip
_SEEDS = 100
_TAIL_LENGTH = 8  # A secret counts as missed if this many of its last characters are still there.
_EXCERPT_LEAD = 50  # How many characters are shown before a false alarm.
_EXCERPT_LENGTH = 90

Cases = Iterator[tuple[str, str]]  # Each case is a text, and the secret that it holds.


def _random_text(rng: random.Random, length: int, letters: str = ALPHANUMERIC) -> str:
    return "".join(rng.choices(letters, k=length))


def _filled_templates(rng: random.Random, templates: tuple[str, ...]) -> Cases:
    for template in templates:
        secret = _random_text(rng, rng.randint(10, 40))
        yield template.format(secret), secret


def made_up_secrets(rng: random.Random) -> Cases:
    """Yield a case for each kind of secret that redaction should find."""
    yield from _filled_templates(rng, MARKED_TEMPLATES)
    for prefix, length in LENGTH_BY_PREFIX.items():
        secret = _random_text(rng, length)
        yield f"Use {prefix}{secret}, then retry.", secret

    aws_key = _random_text(rng, 16, string.ascii_uppercase + string.digits)
    yield f"key AKIA{aws_key}", aws_key

    # A JSON Web Token has three parts, and the first two start with "eyJ".
    web_token = f"{_random_text(rng, 20)}.eyJ{_random_text(rng, 60)}.{_random_text(rng, 43)}"
    yield f"got eyJ{web_token} back", web_token

    private_key = "\n".join(_random_text(rng, 64) for _ in range(6))
    for kind in ("RSA ", "OPENSSH ", ""):
        yield f"-----BEGIN {kind}PRIVATE KEY-----\n{private_key}\n-----END {kind}PRIVATE KEY-----", private_key


def unmarked_secrets(rng: random.Random) -> Cases:
    return _filled_templates(rng, UNMARKED_TEMPLATES)


def misses(make_cases: Callable[[random.Random], Cases]) -> str:
    """Return how many secrets get through redaction, as "N of TOTAL"."""
    cases: list[tuple[str, str]] = []
    for seed in range(_SEEDS):
        cases += make_cases(random.Random(seed))
    missed = [text for text, secret in cases if secret[-_TAIL_LENGTH:] in Redactor().redact(text)]
    return f"{len(missed)} of {len(cases)}"


def false_alarms(path: Path, columns: tuple[str, ...]) -> str:
    """Return how many rows of a public CSV file redaction changes, followed by an excerpt of each."""
    with open(path, encoding="utf-8", newline="") as file:
        texts = [" ".join(row[column] for column in columns) for row in csv.DictReader(file)]
    excerpts = []
    for text in texts:
        redacted = Redactor().redact(text)
        if redacted != text:
            start = max(0, redacted.index("[redacted") - _EXCERPT_LEAD)
            excerpt = redacted[start : start + _EXCERPT_LENGTH]
            excerpts.append(f"\n    {excerpt!r}")
    return f"{len(excerpts)} of {len(texts)}" + "".join(excerpts)


def _least_seconds(text: str, *, runs: int) -> float:
    """Return the processor time of the fastest of several redactions of the text."""
    timings = []
    for _ in range(runs):
        start = time.process_time()
        Redactor().redact(text)
        timings.append(time.process_time() - start)
    return min(timings)


def worst_growth() -> float:
    """Return how many times longer four times the input takes, for the worst of SLOW_PIECES. Linear time gives 4."""
    ratios = []
    for piece in SLOW_PIECES:
        long_seconds = _least_seconds(piece * 40_000, runs=2)
        short_seconds = _least_seconds(piece * 10_000, runs=3)
        ratios.append(long_seconds / short_seconds)
    return max(ratios)


def main(data: Path) -> None:
    print("missed, of secrets with a known prefix or setting:", misses(made_up_secrets))
    print("missed, of secrets in plain prose:", misses(unmarked_secrets))
    print("changed, of PEP titles and abstracts:", false_alarms(data / "peps/peps.csv", ("name", "abstract")))
    print("changed, of bug reports:", false_alarms(data / "recall/hadoop_bugs.csv", ("Summary", "Description")))
    print(f"worst growth in time for 4 times the input: {worst_growth():.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
