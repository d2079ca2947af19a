"""Moves cases onto another version of their process. A case is one run of a process, and is at one of its steps."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.model.drafts import Draft
from project_memory.model.errors import Refused, Unknown, suggest
from project_memory.model.text import fold, shell_word
from project_memory.processes.cases import Case, cases_of, process_or_case
from project_memory.processes.definition import QUOTED_LENGTH, Process
from project_memory.processes.journal import Journal
from project_memory.processes.versions import Versions, version_in_force
from project_memory.writing.outcome import Outcome
from project_memory.writing.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


def migrate(
    writer: Writer, ref: str, mapping: Sequence[tuple[str, str]], version: int | None, attribution: Draft
) -> tuple[Outcome, list[JsonObject]]:
    """Migrate the case that `ref` names, or if `ref` names a process, its open cases on earlier versions.

    `mapping` pairs old steps with new ones. `version` is the version to migrate to, by default the one in force.
    `attribution` says who migrates, why and when. Return the write's outcome, and a report on each migrated case.
    """
    snapshot = writer.snapshot
    versions, named_case = process_or_case(snapshot, ref)  # `named_case` is None if `ref` names a process.
    versions.require_owner(writer, attribution, act="migrate a case")
    if version:
        target = versions.numbered(version)
    else:
        migrated_at = writer.at(attribution)
        target = version_in_force(snapshot.at(migrated_at), versions.name)
    if named_case:
        cases = [named_case]
    else:
        open_cases = cases_of(snapshot, versions, only_open=True)
        cases = [case for case in open_cases if case.process.version < target.version]
    new_steps = _new_steps(versions, target, mapping)
    _check_all_mapped(cases, target, new_steps)

    key = named_case.key if named_case else versions.name
    outcome = Outcome(key, versions.latest_fact.id, created=False)  # The outcome if no case needs migrating.
    migrated = []
    for case in cases:
        step = new_steps[fold(case.step)]
        old_version = case.process.version
        if old_version == target.version and case.step == step:
            continue
        journal = Journal(writer, case.node, attribution)
        move = journal.enter_step(target, step, before=case, attrs={"move": "migrate", "migrated_from": old_version})
        outcome = Outcome(key, move.id, created=True)  # A write has one outcome, so the last move stands for all.
        migrated.append(
            {"key": case.key, "from": case.step, "to": step, "from_version": old_version, "version": target.version}
        )
    return outcome, migrated


def _new_steps(versions: Versions, target: Process, mapping: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Return a table from each old step's case-folded name to its step in `target`.

    A step that keeps its name is in the table even if `mapping` does not mention it.
    """
    old_steps: list[str] = []
    for process in versions.all:
        old_steps.extend(process.steps)
    mapped_steps: dict[str, str] = {}
    for old, new in mapping:
        if fold(old) not in map(fold, old_steps):
            raise Unknown(f"no version of {versions.name} has a step {old[:QUOTED_LENGTH]!r}", suggest(old, old_steps))
        step = target.step(new).name
        if fold(old) in mapped_steps and mapped_steps[fold(old)] != step:
            raise Refused(f"{old} is mapped to two steps", "migrate those cases one at a time")
        mapped_steps[fold(old)] = step
    unrenamed_steps = {fold(name): name for name in target.steps}
    return unrenamed_steps | mapped_steps


def _check_all_mapped(cases: list[Case], target: Process, new_steps: dict[str, str]) -> None:
    """Refuse the migration if any case is at a step for which `new_steps` has no counterpart in `target`."""
    # For each step that has no counterpart, the key of one case that is at it.
    case_at_unmapped_step = {case.step: case.key for case in cases if fold(case.step) not in new_steps}
    if not case_at_unmapped_step:
        return
    steps = ", ".join(f"{step} (where {key} is)" for step, key in case_at_unmapped_step.items())
    flags = " ".join("--map " + shell_word(f"{step}=STEP") for step in case_at_unmapped_step)
    raise Refused(f"{target} has no step {steps}", f"add {flags}, choosing from {', '.join(target.steps)}")
