"""Reads the entries' scopes from the database, when `scopes.cache` has no current copy of them."""

from __future__ import annotations

from project_memory.learning.lessons import standing
from project_memory.store.memory import Memory
from project_memory.store.questions.lessons import text_attribute, text_attributes
from project_memory.store.questions.scopes import unended_scopes
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject
    from project_memory.scopes.cache import Scopes


def fill(scopes: Scopes, memory: Memory) -> None:
    """Fill an empty `Scopes` with the paths, commands and error signatures of the entries that have not ended."""
    snapshot = memory.snapshot()
    ids_with_signature = set()
    for scope in unended_scopes(snapshot):
        if scope.name == "signature":
            scopes.signatures.append(scope.value)
            ids_with_signature.add(scope.entry)
            continue
        # Any other scope is a path or a command. A lesson's command is left out, since it matters only after a failure.
        if scope.name == "path":
            scopes.paths.setdefault(scope.value, []).append(scope.entry)
        elif not scope.is_of_lesson:
            scopes.commands.setdefault(scope.value, []).append(scope.entry)
        if scope.is_guarded:
            guarded = scopes.guarded_paths if scope.name == "path" else scopes.guarded_commands
            guarded.setdefault(scope.value, []).append(scope.entry)
    if memory.settings.flag("guard.lessons"):  # This setting stops the commands that a lesson knows will fail.
        scopes.failing_forms = _failing_forms(memory, snapshot, list(ids_with_signature))


def _failing_forms(memory: Memory, snapshot: Snapshot, lesson_ids: list[int]) -> list[JsonObject]:
    """Return the forms of command that trusted lessons know to fail.

    Each form is a dictionary. `fails` is the failing command, such as "npm test". `needs` has the words that fix it,
    such as "CI=1". `host` is the remote machine on which the command fails, or "" for the local one.

    Only usage and environment errors count, since they recur whatever the state of the code. To stop a command for any
    other error would mostly be a false alarm.
    """
    from project_memory.learning.shell.errors import ENVIRONMENT, USAGE

    forms = []
    for trust in standing.ranked_trusts(memory, snapshot, lesson_ids):
        lesson = snapshot.exact_node(trust.entry_id)
        is_established = trust.standing in ("confirmed", "stated")  # A second session or a person backs it.
        # A held lesson waits for a person's approval. A lesson is failing if its fix has failed several times in a row.
        if not is_established or trust.is_held or trust.is_failing:
            continue
        if text_attribute(snapshot, lesson, "in_sandbox"):
            continue  # The fix is to run the same line outside the sandbox, so stopping the line would stop the fix.
        if text_attribute(snapshot, lesson, "kind") not in (USAGE, ENVIRONMENT):
            continue
        needs = text_attribute(snapshot, lesson, "needs")
        host = text_attribute(snapshot, lesson, "host")
        for fails in text_attributes(snapshot, lesson, "fails"):
            forms.append({"id": lesson.id, "root": lesson.root, "fails": fails, "needs": needs, "host": host})
    return forms
