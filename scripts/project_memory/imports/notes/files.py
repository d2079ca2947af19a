"""Finds the files that hold notes, and tells what kind each is."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property

from project_memory import hosts
from project_memory.hosts import other_tools
from project_memory.imports.notes.markdown import Markdown
from project_memory.model.decoding import TextFile
from project_memory.model.errors import Invalid
from project_memory.store.checkout import find_checkout
from project_memory.store.location import MEMORY_FOLDER
from project_memory.sync.digest import MARK as DIGEST_MARK

_MAX_BYTES = 1024 * 1024
_MARKDOWN_EXTENSIONS = (".md", ".markdown", ".mdc")
# A file with one of these extensions is refused. Any other file that the user names is read as Markdown.
_OTHER_EXTENSIONS = (".csv", ".tsv", ".json", ".jsonl", ".html", ".rst", ".adoc", ".rtf")
_DECISION_FOLDERS = ("adr", "adrs", "decisions", "decision-records", "architecture-decisions")
_FOREIGN_FOLDERS = ("node_modules", "vendor", "third_party", "venv", "site-packages", "target", "build", "dist")
_PROJECT_DEPTH = 4  # How many levels of folders are searched in a whole project.
_NOTES_FOLDER_DEPTH = 32  # How many are searched in a folder of notes.
_NUMBERED_NAME = r"(?i)(?P<adr>adr[-_ ]?)?\d"  # The start of `0007-use-postgres.md` or `adr-7.md`.
_TEMPLATE_NAME = r"(?:adr)?[-_ \dxn]*template(?:-bare|-minimal)*"  # `adr-template`, `0000-template`, `nnnn-template`.
_COMMA_OUTSIDE_BRACES = r",(?![^{]*})"  # The first comma in `docs/**,*.{ts,tsx}`, but not the second.


class NotesFile:
    """A Markdown file to import, which is read when `markdown` is first used. The path "-" is standard input.

    `root` is the project's root. `is_from_folder` says that the user named a folder, and not this file. `source` is the
    name under which the memory knows the file.
    """

    def __init__(self, path: str, root: str, encoding: str | None = None, *, is_from_folder: bool = False) -> None:
        self.path = path
        self.root = root
        self.encoding = encoding
        self.is_from_folder = is_from_folder
        self.source = "standard input" if path == "-" else _source_name(path, root)
        self.name = os.path.basename(path)
        self.stem, _ = os.path.splitext(self.name)
        self.warnings: list[str] = []  # About its encoding. Reading `markdown` fills them in.

    @cached_property
    def markdown(self) -> Markdown:
        file = self._open()
        self.warnings = file.encoding.warnings(self.source)
        text = file.read()
        if "\0" in text:
            raise Invalid(f"{self.source} is not text", "notes are Markdown files")
        if text.lstrip().startswith(DIGEST_MARK):
            return Markdown("")  # The file is a digest that this program wrote from the memory, so it has nothing new.
        markdown = Markdown(text)
        if markdown.conflict_line:
            raise Invalid(f"{self.source} has a Git conflict at line {markdown.conflict_line}", "resolve it first")
        return markdown

    def _open(self) -> TextFile:
        """Open the file.

        A folder may mix encodings. So for a file from a folder, the encoding that the user gave is used only if the
        file's own cannot be detected for sure.
        """
        if self.is_from_folder:
            file = TextFile(self.path, limit=_MAX_BYTES)
            if not file.encoding.is_guess:
                return file
        return TextFile(self.path, encoding=self.encoding, limit=_MAX_BYTES)

    @property
    def is_decision_record(self) -> bool:
        """Whether the file is an architecture decision record (ADR).

        A name such as `adr-7.md` is enough, and so is a numbered name in a folder such as `decisions/`. Any other file
        needs a section "Decision", and either a numbered name or a status.
        """
        if hosts.is_instruction_file(self.name):
            return False
        numbered = re.match(_NUMBERED_NAME, self.name)
        if numbered and (numbered["adr"] or _is_in_decision_folder(self.path)):
            return True
        has_status = self.markdown.field("status") or self.markdown.section("status")
        if not numbered and not has_status:
            return False
        return bool(self.markdown.section("decision(?: outcome)?"))

    @property
    def is_auto_memory(self) -> bool:
        """Whether a host wrote the file as one of its own memories. Such a file holds a single note."""
        fields = self.markdown.fields
        return "type" in fields and ("name" in fields or "description" in fields)

    @property
    def scope(self) -> list[str]:
        """Globs for the paths to which the file's rules apply. An empty list means that they apply everywhere.

        The front matter may list them. Otherwise an instruction file in a subfolder applies to that folder.
        """
        fields = self.markdown.fields
        if listed := fields.get("paths") or fields.get("globs") or fields.get("applyto"):  # Hosts differ in the name.
            globs = []
            for value in listed:
                globs += [glob.strip() for glob in re.split(_COMMA_OUTSIDE_BRACES, value)]
            applies_always = self.markdown.field("alwaysapply").lower() == "true" or "**" in globs
            return [] if applies_always else [glob for glob in globs if glob]
        folder = os.path.dirname(self.source)
        if os.path.basename(folder) in hosts.instruction_folders():
            folder = os.path.dirname(folder)  # `web/.claude/CLAUDE.md` applies to `web`.
        # `source` starts with "~" or is absolute only if the file is outside the project.
        is_in_subfolder = folder and not os.path.isabs(folder) and not folder.startswith("~")
        if is_in_subfolder and hosts.is_instruction_file(self.name):
            return [f"{folder}/**"]
        return []


def files_at(path: str, root: str, encoding: str | None = None) -> list[NotesFile]:
    """Return the files to import for a path that the user named.

    A file gives just itself. A project's folder gives its `project_files`. Any other folder gives all the Markdown
    under it, except templates and indexes.
    """
    if not os.path.isdir(path):
        if path.lower().endswith(_OTHER_EXTENSIONS):
            raise Invalid(f"{os.path.basename(path)} is not Markdown", "save notes as Markdown, or choose another --as")
        return [NotesFile(path if path == "-" else os.path.abspath(path), root, encoding)]
    folder = os.path.abspath(path)
    is_project = _contains_any(folder, ".git", MEMORY_FOLDER)
    if is_project:
        paths = list(project_files(folder))
    else:
        paths = [found for found in _markdown_under(folder, _NOTES_FOLDER_DEPTH) if not _is_template_or_index(found)]
    return [NotesFile(found, root, encoding, is_from_folder=True) for found in paths]


def project_files(root: str) -> Iterator[str]:
    """The paths of a project's instruction files, rule files and decision records, and of other tools' notes."""
    yield from dict.fromkeys([*_instruction_and_decision_files(root), *_other_tools_files(root)])


def _other_tools_files(root: str) -> Iterator[str]:
    for name in other_tools.NOTES_FILES:
        if os.path.isfile(path := os.path.normpath(os.path.join(root, name))):
            yield path
    for name in other_tools.NOTES_FOLDERS:
        yield from _markdown_under(os.path.normpath(os.path.join(root, name)), _NOTES_FOLDER_DEPTH)


def _instruction_and_decision_files(root: str) -> Iterator[str]:
    for path in _markdown_under(root, _PROJECT_DEPTH):
        is_rule = is_rule_file(path.removeprefix(root))
        is_record = _is_in_decision_folder(path) and not _is_template_or_index(path)
        if is_rule or is_record or hosts.is_instruction_file(os.path.basename(path)):
            yield path


def is_rule_file(path: str) -> bool:
    """Whether the path is inside a folder whose every file a host reads as instructions."""
    with_slashes = "/" + path.replace(os.sep, "/")
    return any(f"/{folder}/" in with_slashes for folder in hosts.rule_folders())


def auto_memory_folders(root: str) -> list[str]:
    """Return the folders where hosts keep their own notes on a project. All its worktrees have the same folders."""
    checkout = find_checkout(root)
    return hosts.auto_memory_folders(checkout.main if checkout else root)


def _markdown_under(top: str, max_depth: int) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top):
        depth = folder.removeprefix(top).count(os.sep)
        # `os.walk` enters only the folders that are left in `subfolders`.
        if depth >= max_depth:
            subfolders.clear()
        else:
            subfolders[:] = sorted(name for name in subfolders if _is_worth_searching(folder, name))
        for name in sorted(names):
            path = os.path.join(folder, name)
            if not name.startswith(".") and name.lower().endswith(_MARKDOWN_EXTENSIONS) and os.path.isfile(path):
                yield path


def _is_worth_searching(parent: str, name: str) -> bool:
    """Whether to enter a subfolder.

    Dependencies, builds, other repositories and skills are skipped. So are hidden folders, except those of hosts.
    """
    if name in _FOREIGN_FOLDERS or (name.startswith(".") and name not in hosts.instruction_folders()):
        return False
    return not _contains_any(os.path.join(parent, name), ".git", "SKILL.md")


def _contains_any(folder: str, *names: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)


def _is_in_decision_folder(path: str) -> bool:
    return os.path.basename(os.path.dirname(path)).lower() in _DECISION_FOLDERS


def _is_template_or_index(path: str) -> bool:
    stem, _ = os.path.splitext(os.path.basename(path).lower())
    if stem in ("readme", "index", "toc"):
        return _is_in_decision_folder(path)  # There such a file is taken for an index. Elsewhere it may hold notes.
    return bool(re.fullmatch(_TEMPLATE_NAME, stem))


def _source_name(path: str, root: str) -> str:
    """Return the name for a file, with forward slashes.

    It is like `docs/notes.md` in the project, `~/notes.md` elsewhere in the home folder, and otherwise the full path.
    """
    # Resolve symbolic links only in the folder's path, so that a file which is itself a link keeps its own name.
    path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    for folder, prefix in ((root, ""), (os.path.expanduser("~"), "~/")):
        with_separator = os.path.join(os.path.realpath(folder), "")  # Joining "" adds a trailing separator.
        if path.startswith(with_separator):
            return prefix + path.removeprefix(with_separator).replace(os.sep, "/")
    return path.replace(os.sep, "/")
