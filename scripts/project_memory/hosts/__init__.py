"""The agent hosts: the programs, such as Claude Code, in which an agent works.

Each host is a package here that defines `HOST`, an instance of `interface.Host`. To add one, write that package and put
its name in `NAMES`. The rest of the program calls this module, and sees only the host-neutral classes of `events.py`
and `transcript.py`.

Hooks load this module on every call. To keep them quick, hosts and transcript readers are imported only when needed.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from project_memory.hosts.interface import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.hosts.events import Payload
    from project_memory.hosts.transcript import Transcript

# The order matters. A host may imitate the payloads and environment variables of those before it, so the search for the
# host that is at work starts from the end.
NAMES = ("claude", "codex", "gemini", "copilot", "opencode", "cursor")
ALWAYS_WIRED = ("claude", "codex")  # `setup` wires the others only where it finds them.
REFLECTORS = ("claude", "codex")  # The hosts whose model can be asked to word lessons. See `Host.headless`.
# For each host, a field that all its payloads have. A payload without that field rules the host out, which saves
# importing the host's package.
_TELLTALE_FIELDS = {
    "gemini": "timestamp",
    "copilot": "timestamp",
    "opencode": "opencode_pid",
    "cursor": "conversation_id",
}
_HOST_WITH_A_DATABASE = "opencode"  # It keeps its transcripts in one SQLite file, where the others have a file each.
_DEFAULT_HOOK_FORMAT = "claude"  # The manual's examples use it, and so does a payload that is written by hand.


def by_name(name: str) -> Host:
    """Import the host with this name, and return it. `__import__` spares every hook the import of `importlib`."""
    host: Host = __import__(f"project_memory.hosts.{name}", fromlist=["HOST"]).HOST
    return host


def all_hosts() -> list[Host]:
    return [by_name(name) for name in NAMES]


def on_this_machine() -> list[Host]:
    """The hosts that `setup` wires by default: ALWAYS_WIRED, and any other whose user-level folder exists."""
    return [host for host in all_hosts() if host.name in ALWAYS_WIRED or os.path.isdir(host.home())]


def _hosts_in_environment() -> Iterator[Host]:
    """Yield each host whose name starts some environment variable, as in CODEX_HOME. The last in NAMES comes first."""
    # With a newline before each variable's name, one substring search finds a prefix of any of them.
    variable_names = "\n" + "\n".join(os.environ)
    return (by_name(name) for name in reversed(NAMES) if f"\n{name.upper()}" in variable_names)


def sender_of(payload: Payload) -> Host:
    """The host that sent a hook this payload, or the default host if none recognises it."""
    for name in reversed(NAMES):
        if name in _TELLTALE_FIELDS and _TELLTALE_FIELDS[name] not in payload.fields:
            continue
        host = by_name(name)
        if host.is_sender_of(payload):
            return host
    return by_name(_DEFAULT_HOOK_FORMAT)


def current_agent() -> str | None:
    """The key of the agent whose shell runs this process, or None if no host says that there is one."""
    for host in _hosts_in_environment():
        if host.is_running_agent():
            return host.agent
    return None


def is_agents_shell() -> bool:
    """Whether an agent started this process from its shell, as opposed to the host starting it as a hook.

    A host shows that its agent is at work by setting an environment variable, but some hosts set it for hooks too.
    Those hosts name the project's folder only to hooks, so a process that has a `current_project` is a hook.
    """
    # MEMORY_AGENT names the agent at work, such as "agent:helper", even where no known host runs it.
    is_agent_at_work = current_agent() is not None or bool(os.environ.get("MEMORY_AGENT", "").strip())
    return is_agent_at_work and current_project() is None


def is_hosts_own_transcript(path: str) -> bool:
    """Whether the file is where a host keeps its transcripts, and so is not something that an agent has composed."""
    real_path = os.path.realpath(path)
    folders = (os.path.realpath(host.transcripts_folder()) for host in all_hosts())
    # Joining "" adds a final separator, so that /a/bc does not count as inside /a/b.
    return any(real_path.startswith(os.path.join(folder, "")) for folder in folders)


def current_session() -> str | None:
    """The id of the session in which this process runs."""
    for host in _hosts_in_environment():
        if session := host.session():
            return session
        if host.is_running_agent():
            # This host runs the agent but names no session. Another host's session id could only have been inherited
            # from the shell in which this host was started.
            break
    return None


def current_project() -> str | None:
    """The project's folder, if a host has named it to this process."""
    for host in _hosts_in_environment():
        folder = os.environ.get(host.project_variable, "")
        if os.path.isdir(folder):
            return folder
    return None


def open_transcript(path: str, position: int = 0) -> Transcript:
    """Open any host's transcript, to read on from `position`. If no host wrote the file, its `agent` is empty."""
    from project_memory.hosts.jsonl import UnknownTranscript
    from project_memory.hosts.paths import database_session_of

    host_names = (_HOST_WITH_A_DATABASE,) if database_session_of(path) else NAMES
    for name in host_names:
        transcript = by_name(name).transcripts().open(path, position)
        if transcript:
            return transcript
    return UnknownTranscript(path, position)


def transcript_size(path: str) -> int:
    """The position at a transcript's end, or 0 if there is no such transcript."""
    if os.path.isfile(path):
        return os.path.getsize(path)
    if not path:
        return 0
    from project_memory.hosts.paths import database_session_of

    if database_session_of(path):  # The path has the form DATABASE#SESSION.
        return by_name(_HOST_WITH_A_DATABASE).transcripts().size(path)
    return 0


def transcript_of(session: str | None) -> str | None:
    """The path of a session's transcript, whichever host has it."""
    if not session or os.sep in session:  # The id becomes part of a file's name, so it must not be a path.
        return None
    for host in all_hosts():
        if path := host.transcripts().of_session(session):
            return path
    return None


def possible_transcripts(roots: list[str]) -> list[str]:
    """The paths of all transcripts of sessions in these folders, and maybe of others: check each one's `cwd`."""
    return [path for host in all_hosts() for path in host.transcripts().possibly_in(roots)]


def with_subagents(path: str) -> list[str]:
    """A transcript's path, followed by the paths of the transcripts of the subagents that its session started."""
    paths = [path]
    for host in all_hosts():
        paths += host.transcripts().of_subagents(path)
    return paths


def project_skill_folders() -> list[str]:
    """The folders for generated skills, relative to a project's root. Every host looks in at least one of them."""
    return [by_name(name).project_skills for name in ALWAYS_WIRED]


def searched_skill_folders() -> list[str]:
    """Every folder in which some host looks for skills, relative to a project's root or to the home folder."""
    folders = project_skill_folders()
    for host in all_hosts():
        folders += [os.path.join(host.folder, "skills"), os.path.join(host.user_folder, "skills")]
    return list(dict.fromkeys(folders))


def is_instruction_file(name: str) -> bool:
    """Whether some host reads a file of this name as instructions, in any letter case."""
    return any(name.lower() == file_name.lower() for host in all_hosts() for file_name in host.instruction_files)


def rule_folders() -> list[str]:
    """The folders, such as `.claude/rules`, in which some host reads every Markdown file as instructions."""
    return [folder for host in all_hosts() for folder in host.rule_folders]


def instruction_folders() -> list[str]:
    """The top folder of each rule folder, such as `.claude`. The instructions in `web/.claude` apply to `web`."""
    return [folder.partition("/")[0] for folder in rule_folders()]


def auto_memory_folders(main_checkout: str) -> list[str]:
    """Where hosts keep their own notes on a project. The folders may not exist."""
    folders = (host.auto_memory_folder(main_checkout) for host in all_hosts())
    return [folder for folder in folders if folder]


def sandbox_hint() -> str:
    """How to let an agent write to another folder, for each host that has a sandbox."""
    return "; ".join(f"in {host.title}: {host.sandbox_option}" for host in all_hosts() if host.sandbox_option)


def wiring_folders() -> list[str]:
    """The names of the folders that `setup` may have to make for the hosts' files."""
    # Copilot's hooks go in .github/hooks, and OpenCode's plugin goes in a folder called plugins.
    return [*(host.folder for host in all_hosts()), ".github", "hooks", "plugins"]


def has_wired_marker(git_folder: str, sender: str) -> bool:
    """Whether this repository has the marker that lets the user-level hooks of the host `sender` act in it.

    Codex's marker is also used in two other cases:
    - `sender` is "", because no host recognised the payload. That happens with some of Codex's payloads.
    - `sender` is Claude Code, which has no marker of its own. Its hooks ask for one only if someone wired them by hand.
    """
    # `_TELLTALE_FIELDS` serves here only as the list of all the hosts but Claude Code and Codex.
    marker_owner = sender if sender in _TELLTALE_FIELDS else "codex"
    return os.path.exists(wired_marker_path(git_folder, marker_owner))


def wired_marker_path(git_folder: str, name: str) -> str:
    """The path of the marker file that lets the user-level hooks of the host `name` act in one repository."""
    return os.path.join(git_folder, "project-memory", f"{name}-wired")
