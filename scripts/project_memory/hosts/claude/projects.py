"""The folder that Claude Code keeps for each project, with its transcripts and its auto memory."""

from __future__ import annotations

import os
import re

from project_memory.files import files_in
from project_memory.hosts.interface import Host

_LONGEST_NAME = 200  # Claude Code cuts a folder's name to this length, and then adds a hash that we cannot compute.


def parent_of_project_folders(host: Host) -> str:
    return os.path.join(host.home(), "projects")


def project_folder(host: Host, root: str) -> str:
    """Claude Code's folder for the project at `root`. The folder may not exist."""
    name = _folder_name(root)
    if len(name) > _LONGEST_NAME:  # The real name ends in a hash, so it can only be found by its start.
        matches = folders_under(host, [root])
        if matches:
            return matches[0]
    return os.path.join(parent_of_project_folders(host), name)


def folders_under(host: Host, roots: list[str]) -> list[str]:
    """Claude Code's folders for the projects at `roots` and for their subfolders.

    Folders are matched by the start of their name, so the root /work/app also brings the folder for /work/app2.
    """
    prefixes = tuple(_folder_name(root)[:_LONGEST_NAME] for root in roots)
    return [
        folder for folder in files_in(parent_of_project_folders(host)) if os.path.basename(folder).startswith(prefixes)
    ]


def _folder_name(root: str) -> str:
    """The name of Claude Code's folder for a project: /work/my.app gives -work-my-app."""
    return re.sub("[^A-Za-z0-9]", "-", root)
