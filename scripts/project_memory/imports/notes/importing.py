"""Finds and imports the notes that a project already has. Importing them again adds only what has changed."""

from __future__ import annotations

import os

from project_memory import hosts
from project_memory.imports.notes.adr import DecisionRecord
from project_memory.imports.notes.decisions import store_decisions
from project_memory.imports.notes.entries import store_notes
from project_memory.imports.notes.files import NotesFile, auto_memory_folders, files_at, project_files
from project_memory.imports.notes.intake import Intake
from project_memory.imports.notes.prose import Note, notes_in
from project_memory.model.drafts import Draft
from project_memory.model.errors import Failure, Invalid
from project_memory.model.text import counted
from project_memory.store.location import Location
from project_memory.writing.writer import Writer


def record_notes(writer: Writer, path: str, attribution: Draft, *, encoding: str | None = None) -> list[str]:
    """Import the notes in a file or folder, and return a line of report for each thing that was done.

    `attribution` gives the actor, quote, reason and time of the import.
    """
    files = files_at(path, _project_root(writer.memory.location), encoding)
    decision_records, notes_by_file = _read_files(files)
    for file in files:
        for warning in file.warnings:
            writer.warn(warning)
    intake = Intake(writer, attribution)
    was_imported_before = any(intake.entries_from(file) for file in files)
    has_notes = bool(decision_records) or any(notes_by_file.values())
    if not has_notes and not was_imported_before:  # A file that was emptied since its last import is no error.
        raise Invalid(
            f"found no notes in {path}",
            "name a Markdown file of instructions or notes, or a folder of notes or decisions",
        )
    store_notes(intake, notes_by_file)
    store_decisions(intake, decision_records)
    return intake.report_lines


def find_notes(root: str) -> list[str]:
    """Return the files and folders that are worth importing. Those inside `root` are named relative to it.

    A file that a host loads by itself is left out, since the agent has its content already.
    """
    root = os.path.realpath(root)
    found = []
    for path in project_files(root):
        file = NotesFile(path, root)
        is_loaded_by_a_host = any(host.loads_as_instructions(file.source, root) for host in hosts.all_hosts())
        if not is_loaded_by_a_host and _holds_notes(file):
            # Decision records (ADRs) have a file each, so their folder is named instead.
            found.append(os.path.dirname(file.source) if file.is_decision_record else file.source)
    for folder in auto_memory_folders(root):  # Where a host such as Claude Code keeps the agent's own notes.
        if os.path.isdir(folder) and any(_holds_notes(file) for file in files_at(folder, root)):
            found.append(folder)
    return list(dict.fromkeys(found))


def _holds_notes(file: NotesFile) -> bool:
    try:
        if file.is_decision_record:
            return bool(file.markdown.blocks)
        return bool(notes_in(file))
    except (Failure, OSError):
        return False


def _project_root(location: Location) -> str:
    """Return the folder to which the files' names are relative.

    In Git this is the root of the current worktree, so that a file has the same name in every worktree.
    """
    if location.checkout:
        return location.checkout.root
    return location.project or os.getcwd()


def _read_files(files: list[NotesFile]) -> tuple[list[DecisionRecord], dict[NotesFile, list[Note]]]:
    """Return the decision records (ADRs), and the notes of each other file. Report all unreadable files together."""
    records = []
    notes_by_file = {}
    problems = []
    for file in files:
        try:
            if file.is_decision_record and file.markdown.blocks:  # An empty ADR counts as a file with no notes.
                records.append(DecisionRecord(file))
            else:
                notes_by_file[file] = notes_in(file)
        except Invalid as problem:
            problems.append(str(problem))
    if problems:
        heading = f"{counted(len(problems), 'file')} cannot be read, so nothing was stored:"
        raise Invalid("\n".join([heading, *problems]), "correct what is listed and run the command again")
    return records, notes_by_file
