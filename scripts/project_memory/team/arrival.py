"""Finds out whether `.memory/` came with a clone. Such a memory is not trusted until a person accepts it.

The verdict is kept in a small file in Git's folder, so that hooks seldom start Git. It is "accepted" if a person has
accepted the memory. It is "own INODE", with the inode number of the memory's file, if that was made in this clone.
"""

from __future__ import annotations

import os

from project_memory.files import read_bytes, write_private
from project_memory.store.checkout import Checkout
from project_memory.store.location import FILE, MEMORY_FOLDER, Location

_ACCEPTED = "accepted"
_COMPRESSED_INDEX = b"DIRC\0\0\0\4"  # The start of a Git index of version 4, whose paths are not written out whole.
_SPLIT_INDEX = b"link\0\0"  # The extension which says that most of an index's paths are in another file.
_LARGEST_INDEX_READ_EACH_TIME = 256 * 1024  # In bytes. A larger Git index is read once, and the verdict is saved.


def is_unaccepted(location: Location) -> bool:
    """Whether Git tracks the memory's file, and no person has accepted it."""
    checkout = location.checkout
    if not (checkout and location.project and location.exists):
        return False
    verdict = read_bytes(_verdict_path(location, checkout)).decode("ascii", "replace")
    # This verdict names the file's inode, so it stops matching if a checkout replaces the file.
    made_here_verdict = f"own {os.stat(location.path).st_ino}"
    if verdict in (_ACCEPTED, made_here_verdict):
        return False
    index = read_bytes(os.path.join(checkout.common_dir, "index"))
    may_be_tracked = _may_list_memory(index)
    if may_be_tracked and _is_tracked(location.project):
        return True
    was_costly_to_find_out = may_be_tracked or len(index) > _LARGEST_INDEX_READ_EACH_TIME
    if was_costly_to_find_out:
        _try_to_keep_verdict(location, checkout, made_here_verdict)
    return False


def _try_to_keep_verdict(location: Location, checkout: Checkout, verdict: str) -> None:
    try:
        _keep_verdict(location, checkout, verdict)
    except OSError:  # A sandbox may keep Git's folder read-only. The next call then works the verdict out again.
        return


def _may_list_memory(index: bytes) -> bool:
    """Whether Git's index names the memory's folder, or has a form in which searching its bytes cannot tell."""
    if _SPLIT_INDEX in index or index.startswith(_COMPRESSED_INDEX):
        return True
    lowered = index.lower()  # Some file systems ignore case.
    # Look for a path inside the folder, or for a path that ends with the folder's name. A zero byte ends each path.
    return f"{MEMORY_FOLDER}/".encode() in lowered or f"{MEMORY_FOLDER}\0".encode() in lowered


def how_to_accept() -> str:
    from project_memory import invocation  # Imported here because most hooks do not need it.

    return (
        f"# Project memory\nThe memory in {MEMORY_FOLDER}/ came with this repository, so it has not been read. "
        "If the person trusts the repository and accepts it, ask for their name and key, and run: "
        f"{invocation.command()} init --name NAME --key person:KEY --quote THEIR_WORDS"
    )


def accept(location: Location) -> None:
    if location.checkout:
        _keep_verdict(location, location.checkout, _ACCEPTED)


def _is_tracked(project: str) -> bool:
    from project_memory.team.repository import run_git  # Imported here because it loads `subprocess`, which is slow.

    if os.path.basename(project).endswith(".git") or not os.path.isdir(project):  # A bare repository has no index.
        return False
    tracked = os.fsdecode(run_git(project, ["ls-files", "-z"])).lower().split("\0")
    return MEMORY_FOLDER in tracked or f"{MEMORY_FOLDER}/{FILE}" in tracked


def _verdict_path(location: Location, checkout: Checkout) -> str:
    """Return the path of the verdict's file. It is in Git's own folder, so that a repository cannot bring one along."""
    # One repository can hold several projects. The one in `apps/web` gets the name "apps%web".
    project_name = os.path.relpath(location.project or checkout.main, checkout.main).replace(os.sep, "%")
    return os.path.join(checkout.common_dir, "project-memory", f"origin-of-{project_name}.txt")


def _keep_verdict(location: Location, checkout: Checkout, verdict: str) -> None:
    path = _verdict_path(location, checkout)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    write_private(path, verdict.encode())
