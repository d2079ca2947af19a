"""Wires a project for its hosts: hooks, an allow rule, a paragraph of instructions, and MCP.

Each host lists the "parts" that belong in its files: JSON settings, blocks of lines, or whole files. This module turns
each part into an `Edit`, adds the edits that all hosts have in common, and plans a `Change` of each file from them.

Wiring is "shared" if it is meant to be committed (`--shared`), and otherwise is for this user alone. Some hosts
(`prefers_user_hooks`) keep unshared hooks in the user's own settings, for all repositories at once. Those hooks act
only in a repository whose Git folder has the marker file that `setup` leaves there.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from project_memory import hosts, invocation
from project_memory.hosts.hook_lines import HookProgram
from project_memory.hosts.interface import Host
from project_memory.hosts.wiring import (
    SERVER_NAME,
    FilePart,
    JsonPart,
    LinesPart,
    WiringPart,
    WiringRequest,
    text_of_file,
)
from project_memory.model.errors import Invalid, Refused
from project_memory.setup import install, paragraph
from project_memory.setup.edits import Edit, block_edit, file_edit, json_edit
from project_memory.setup.launching import Launch, local_launch, shared_launch
from project_memory.setup.places import committed_content, has_marker, other_roots, project_root, wired_hooks
from project_memory.setup.receipts import Change, Receipts
from project_memory.setup.vendoring import VENDORED, has_same_sources, one_file_build
from project_memory.store.checkout import find_checkout
from project_memory.store.location import Location
from project_memory.team.folder import has_team_folder

# The comment lines around our lines in a text file.
_BEGIN = f"# {SERVER_NAME}: begin"
_END = f"# {SERVER_NAME}: end"


class Setup:
    """One run of `setup`: `plan` works out the changes, `apply` makes them, and `advice` says what is left to do.

    `plan` writes nothing, so a file that is refused leaves all the others as they were.
    """

    def __init__(
        self,
        location: Location,
        named_hosts: Sequence[Host],
        *,
        shared: bool,
        mcp: bool,
        remove: bool,
        vendor: bool = False,
    ) -> None:
        """The keyword arguments are the flags of `setup`, and `named_hosts` are the hosts given with --host.

        If none is named, the hosts on this machine are wired, or with `remove` all hosts are unwired.
        """
        self.location = location
        self.named_hosts = named_hosts
        if named_hosts:
            self.chosen_hosts = list(named_hosts)
        elif remove:
            self.chosen_hosts = hosts.all_hosts()
        else:
            self.chosen_hosts = hosts.on_this_machine()
        self.shared = shared
        self.mcp = mcp
        self.remove = remove
        self.root = project_root(location)
        self.vendored_path = self.root / VENDORED
        # Once a project has a vendored copy of the program, shared wiring uses it even without --vendor.
        self.vendor = vendor or (shared and self.vendored_path.exists())
        self.git_folder = location.checkout.common_dir if location.checkout else None
        self.receipts = Receipts()
        self._notes_on_skipped_hosts: list[str] = []
        # The committed files that `--remove` leaves alone, since only `--remove --shared` unwires those.
        self._committed_files_kept: set[Path] = set()

    def plan(self) -> list[Change]:
        """Return what would happen to each file that exists now or would exist afterwards."""
        changes = self._plan_host_files()
        common_edits = [self._edit_for(part) for part in self._git_exclusions()]
        if self.remove:
            common_edits += paragraph.edits_to_remove(self.location, self.chosen_hosts)
        else:
            common_edits += paragraph.edits_to_add(self.root, self.chosen_hosts)
        changes += self._plan_changes(common_edits)
        change_by_path = {change.path: change for change in changes}  # Hosts may share a file.
        changes = [*change_by_path.values(), *self._plan_vendoring()]
        return [change for change in changes if change.before is not None or change.after is not None]

    def _plan_host_files(self) -> list[Change]:
        """Plan each host's own files.

        If a host was merely found on this machine, and one of its files is invalid, that host is skipped.
        """
        changes = []
        for host in list(self.chosen_hosts):  # A copy, since the loop may remove hosts.
            try:
                changes += self._plan_changes([self._edit_for(part) for part in self._parts_for(host)])
            except Invalid as error:
                if self.named_hosts or host.name in hosts.ALWAYS_WIRED:
                    raise
                self.chosen_hosts.remove(host)
                self._notes_on_skipped_hosts.append(f"{host.title} was left out: {error.message}.")
        return changes

    def _plan_vendoring(self) -> list[Change]:
        """Plan to write, update or delete the project's vendored copy of the program."""
        before = self.vendored_path.read_bytes() if self.vendored_path.is_file() else None
        if self.remove:
            if self.named_hosts:  # Only some hosts are being unwired, and the others may still run the copy.
                return []
            if not self.shared and committed_content(self.vendored_path) is not None:
                self._committed_files_kept.add(self.vendored_path)
                return []
            return [Change(self.vendored_path, before, after=None, original=None)]
        if not self.vendor:
            return []
        built = one_file_build()
        is_current = before is not None and has_same_sources(before, built)
        return [Change(self.vendored_path, before, after=before if is_current else built, original=None)]

    def _plan_changes(self, edits: list[Edit]) -> list[Change]:
        """Plan one change for each file. Edits of the same file, even through symbolic links, are combined."""
        edit_by_file: dict[Path, Edit] = {}
        for edit in edits:
            file = edit.path.resolve()
            edit_by_file[file] = edit_by_file[file].followed_by(edit) if file in edit_by_file else edit
        if self.remove and not self.shared:
            self._committed_files_kept.update(file for file, edit in edit_by_file.items() if self._is_committed(edit))
        edits_to_make = [edit for file, edit in edit_by_file.items() if file not in self._committed_files_kept]
        return [self.receipts.plan(edit, remove=self.remove) for edit in edits_to_make]

    def _is_committed(self, edit: Edit) -> bool:
        """Whether the edit's file belongs to this project, and its committed version holds our wiring."""
        project_roots = [self.root, *other_roots(self.location)]
        if not any(edit.path.is_relative_to(root) for root in project_roots):
            return False
        content = committed_content(edit.path.resolve())
        return content is not None and edit.stripped(content) != content

    def apply(self, changes: list[Change]) -> None:
        """Make the planned changes, and note whether this repository now uses each host's user-level hooks."""
        for host in self.chosen_hosts:
            if self.git_folder and host.wiring().prefers_user_hooks:
                repositories = self._other_repositories(host)
                if not self.shared and not self.remove:
                    repositories.append(self.git_folder)
                self.receipts.set_repositories(host, repositories)
        self.receipts.apply(changes, remove=self.remove)
        if self.location.checkout and not self.remove:
            self.location.checkout.note_main_checkout()  # So that linked worktrees can find the memory.

    def advice(self) -> list[str]:
        """Return the lines that tell the user what was done, and what they still have to do. Call `plan` first."""
        advice = list(self._notes_on_skipped_hosts)
        if self.remove:
            if self._committed_files_kept:
                names = ", ".join(sorted(os.path.relpath(file, self.root) for file in self._committed_files_kept))
                advice.append(f"Committed, and so left: {names}. To unwire them for everyone: setup --remove --shared")
            if self.location.exists:
                advice.append(f"The memory itself is kept: {self.location.path}")
            return advice
        advice.append(f"Wired for {', '.join(host.title for host in self.chosen_hosts)}.")
        for host in self.chosen_hosts:
            advice += host.wiring().advice(self.location.folder)
            if self.shared and self.git_folder:
                advice += host.wiring().advice_on_shared_hooks()
            # By default, `install` gives the skill to the hosts in ALWAYS_WIRED and to any others that it finds. A host
            # that was added to the machine later may therefore lack the skill.
            if host.name not in hosts.ALWAYS_WIRED and not self._has_skill(host):
                advice.append(f"To give {host.title} the skill, run: {invocation.command()} install --host {host.name}")
        if not self.location.exists:
            init_command = f"{invocation.command()} init --name NAME --key person:KEY"
            if has_team_folder(self.location):
                advice.append(f"This repository has a team's memory. To join it, run: {init_command}")
            else:
                advice.append(f"There is no memory yet. The agent will ask, or run: {init_command}")
        return advice

    def _has_skill(self, host: Host) -> bool:
        """Whether the skill is installed where the host looks for it, for this user or in this project."""
        return install.usual_target(host).exists() or (self.root / host.project_skills / install.NAME).exists()

    def _parts_for(self, host: Host) -> list[WiringPart]:
        """Return everything that is to be added to a host's files, or removed from them."""
        wiring = host.wiring()
        touches_unshared_files = self.remove or not self.shared  # Even `--remove --shared` unwires the unshared files.
        parts: list[WiringPart] = []
        touch_user_hooks = False
        if self.git_folder and wiring.prefers_user_hooks and touches_unshared_files:
            marker = Path(hosts.wired_marker_path(self.git_folder, host.name))
            parts.append(FilePart(marker, f"{host.title}'s hooks act here.\n"))
            # The user-level hooks stay for as long as another repository uses them.
            must_keep_user_hooks = self.remove and self._other_repositories(host)
            touch_user_hooks = not must_keep_user_hooks
        parts += wiring.parts(self._request_for(host, self.root, touch_user_hooks=touch_user_hooks))
        if touches_unshared_files and not wiring.prefers_user_hooks:
            for root in other_roots(self.location):  # Git does not bring unshared files to the other working trees.
                parts += wiring.parts(self._request_for(host, root, touch_user_hooks=False))
        return parts

    def _request_for(self, host: Host, root: Path, *, touch_user_hooks: bool) -> WiringRequest:
        """Describe to a host the wiring that is wanted in the folder `root`.

        A file that Git tracks must not name this machine's paths, so it gets portable commands even without --shared.
        """
        wiring = host.wiring()
        launch = self._launch_for(host, portable=self.shared or _git_tracks_any(root, wiring.local_files))
        server = launch.server
        if self.mcp and _git_tracks_any(root, wiring.local_mcp_files):
            server = self._launch_for(host, portable=True).server
        return WiringRequest(
            root=root,
            shared=self.shared,
            in_repository=bool(self.git_folder),
            mcp=self.mcp,
            remove=self.remove,
            touch_user_hooks=touch_user_hooks,
            hook_program=launch.hook_program,
            agent_command=launch.agent_command,
            server=server,
        )

    def _launch_for(self, host: Host, *, portable: bool) -> Launch:
        """Return the command lines that start this program. If `portable`, they name no path of this machine."""
        if self.remove:
            return Launch(HookProgram(command=""), agent_command="", server={})  # Removing needs no command lines.
        if not portable:
            return local_launch(host)
        checkout = find_checkout(str(self.root))
        tree_root = Path(checkout.root) if checkout else None
        return shared_launch(host, self.root, tree_root=tree_root, vendored=self.vendored_path if self.vendor else None)

    def _other_repositories(self, host: Host) -> list[str]:
        """Return the Git folders of the other repositories that use a host's user-level hooks.

        A Git folder that no longer exists still counts, because its repository may have been moved and not deleted.
        """
        others = [folder for folder in self.receipts.repositories(host) if folder != self.git_folder]
        return [folder for folder in others if has_marker(folder, host) or not os.path.isdir(folder)]

    def _git_exclusions(self) -> list[LinesPart]:
        """Return our block of .git/info/exclude, which keeps the files that name this machine's paths out of Git.

        An empty list leaves that file untouched. With `remove`, the whole block is taken out, whatever lines it has.
        """
        if not self.git_folder:
            return []
        exclude_file = Path(self.git_folder, "info", "exclude")
        old_patterns = _patterns_in_our_block(exclude_file)
        new_patterns: list[str] = []
        for host in hosts.all_hosts():
            wiring = host.wiring()
            host_patterns = [*wiring.local_files, *wiring.local_mcp_files]
            already_excluded = [pattern for pattern in host_patterns if pattern in old_patterns]
            if host in self.chosen_hosts:
                new_patterns += self._patterns_to_exclude(host, already_excluded)
                continue
            if self.remove and already_excluded and wired_hooks(self.location, host):
                return []  # This host stays wired and needs its patterns, so the block must not be removed.
            new_patterns += already_excluded
        if not new_patterns and not old_patterns:
            return []
        return [LinesPart(exclude_file, sorted(set(new_patterns)))]

    def _patterns_to_exclude(self, host: Host, already_excluded: list[str]) -> list[str]:
        """Return the patterns of a chosen host's files that Git should ignore."""
        wiring = host.wiring()
        if not self.mcp:  # An earlier run with --mcp may have excluded the MCP server's file, which stays so.
            return [*wiring.local_files, *already_excluded]
        if self.shared and not self.remove:  # The MCP server's file is now to be committed.
            return list(wiring.local_files)
        return [*wiring.local_files, *wiring.local_mcp_files]

    def _edit_for(self, part: WiringPart) -> Edit:
        """Return the edit for a part. Refuse to add lines to a file that has the same entry outside our block."""
        if isinstance(part, JsonPart):
            return json_edit(part.path, strip=part.strip, add=part.add)
        if isinstance(part, FilePart):
            return file_edit(part.path, part.text)
        if part.clashes_with and not self.remove:
            text = text_of_file(part.path)
            if part.clashes_with in text and _BEGIN not in text:
                problem = f"{part.path} already has {part.clashes_with}, so nothing was changed"
                raise Refused(problem, "remove it, or leave out --mcp")
        return block_edit(part.path, _BEGIN, "\n".join(part.lines), _END)


def _patterns_in_our_block(exclude_file: Path) -> list[str]:
    _, _, after_begin = text_of_file(exclude_file).partition(_BEGIN)
    block, _, _ = after_begin.partition(_END)
    return block.split()


def _git_tracks_any(root: Path, patterns: Sequence[str]) -> bool:
    """Whether Git tracks any of the files under `root` that these ignore patterns name, such as `**/.mcp.json`."""
    for pattern in patterns:
        path = root / pattern.removeprefix("**/")
        if committed_content(path.resolve()) is not None:
            return True
    return False
