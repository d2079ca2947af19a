"""Hints for commands and flags that do not exist, but that people and agents are likely to try."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.model.errors import suggest

# Each wrong guess, and the command or flag that was probably meant.
_SYNONYMS = {
    "search": "recall", "find": "recall", "query": "list", "add": "record", "remember": "record", "get": "show",
    "log": "changes", "delete": "void", "remove": "void", "forget": "erase", "edit": "amend", "update": "amend",
    "done": "close", "resolve": "close", "status": "brief", "count": "aggregate", "undo": "void",
    "--reason": "--why", "--rationale": "--why", "--tags": "--keywords", "--tag": "--keywords", "--filter": "--where",
    "--order-by": "--sort", "--columns": "--column", "--select": "--column", "--replaces": "--supersedes",
    "--actor": "--by", "--date": "--at", "--from": "--since", "--kind": "--type", "--output": "--to", "--out": "--to",
    "--assignee": "--for", "--asof": "--as-of", "--group": "--group-by",
}  # fmt: skip

# Guesses that no one command answers, and what to do instead.
_ADVICE = {
    "reopen": "void the closing: 'history KEY' shows its id, for 'void ID --why WHY'",
    "supersede": "record the new entry with --supersedes KEY",
    "todo": "'record action TEXT' adds one, and 'pending' lists them",
    "task": "'record action TEXT' adds one, and 'pending' lists them",
}


def hint_for(guess: str, valid_words: Sequence[str]) -> str:
    """Say what to type in place of `guess`, which is not among the `valid_words`."""
    if guess in _ADVICE:
        return _ADVICE[guess]
    if _SYNONYMS.get(guess) in valid_words:
        return f"did you mean {_SYNONYMS[guess]}?"
    return suggest(guess, valid_words)
