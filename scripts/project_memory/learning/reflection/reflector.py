"""Has a separate model reflect on a session, in place of the working agent. This is called hands-off reflection.

The model is called once, with no tools. The module `gate` checks its answer and stores it.
"""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import sys
from tempfile import TemporaryDirectory

from project_memory import hosts
from project_memory.learning.capture import bookmarks
from project_memory.learning.counters import LEARNING
from project_memory.learning.reflection import gate, packets, proposals, showing
from project_memory.learning.reflection.gate import Verdict
from project_memory.model.errors import Failure
from project_memory.model.text import clip
from project_memory.sessions.switch import OFF_SWITCH
from project_memory.store.memory import Memory

_SYSTEM_PROMPT = (
    "You pick out what is worth remembering from a coding session. You answer only with the JSON that is asked for."
)
_REFLECTING = "MEMORY_REFLECTING"  # Set for the model's process, so that it starts no reflection of its own.
# A session gets only one reflection. This area of local state has the packet's id for each session that has had it.
_REFLECTED_SESSIONS = "reflected during"
_LONGEST_ERROR = 2000


def is_hands_off(memory: Memory) -> bool:
    """Whether a separate model does the reflecting, and this process was not itself started by that model."""
    return memory.settings.text("reflector") not in ("agent", "") and not os.environ.get(_REFLECTING)


def reflect(memory: Memory, during: str | None = None) -> Verdict | None:
    """Have the model reflect on the newest transcript that has something worth a look.

    Return None if no separate model is set, if no transcript waits, or if today's calls are used up.

    If a session's hook started this reflection, `during` is the path of that session's transcript. A session may start
    only one reflection, however long it runs. Later calls for it return None.
    """
    if not is_hands_off(memory):
        return None
    memory.release()  # End any earlier read, so that what follows sees the newest state.
    # A transcript's bookmark notes how far it has been read. Only its key is needed here, to stand for the session.
    session_key = bookmarks.Bookmark(os.path.realpath(during)).key if during else None
    with bookmarks.exclusive(memory.location, "reflection", wait=0):
        if session_key and memory.state.get(_REFLECTED_SESSIONS, session_key):
            return None
        packet = packets.next_waiting(memory, during)
        if not packet or not _spend_a_call(memory):
            return None
        prompt = showing.as_text(showing.as_json(memory, packet))
        memory.release()  # End the read, which would block writers for as long as the model takes.
        _packet_id, proposed = proposals.read_answer(_ask(memory, prompt))
        verdict = gate.commit(memory, packet, proposed, all_or_nothing=False)
        if session_key:
            with memory.transaction():
                memory.state.put(_REFLECTED_SESSIONS, session_key, packet.id)
        return verdict


def _spend_a_call(memory: Memory) -> bool:
    """Count a call against today's limit, even if it then fails. Returns False if none is left."""
    with memory.transaction():
        today = memory.zone.day(memory.now())
        day_and_count = memory.state.get(LEARNING, "calls") or ""  # Such as "2026-03-31 4".
        day, _, count = day_and_count.partition(" ")
        spent = int(count) if day == today else 0
        if spent >= memory.settings.number("reflector.daily"):
            return False
        memory.state.put(LEARNING, "calls", f"{today} {spent + 1}")
    return True


def _ask(memory: Memory, prompt: str) -> str:
    """Return the model's answer. The `reflector` setting is a host's name, or a command line that reads the prompt."""
    reflector = memory.settings.text("reflector")
    model = memory.settings.text("reflector.model")
    timeout = memory.settings.number("reflector.timeout")
    # `headless` knows how to run a host for a single answer, with no person present.
    headless = hosts.by_name(reflector).headless() if reflector in hosts.NAMES else None
    # A host runs in an empty folder, away from the project's instructions, hooks and files. A command line from the
    # setting runs in the project, if there is one.
    with TemporaryDirectory() as folder:
        if headless:
            schema = proposals.schema()
            command = headless.command(model=model, system_prompt=_SYSTEM_PROMPT, schema=schema, folder=folder)
            return headless.answer(_run(command, prompt, folder, timeout))
        return _run(_split_command_line(reflector), prompt, memory.location.project or folder, timeout)


def _split_command_line(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if os.name == "nt":  # On Windows, backslashes and apostrophes are ordinary characters of a path.
        lexer.escape = ""
        lexer.quotes = '"'
    return list(lexer)


def _run(command: list[str], prompt: str, folder: str, timeout: int) -> str:
    """Run a command with the prompt on its standard input, and return its output."""
    program, *arguments = command
    with subprocess.Popen(
        [shutil.which(program) or program, *arguments],
        cwd=folder,
        env={**os.environ, OFF_SWITCH: "1", _REFLECTING: "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,  # So that a timeout can kill its children too.
    ) as process:
        try:
            output, errors = process.communicate(prompt, timeout)
        except subprocess.TimeoutExpired:
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
            raise Failure(f"the reflector gave no answer in {timeout} s", "raise reflector.timeout") from None
    if process.returncode:
        lines = (errors.strip() or output.strip()).splitlines()
        cause = clip(lines[-1], _LONGEST_ERROR) if lines else ""
        raise Failure(f"the reflector exited with {process.returncode}: {cause}", "check that it is logged in")
    return output
