"""Tells which skills a prompt or a tool call uses, and which files a call edits."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

SHELLS = ("Bash", "PowerShell")
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def skills_typed(prompt: str) -> list[str]:
    """`/name` counts at the start of a prompt, and `$name` anywhere."""
    typed = prompt[:20_000].split()
    names = [word[1:].rstrip(".,;:!?)") for n, word in enumerate(typed) if word[0] == "$" or (word[0], n) == ("/", 0)]
    return [name for given in names[:20] if given for name in _spellings(given)]


def skills_called(tool: str, given: JsonObject) -> list[str]:
    if tool == "Skill":
        return _spellings(str(given.get("skill") or "").lstrip("/"))
    text = str(given.get("command" if tool in SHELLS else "file_path") or "")
    if tool not in (*SHELLS, "Read") or "SKILL.md" not in text:
        return []
    return [before.rpartition("/")[2].rpartition(" ")[2] for before in text.replace("\\", "/").split("/SKILL.md")[:-1]]


def files_edited(tool: str, given: JsonObject) -> list[str]:
    if tool in EDITORS:
        return [path for name in ("file_path", "notebook_path") if isinstance(path := given.get(name), str)]
    lines = str(given.get("command") or "").splitlines() if tool == "apply_patch" else []
    return [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCH_HEADS)]


def _spellings(name: str) -> list[str]:
    """A plugin's skill is `plugin:name`."""
    return list(dict.fromkeys([name, name.rpartition(":")[2]]))
