"""Takes apart the texts that Gemini CLI builds around a prompt and around a command's output."""

from __future__ import annotations

_HOOK_CONTEXT_END = "</hook_context>"
_BEFORE_FILES = "\n--- Content from referenced files ---"
_BEFORE_OUTPUT = "Output: "
_EXIT_CODE = "Exit Code: "
# After a command's output, Gemini may add status lines that start with these texts, in this order.
_STATUS_LINES = (_EXIT_CODE, "Signal: ", "Background PIDs: ", "Process Group PGID: ")


def without_additions(prompt: str) -> str:
    """A prompt without the text that Gemini has added to it.

    A headless run puts the hooks' output first, in <hook_context> tags. A mention of @FILE appends that file's content.
    """
    if prompt.startswith("<hook_context>"):
        # The first closing tag is the real one, since Gemini escapes every < in a hook's output.
        _hook_context, _, prompt = prompt.partition(_HOOK_CONTEXT_END)
    return prompt.partition(_BEFORE_FILES)[0]


def read_command_output(text: str) -> tuple[str, int | None]:
    """Split a shell tool's result into what the command printed and its exit code.

    The result is "Output: ", the printed text, and status lines such as "Exit Code: 1". The exit code is None if the
    command was stopped, or is still running.
    """
    if text.startswith("<untrusted_context>\n"):
        text = text.removeprefix("<untrusted_context>\n").rpartition("\n</untrusted_context>")[0]
    if not text.startswith(_BEFORE_OUTPUT):
        return text, None
    lines = text.removeprefix(_BEFORE_OUTPUT).split("\n")
    exit_code: int | None = 0  # Gemini writes no status line for an exit code of 0.
    # Take the status lines off the end. The first line followed "Output: ", so it is never one of them.
    while len(lines) > 1 and lines[-1].startswith(_STATUS_LINES):
        line = lines.pop()
        if line.startswith("Signal: "):
            exit_code = None
        elif line.startswith(_EXIT_CODE):
            code = line.removeprefix(_EXIT_CODE)
            exit_code = int(code) if code.isdecimal() else None
            break  # Gemini writes the exit code before any other status line, so the rest is the command's output.
    return "\n".join(lines), exit_code
