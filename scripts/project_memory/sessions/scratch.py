"""The hooks' notes: small files beside the memory, so that a prompt or a tool call never writes the database.

Every tool call loads this module. `model.times` is slow to load, so only the functions that use it import it.
"""

from __future__ import annotations

import json
import os
from binascii import crc32

from project_memory.files import files_in, read_bytes, remove_file, write_private
from project_memory.model.durations import DAY, SECOND
from project_memory.model.text import clip
from project_memory.store.location import Location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

FILE_LIFETIME = 7 * DAY  # How long a file that nothing touches is kept.
_FAILURES_FILE = "failures.jsonl"
_FAILURES_KEPT = 20
_BRIEF_LOST = "brief-lost"  # Noted among a context's shown ids when a compaction has dropped the brief.
RECENT_PROMPTS_SUFFIX = "recent"  # Ends the name of the file in which `fingerprints` notes a session's last prompts.
_LONGEST_CAUSE = 300
_CLAIM_LIFETIME = 10 * SECOND
_SESSION_IN_NAME = 60  # How many characters of a session's id a file's name may show.


class Scratch:
    """Reads and writes the files in one memory's `scratch/` folder."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.folder = os.path.join(location.folder, "scratch")

    def name(self, session: str, suffix: str) -> str:
        """The name of one of a session's files, as in `4f2a-0c1d9e77.shown`.

        A host may put any text in a session's id. So only the id's safe characters are used, followed by its checksum.
        """
        safe_part = "".join(filter(_is_safe_in_a_name, session[:_SESSION_IN_NAME]))
        return f"{safe_part}-{checksum(session)}.{suffix}"

    def read(self, name: str) -> bytes:
        return read_bytes(os.path.join(self.folder, name))

    def write(self, name: str, content: bytes, *, append: bool = False) -> None:
        if not os.path.isdir(self.folder):
            self.location.make_folder("scratch")
        write_private(os.path.join(self.folder, name), content, append=append)

    def remove(self, name: str) -> None:
        remove_file(os.path.join(self.folder, name))

    def names(self, suffix: str) -> list[str]:
        """The names of the files that end with `suffix`, sorted."""
        try:
            return sorted(name for name in os.listdir(self.folder) if name.endswith(suffix))
        except OSError:  # No hook has made the folder yet.
            return []

    def newest(self, suffix: str, limit: int) -> list[str]:
        """The names with this suffix that were written last, newest first."""
        return sorted(self.names(suffix), key=lambda name: _age(os.path.join(self.folder, name)))[:limit]

    def lines(self, name: str) -> list[Json]:
        """The JSON lines of a file, without any that a killed hook left half written."""
        parsed = []
        for line in self.read(name).splitlines():
            try:
                parsed.append(json.loads(line))
            except (ValueError, RecursionError):
                continue
        return parsed

    def claim(self, session: str, occasion: str, *, since_prompt: bool = False) -> bool:
        """Claim the right to answer one event, and return whether this process got it.

        Hooks that are installed twice both run for the same event, and only the first should answer. `occasion` is any
        text that identifies the event. With `since_prompt`, the same text after a new prompt counts as a new event.
        """
        if since_prompt:
            recent_prompts = self.read(self.name(session, RECENT_PROMPTS_SUFFIX))
            occasion += str(recent_prompts)  # This file changes with each prompt, so the claim gets a new name.
        path = os.path.join(self.location.make_folder("scratch"), f"{checksum(session + occasion)}.claim")
        try:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        except FileExistsError:
            if _age(path) <= _CLAIM_LIFETIME:
                return False
            os.utime(path)  # That claim was for an earlier event that looked the same. Renew it for this one.
        return True

    def sweep(self) -> None:
        """Remove expired claims, and any other file that is untouched for a week, except the list of failures."""
        for path in files_in(self.folder):
            lifetime = _CLAIM_LIFETIME if path.endswith(".claim") else FILE_LIFETIME
            if _age(path) > lifetime and not path.endswith(_FAILURES_FILE):
                remove_file(path)

    def note_failure(self, job: str, cause: str) -> None:
        """Note that a job has failed. The file has one line for each job, which each further failure updates."""
        from project_memory.model import times

        failures = {failure["job"]: failure for failure in self.failures()}
        earlier = failures.get(job, {"since": times.now(), "count": 0})
        failures[job] = {
            "since": earlier["since"],
            "count": earlier["count"] + 1,
            "job": job,
            "cause": clip(cause, _LONGEST_CAUSE),
            "at": times.now(),
        }
        self._write_failures(list(failures.values()))

    def note_recovery(self, job: str) -> None:
        """Forget the failure of a job that works again, but only after a day, so that a brief can still show it."""
        from project_memory.model import times

        failures = self.failures()
        remaining = [failure for failure in failures if failure["job"] != job or times.age(failure["at"]) < DAY]
        if len(remaining) < len(failures):
            self._write_failures(remaining)

    def failures(self) -> list[Json]:
        return [line for line in self.lines(_FAILURES_FILE) if _is_failure(line)]

    def clear_failures(self) -> None:
        self.remove(_FAILURES_FILE)

    def _write_failures(self, failures: list[Json]) -> None:
        lines = [json.dumps(failure) + "\n" for failure in failures[-_FAILURES_KEPT:]]
        self.write(_FAILURES_FILE, "".join(lines).encode())


class AgentContext:
    """Which records the hooks have shown to one agent since its session started or was last compacted.

    A subagent has a context of its own. If `session` is empty, nothing is read or written.
    """

    def __init__(self, scratch: Scratch, session: str, subagent: str = "") -> None:
        self.scratch = scratch
        self.session = session
        self.file = scratch.name(session + subagent, "shown")

    def note_brief_lost(self) -> None:
        """Note that a compaction has dropped the brief. Giving the next brief clears the note."""
        self.add([_BRIEF_LOST], afresh=True)

    def has_lost_brief(self) -> bool:
        return _BRIEF_LOST in self.shown_ids()

    def shown_ids(self) -> set[str]:
        """The `shown_id` of each record that has been shown."""
        if not self.session:
            return set()
        return set(self.scratch.read(self.file).decode(errors="replace").split())

    def add(self, shown_ids: list[str], *, afresh: bool = False) -> None:
        """Note what was just shown. With `afresh`, forget what was shown before."""
        if self.session and (shown_ids or afresh):
            self.scratch.write(self.file, "".join(f"{id}\n" for id in shown_ids).encode(), append=not afresh)


def _is_safe_in_a_name(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character == "-")


def _is_failure(line: Json) -> bool:
    """Whether a line of the failures file has every field, each of the right type."""
    from project_memory.model import times

    if not isinstance(line, dict):
        return False
    has_texts = all(isinstance(line.get(name), str) for name in ("job", "cause"))
    has_times = all(times.is_instant(line.get(name)) for name in ("since", "at"))
    return has_texts and has_times and type(line.get("count")) is int


def shown_id(id: int, *, is_personal: bool = False) -> str:
    """A record's id as an `AgentContext` notes it. A prefix tells the personal memory's ids from the project's."""
    return f"personal{id}" if is_personal else str(id)


def checksum(text: str) -> str:
    return f"{crc32(text.encode('utf-8', 'replace')):08x}"


def _age(path: str) -> int:
    """Microseconds since the file was last written, or 0 if it is gone."""
    from project_memory.model import times

    try:
        written_at = os.stat(path).st_mtime_ns // 1000  # From nanoseconds to microseconds.
        return times.age(written_at)
    except OSError:
        return 0
