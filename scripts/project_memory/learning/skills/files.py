"""Reads and writes the generated SKILL.md files.

A generated skill's folder has a marker file. Only such folders are changed, so hand-written skills are never touched.
"""

from __future__ import annotations

import os
from binascii import crc32

from project_memory import hosts
from project_memory.files import files_in, read_bytes, remove_file, write_private
from project_memory.store.location import Location

_MARKER_FILE = ".generated"
_MARKER_PREFIX = "project-memory"  # The first word of a marker file.


class Folder:
    """The folder of one copy of a skill, which need not exist.

    `skill_id`, `digest` and `erasures` come from its marker file. They are empty if the folder was not generated.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.name = os.path.basename(path)
        self.file = os.path.join(path, "SKILL.md")
        self.skill_id = ""  # The skill's permanent id.
        self.digest = ""  # The digest of the text that the program last wrote here.
        # How many erasures the memory had when that text was written. After another, the file may hold erased text.
        self.erasures = ""
        if not os.path.islink(path):
            self._read_marker()

    def _read_marker(self) -> None:
        words = read_bytes(os.path.join(self.path, _MARKER_FILE)).decode("ascii", "replace").split()
        try:
            prefix, skill_id, written_digest, erasures = words
        except ValueError:
            return
        if prefix == _MARKER_PREFIX:
            self.skill_id = skill_id
            self.digest = written_digest
            self.erasures = erasures

    @property
    def is_foreign(self) -> bool:
        """Whether writing here would replace something that this program did not generate."""
        if self.skill_id:
            return False
        ignore_file = os.path.join(self.path, ".gitignore")  # `write` would replace this file too.
        return os.path.islink(self.path) or os.path.lexists(self.file) or os.path.lexists(ignore_file)

    @property
    def text(self) -> str:
        return read_bytes(self.file).decode("utf-8-sig", "replace").replace("\r\n", "\n")

    @property
    def is_edited(self) -> bool:
        return bool(self.skill_id) and os.path.exists(self.file) and digest(self.text) != self.digest

    def write(self, skill_id: str, text: str, erasures: str) -> None:
        is_marker_current = self.skill_id == skill_id and self.digest == digest(text) and self.erasures == erasures
        if is_marker_current and self.text == text:
            return
        os.makedirs(self.path, exist_ok=True)
        marker = f"{_MARKER_PREFIX} {skill_id} {digest(text)} {erasures}\n"
        write_private(os.path.join(self.path, _MARKER_FILE), marker.encode())
        write_private(os.path.join(self.path, ".gitignore"), b"*\n")  # Keep the private memory out of Git.
        write_private(self.file, text.encode())

    def remove(self) -> None:
        """Remove the generated files, and the folder too unless a person has put other files in it."""
        for name in ("SKILL.md", ".gitignore", _MARKER_FILE):
            remove_file(os.path.join(self.path, name))
        # The folder may be gone already, if one host's skills folder is a link to another's.
        if os.path.isdir(self.path) and not files_in(self.path):
            os.rmdir(self.path)


def digest(text: str) -> str:
    return f"{crc32(text.encode('utf-8', 'replace')):08x}"


def _skills_folders(location: Location) -> list[str]:
    """Where the hosts look for the project's skills. A memory outside a `.memory` folder has no project."""
    if not location.project:
        return []
    return [os.path.join(location.project, folder) for folder in hosts.project_skill_folders()]


def _all_skill_paths(location: Location) -> list[str]:
    return [path for parent in _skills_folders(location) for path in files_in(parent)]


def folders_for(location: Location, name: str) -> list[Folder]:
    """Where the copies of a skill belong, whether or not they exist."""
    return [Folder(os.path.join(parent, name)) for parent in _skills_folders(location)]


def generated(location: Location) -> list[Folder]:
    folders = [Folder(path) for path in _all_skill_paths(location)]
    return [folder for folder in folders if folder.skill_id]


def is_taken(location: Location, name: str) -> bool:
    """Whether a hand-written skill of the project or of the user has the name. A generated one must not shadow it."""
    bases = [os.path.expanduser("~")]
    if location.project:
        bases.append(location.project)
    paths = [os.path.join(base, folder, name) for base in bases for folder in hosts.searched_skill_folders()]
    return any(Folder(path).is_foreign for path in paths)


def fingerprint(location: Location) -> str:
    """A short text that changes when any skill's file does. None of the files is read."""
    file_states = []
    for path in _all_skill_paths(location):
        try:
            status = os.stat(os.path.join(path, "SKILL.md"))
        except OSError:
            continue
        file_states.append((path, status.st_mtime_ns, status.st_size))
    return digest(str(file_states))
