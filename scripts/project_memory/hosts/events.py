"""`Event` and `ToolCall`, which describe what happens in any host. Each host translates its payloads into them."""

from __future__ import annotations

import os
from collections.abc import Sequence

from project_memory.model.text import valid_unicode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

# The kinds of event.
SESSION_START = "session start"
SUBAGENT_START = "subagent start"
PROMPT = "prompt"
BEFORE_TOOL = "before tool"  # The call has not run yet, and can still be denied.
AFTER_TOOL = "after tool"
TURN_END = "turn end"
COMPACTION = "compaction"
SESSION_END = "session end"
OTHER_EVENT = "other event"

# The kinds of tool call.
SHELL_COMMAND = "shell command"
FILE_READ = "file read"
FILE_EDIT = "file edit"
SKILL_USE = "skill use"
OTHER_TOOL = "other tool"

_SKILL_FILE = "/SKILL.md"


class Payload:
    """The JSON object that a host gives a hook."""

    def __init__(self, fields: JsonObject) -> None:
        self.fields = fields

    def text(self, name: str) -> str:
        """The field with this name, or "" if it is missing or is not text."""
        return text_field(self.fields, name)

    def object(self, name: str) -> JsonObject:
        """The field with this name, or {} if it is missing or is not a JSON object."""
        value = self.fields.get(name)
        return value if isinstance(value, dict) else {}


class ToolCall:
    """One use of a tool by the agent.

    `skills` names the skills that the call loads. A SKILL_USE loads a skill, and so does any command or read that opens
    a SKILL.md.
    """

    def __init__(
        self,
        kind: str,
        *,
        command: str = "",
        paths: Sequence[str] = (),
        skills: Sequence[str] = (),
        old_text: str | None = None,
        new_text: str | None = None,
    ) -> None:
        self.kind = kind
        self.command = command
        self.paths = list(paths)  # The files read or edited, maybe relative to the session's folder.
        self.skills = list(skills)
        # For an edit, the text before and after. They are None if the host does not give them.
        self.old_text = old_text
        self.new_text = new_text
        self.leaves_sandbox = False  # Whether the agent asked to run it outside the host's sandbox.


class Event:
    """One call of a hook, in host-neutral terms. A field stays empty if the host's payload does not give it."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.host = ""  # The name of the host, if the payload shows which it is.
        self.native_name = ""  # The host's own name for the event, such as "PreToolUse".
        self.folder = ""  # The session's working folder.
        self.session = ""  # The session's id.
        self.subagent = ""  # The subagent's id, if the event happened in one.
        self.transcript = ""  # The path of the session's transcript.

        self.start_cause = ""  # Why the session started, such as "startup", "resume" or "compact".
        self.start_id = ""  # Identifies one start of the session, so that two hooks for it give only one brief.
        # After a COMPACTION, a SESSION_START usually brings the brief back. This flag says that none will follow.
        self.needs_brief_again = False
        self.is_resumed = False  # Whether the session goes on with the context that it had.

        self.turn_id = ""
        self.prompt = ""  # What the person typed.
        self.is_machine_prompt = False  # Whether the host or another agent wrote the prompt.

        self.call_id = ""
        self.call: ToolCall | None = None
        self.has_failed = False  # Whether the tool call failed.
        self.output = ""  # What a shell command printed.

    @property
    def cwd(self) -> str:
        """The session's folder, or this process's if the host named none that exists."""
        return self.folder if os.path.isdir(self.folder) else os.getcwd()


def text_field(fields: JsonObject, name: str) -> str:
    """The field with this name as valid Unicode, or "" if it is missing or is not text."""
    value: Json = fields.get(name)
    return valid_unicode(value) if isinstance(value, str) else ""


def shell_command(command: str) -> ToolCall:
    return ToolCall(SHELL_COMMAND, command=command, skills=_skills_opened(command))


def file_read(path: str) -> ToolCall:
    return ToolCall(FILE_READ, paths=[path], skills=_skills_opened(path))


def skill_use(name: str) -> ToolCall:
    """A call that loads the skill `name`, which may be written `/name`."""
    return ToolCall(SKILL_USE, skills=skill_spellings(name.lstrip("/")))


def skill_spellings(name: str) -> list[str]:
    """The names that a skill goes by. A plugin's skill `plugin:name` also goes by `name`."""
    bare_name = name.rpartition(":")[2]
    return [name] if bare_name == name else [name, bare_name]


def _skills_opened(text: str) -> list[str]:
    """The NAME of each `NAME/SKILL.md` in a path or a command. `cat skills/deploy/SKILL.md` gives ["deploy"]."""
    *texts_before_skill_files, _rest = text.replace("\\", "/").split(_SKILL_FILE)
    names = []
    for text_before in texts_before_skill_files:
        # The name starts after the last slash or space.
        after_last_slash = text_before.rpartition("/")[2]
        names.append(after_last_slash.rpartition(" ")[2])
    return names
