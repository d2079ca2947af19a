"""What a host provides to put one question to its model, with no tools, no hooks and no transcript."""

from __future__ import annotations

from abc import ABC, abstractmethod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


class Headless(ABC):
    """How to run a host from the command line for one answer, and how to read that answer."""

    @abstractmethod
    def command(self, *, model: str, system_prompt: str, schema: JsonObject, folder: str) -> list[str]:
        """Return a command line that reads a question from standard input, and answers in JSON that fits `schema`.

        An empty `model` means the default one. `folder` is a temporary folder, for any file that the command needs.
        """

    def answer(self, output: str) -> str:
        """Extract the model's JSON answer from what the command printed."""
        return output
