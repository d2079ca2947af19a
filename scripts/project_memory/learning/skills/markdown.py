"""The text of a SKILL.md: how it is written, and how a hand edit of it is read."""

from __future__ import annotations

import json
import re
from collections import namedtuple

from project_memory.model.text import one_line

_LONGEST_DESCRIPTION = 1024
# Matches a whole file: the front matter between two lines of `---`, and then the body.
_FRONT_MATTER = r"(?s)---\n(?P<front>.*?)\n---(?:\n|$)(?P<body>.*)"
_EMPTY_BODY = "(empty)"  # Stands in for a missing body, since a body is stored as a fact, and a fact needs a value.
_BETWEEN_FIELDS = r"\n(?=\S)"  # An indented line continues the field above it.

# `header` is the front matter other than the name and the description.
SkillFile = namedtuple("SkillFile", ["description", "header", "body"])


def render_skill_file(name: str, content: SkillFile) -> str:
    description = json.dumps(one_line(content.description)[:_LONGEST_DESCRIPTION], ensure_ascii=False)
    front_matter = [f"name: {name}", f"description: {description}"]
    if header := content.header.strip("\n"):
        front_matter.append(header)
    return "\n".join(["---", *front_matter, "---", "", content.body.strip(), ""])


def parse_skill_file(text: str) -> SkillFile:
    match = re.match(_FRONT_MATTER, text)
    if not match:
        return SkillFile(description="", header="", body=text.strip())
    fields = {}  # Each field's whole text, such as "name: deploy", by its name.
    for field in re.split(_BETWEEN_FIELDS, match["front"]):
        field_name, _, _ = field.partition(":")
        fields[field_name] = field
    fields.pop("name", None)
    description = _value_of(fields.pop("description", ""))
    return SkillFile(description, header="\n".join(fields.values()), body=match["body"].strip() or _EMPTY_BODY)


def _value_of(field: str) -> str:
    """Return a YAML field's value on one line, without its quotes or a leading marker such as `>` or `|-`."""
    _, _, value = field.partition(":")
    value = " ".join(value.split()).lstrip(">|- ")
    try:
        return str(json.loads(value))  # `render_skill_file` writes the description as a JSON string.
    except ValueError:
        return value.strip("'\"")


def code(command: str) -> str:
    """A command as Markdown code, on one line."""
    command = command.replace("\\\n", "")  # In a shell, a backslash at the end of a line continues the line.
    command = command.replace("\n", " ")
    return f"`` {command} ``" if "`" in command else f"`{command}`"
