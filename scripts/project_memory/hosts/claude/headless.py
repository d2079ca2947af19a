"""Puts one question to a model through `claude -p`."""

from __future__ import annotations

import json

from project_memory.hosts.headless import Headless
from project_memory.model.errors import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_DEFAULT_MODEL = "haiku"


class ClaudeHeadless(Headless):
    def command(self, *, model: str, system_prompt: str, schema: JsonObject, folder: str) -> list[str]:
        """Return a command line that runs the model with no tools, hooks or saved session.

        --safe-mode is the only way to turn hooks off and still use a subscription's login.
        """
        return [
            "claude", "-p", "--safe-mode", "--model", model or _DEFAULT_MODEL, "--tools", "", "--strict-mcp-config",
            "--disable-slash-commands", "--no-session-persistence", "--system-prompt", system_prompt,
            "--output-format", "json", "--json-schema", json.dumps(schema),
        ]  # fmt: skip

    def answer(self, output: str) -> str:
        try:
            return json.dumps(json.loads(output)["structured_output"])
        except (ValueError, LookupError, TypeError):
            raise Failure("claude gave no structured answer") from None
