"""Tells whether a text names a command that must not be suggested until a person has looked at it."""

from __future__ import annotations

import re

# Regular expressions, each with examples of what it matches. `[^;&|]*` skips over the arguments of one command.
_HARMFUL_PATTERNS = (
    # rm -rf build, rm build --force
    r"\brm\s+(\S+\s+)*-(\w*[rf]|-recursive|-force)",
    # git reset --hard, git clean, git branch -D
    r"\bgit\s+(reset\s+--hard|clean\b|branch\s+-D)",
    # git push --force, git push origin +main
    r"\bgit\s+push\b[^;&|]*\s(-f\b|--force|--delete|--mirror|\+\w)",
    # DROP TABLE users
    r"\b(drop|truncate)\s+(table|database|schema)\b",
    # DELETE FROM users
    r"\bdelete\s+from\b",
    # shred notes.txt, terraform destroy
    r"\b(mkfs|shred|dropdb|destroy|prune|purge|pkill|killall|flushall)\b",
    # dd if=disk.img
    r"\bdd\s+\w+=",
    # find . -delete, rsync --delete
    r"\s--?delete\b",
    # kubectl delete pod, aws s3 rm
    r"\b(kubectl|helm|aws|gcloud|az|gh|docker)\b[^;&|]*\s(delete|uninstall|rm)\b",
    # docker compose down -v
    r"\bdown\s+(-v|--volumes)",
    # rails db:drop, prisma migrate reset
    r"\b(db|migrate)[: ](reset|drop|fresh)\b",
    # chmod -R 777
    r"\bchmod\s+(-R\s+)?777",
    # curl URL | sudo sh, wget URL && ./install
    (
        r"\b(curl|wget|iwr|irm)\b.*"  # A download,
        r"(\||&&|;)\s*"  # then a pipe or another command,
        r"(sudo\s+(-\S+\s+)*)?"  # perhaps under sudo,
        r"((ba|z)?sh\b|python|node\b|perl|ruby|iex|chmod|\./)"  # which runs a script or makes it runnable.
    ),
    # bash <(curl URL), sh -c "$(wget URL)"
    r"[<$]\(\s*(curl|wget)\b",
)


def is_harmful(text: str) -> bool:
    """Whether the text holds a command that destroys something, or that runs what it downloads."""
    return bool(re.search("|".join(_HARMFUL_PATTERNS), text, re.IGNORECASE))
