"""The paths at which other coding tools keep their notes and rules in a project."""

# `.clinerules` is in both lists, because it may be a file or a folder.
NOTES_FILES = (".cursorrules", ".windsurfrules", ".clinerules", "GEMINI.md", ".github/copilot-instructions.md")
NOTES_FOLDERS = (
    ".claude/memory",
    ".clinerules",
    ".cursor/rules",
    ".github/instructions",
    ".windsurf/rules",
    "memory-bank",
)
