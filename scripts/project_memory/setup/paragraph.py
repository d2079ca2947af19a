"""The paragraph that tells an agent about the memory, and the instruction files that get it, such as AGENTS.md.

One instruction file can import another, with a line such as `@AGENTS.md`. The paragraph then goes only in the imported
file, so that the agent does not read it twice.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from project_memory import hosts
from project_memory.hosts.interface import Host
from project_memory.hosts.wiring import SERVER_NAME, text_of_file
from project_memory.setup.edits import Edit, block_edit
from project_memory.setup.places import project_root, wired_hooks
from project_memory.store.location import Location

_BEGIN = f"<!-- {SERVER_NAME}: begin -->"
_END = f"<!-- {SERVER_NAME}: end -->"
_PARAGRAPH = """## Project memory

This project keeps its decisions, conventions, lessons and open work in a memory, used through the `project-memory`
skill. A hook gives you its brief when a session starts; if none came, read that skill and run `brief`. Search it with
`recall` before guessing, record what the person decides in their own words, and keep no Markdown notes in its place."""
_MARKDOWN_CODE = r"(?s)```.*?```|`[^`\n]*`"  # A fenced block, or inline code in backticks.
_IMPORT = r"(?<!\S)@(?P<file>\S+\.md)\b"  # A word such as `@AGENTS.md`.


def edits_to_add(root: Path, chosen_hosts: Sequence[Host]) -> list[Edit]:
    """Return the edits that give these hosts the paragraph."""
    usual_names = _usual_file_names(chosen_hosts)
    host_files = {host.wiring().instruction_file(root, usual_names) for host in chosen_hosts}
    targets = {_follow_imports(file, root) for file in host_files}
    edits = [_paragraph_edit(path) for path in sorted(targets)]
    for importing_file in sorted(host_files - targets):
        if _BEGIN in text_of_file(importing_file):
            # This file has its own copy of the paragraph, and will now import a second one, so its own copy must go.
            # Setup applies an edit's `add` function, which is why `add` is given the function that strips.
            strip = _paragraph_edit(importing_file).strip
            edits.append(Edit(importing_file, strip=strip, add=strip))
    return edits


def edits_to_remove(location: Location, chosen_hosts: Sequence[Host]) -> list[Edit]:
    """Return the edits that take the paragraph out of every instruction file that no other wired host reads."""
    root = project_root(location)
    usual_names = _usual_file_names(chosen_hosts)
    files_to_keep = set()
    for host in hosts.all_hosts():
        if host not in chosen_hosts and wired_hooks(location, host):
            host_file = host.wiring().instruction_file(root, usual_names)
            files_to_keep.add(_follow_imports(host_file, root))
    return [_paragraph_edit(path) for path in sorted(_instruction_files(root) - files_to_keep)]


def _usual_file_names(chosen_hosts: Sequence[Host]) -> set[str]:
    """Return the name of each host's usual instruction file, which is the first that the host lists."""
    return {host.wiring().instruction_files[0] for host in chosen_hosts}


def _paragraph_edit(path: Path) -> Edit:
    return block_edit(path, _BEGIN, _PARAGRAPH, _END)


def _instruction_files(root: Path) -> set[Path]:
    """Return the paths of all the instruction files that any host may read, whether they exist or not."""
    files: set[Path] = set()
    for host in hosts.all_hosts():
        files.update(root / name for name in host.wiring().instruction_files)
    return files


def _follow_imports(file: Path, root: Path) -> Path:
    """Follow imports from one instruction file to the next, and return the last. That is `file` if it imports none."""
    # If several instruction files are links to one file, the first in sorted order stands for it.
    file_by_real_path: dict[Path, Path] = {}
    for path in sorted(_instruction_files(root)):
        file_by_real_path.setdefault(path.resolve(), path)
    unvisited = set(file_by_real_path) - {file.resolve()}  # No file is visited twice, in case imports form a circle.
    while True:
        imported = [path for path in _imports_of(file) if path in unvisited]
        if not imported:
            return file
        unvisited.remove(imported[0])
        file = file_by_real_path[imported[0]]


def _imports_of(file: Path) -> list[Path]:
    """Return the real paths of the files that a file imports. An import inside Markdown code is only an example."""
    prose = re.sub(_MARKDOWN_CODE, "", text_of_file(file))
    return [(file.parent / match["file"]).resolve() for match in re.finditer(_IMPORT, prose)]
