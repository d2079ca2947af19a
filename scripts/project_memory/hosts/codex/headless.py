"""Puts one question to a model through `codex exec`."""

from __future__ import annotations

import json
import os

from project_memory.hosts.headless import Headless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


class CodexHeadless(Headless):
    def command(self, *, model: str, system_prompt: str, schema: JsonObject, folder: str) -> list[str]:
        """Write the schema to a file in `folder`, and return the command. `system_prompt` is not used."""
        schema_path = os.path.join(folder, "schema.json")
        with open(schema_path, "w", encoding="utf-8") as file:
            json.dump(schema, file)
        # The model gets no hooks, shell, AGENTS.md (project_doc_max_bytes=0) or web search, and no session is saved.
        command = [
            "codex", "exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", "--disable", "hooks",
            "--disable", "shell_tool", "-c", "project_doc_max_bytes=0", "-c", 'web_search="disabled"',
        ]  # fmt: skip
        if model:
            command += ["-m", model]
        return [*command, "--output-schema", schema_path, "-"]  # With "-", Codex reads the question from stdin.
