"""Compares a released answer with today's. Fields may be added, and wording for people may change."""

# A free field must stay and keep its type, but may hold anything, such as wording, suggestions or random names.
# These are free in the answer of every command.
FREE = {"message", "hint", "warnings", "notes", "words", "additionalContext", "headline", "matched", "examples"}
# These are free only in the answers of one command.
FREE_IN_COMMAND = {
    "brief": {"text", "helper", "title", "items", "omitted", "command"},
    "history": {"text"},
    "changes": {"text"},
    "pending": {"text"},
    "import": {"items"},
    "learn": {"instructions", "packet", "skills"},
    "review": {"detail"},
    "skill": {"changes", "text"},
    "erase": {"unreachable"},
    "restore": {"set_aside"},
    "view": {"records", "summarised"},
    "setup": {"advice"},
    "doctor": {"detail", "fix"},
}
# These lists may gain items and change their order.
GROWING_IN_COMMAND = {
    "brief": {"sections"},
    "recall": {"results"},
    "verify": {"checks"},
    "doctor": {"checks"},
    "setup": {"files"},
}
# Differences that are allowed, because the release's answer was wrong and has since been corrected. Each is worded as
# `Release.changed_answers` in conftest.py reports it.
CORRECTED = {
    # The person had confirmed convention:cents. The release's `show` said so, but its SQL view did not.
    "--json sql SELECT key, type, text, at, actor, why, quote, source, evidence FROM v_events ORDER BY key --limit 0:"
    " answer.stdout.rows[7][8] was 'unverified', and is 'direct'",
    # An imported note now keeps every heading above it, and not only the nearest.
    "--json list note --column key --column text --column evidence --sort key: answer.stdout.rows[8][1] was"
    " 'Refunds: A refund keeps the original tax rate.', and is"
    " 'Billing guide: Refunds: A refund keeps the original tax rate.'",
    "--json list note --column key --column text --column evidence --sort key: answer.stdout.rows[9][1] was"
    " 'Refunds: Refunds over 100 need a manager.', and is 'Billing guide: Refunds: Refunds over 100 need a manager.'",
}


def differences(released, present, command, path="answer"):
    """Yield a line for each place where `present` would break a program that was written against `released`.

    `path` says where in the answer these values are. In the lines, `!r:.300` cuts a value to 300 characters.
    """
    if isinstance(released, dict) and isinstance(present, dict):
        for name, value in released.items():
            if name in present:
                yield from _field_differences(name, value, present[name], command, f"{path}.{name}")
            else:
                yield f"{path}.{name} is gone from {present!r:.300}"
    elif isinstance(released, list) and isinstance(present, list) and len(released) == len(present):
        for number, (item, present_item) in enumerate(zip(released, present)):
            yield from differences(item, present_item, command, f"{path}[{number}]")
    elif released != present or isinstance(released, bool) != isinstance(present, bool):  # In Python, True == 1.
        yield f"{path} was {released!r:.300}, and is {present!r:.300}"


def _is_compatible(released, present, command):
    return not any(differences(released, present, command))


def _field_differences(name, released, present, command, path):
    if name in FREE or name in FREE_IN_COMMAND.get(command, ()):
        if released is not None and type(released) is not type(present):
            yield f"{path} was a {type(released).__name__}, and is {present!r:.300}"
    elif name in GROWING_IN_COMMAND.get(command, ()) and isinstance(present, list) and released:
        for item in released:
            if not any(_is_compatible(item, candidate, command) for candidate in present):
                yield f"{path} has lost {item!r:.300}"
    else:
        yield from differences(released, present, command, path)
