"""Reads the forms of tool call that several hosts have in common."""

from __future__ import annotations

from project_memory.hosts.events import FILE_EDIT, ToolCall, shell_command, text_field
from project_memory.model.text import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def command_in_folder(arguments: JsonObject, *, folder_key: str) -> ToolCall:
    """Translate a call of a shell tool that takes its working folder in `arguments[folder_key]`.

    The command becomes `cd FOLDER && COMMAND`, because guards follow a `cd` to see which files a command touches.
    """
    command = text_field(arguments, "command")
    folder = text_field(arguments, folder_key)
    if command and folder not in ("", "."):
        command = f"cd {shell_word(folder)} && {command}"
    return shell_command(command)


def file_edit(path: str, arguments: JsonObject, *, old_key: str, new_key: str) -> ToolCall:
    """Translate a call that replaces the text `arguments[old_key]` with `arguments[new_key]` in a file.

    A call that writes a whole file has neither argument, so only its path is kept.
    """
    edit = ToolCall(FILE_EDIT, paths=[path] if path else [])
    if old_key in arguments and new_key in arguments:
        edit.old_text = text_field(arguments, old_key)
        edit.new_text = text_field(arguments, new_key)
    return edit


def patch(text: str) -> ToolCall:
    """Translate a call of `apply_patch`. The patch names each file in a header such as `*** Update File: PATH`."""
    headers = [line for line in text.splitlines() if line.startswith(_PATCH_HEADERS)]
    return ToolCall(FILE_EDIT, paths=[header.partition(": ")[2].strip() for header in headers])
