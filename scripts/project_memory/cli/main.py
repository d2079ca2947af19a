"""Runs one command. This is the one place where a failure becomes a message and an exit code.

Imports stand inside functions so that a command loads only what it uses.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence

from project_memory.cli.call import CLEAR_LINE, Call, Reply
from project_memory.cli.usage import Command, CommandLine
from project_memory.model.errors import Failure

_ALLOCATIONS_BEFORE_COLLECTING = 200_000  # A short process gains nothing from collecting garbage.


class Output:
    """What goes to standard output and standard error, and the exit code."""

    def __init__(self, out: str = "", err: str = "", exit_code: int = 0) -> None:
        self.out = out
        self.err = err
        self.exit_code = exit_code


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_BEFORE_COLLECTING)
    gc.enable()  # `launch` turned the collector off while the modules were loaded.
    argv = sys.argv[1:]
    if os.name != "nt":  # Arguments are UTF-8, whatever the locale says.
        argv = [os.fsencode(word).decode("utf-8", "surrogateescape") for word in argv]
    else:
        argv = _without_hook_ending(argv)
    try:
        line = CommandLine(argv)
        output = _run(line)
        was_printed = _print(output)
        if not was_printed and not line.is_hook and output.exit_code == 0:
            output.exit_code = 1
    except KeyboardInterrupt:
        output = Output(err="interrupted\n", exit_code=1)
        _print(output)
    os._exit(output.exit_code)  # Everything is closed and flushed, and tearing down the interpreter takes time.


def _without_hook_ending(argv: list[str]) -> list[str]:
    """Drop a trailing `; exit 0` from the arguments.

    On Windows a hook's line ends with those words, so that it succeeds whatever happens. PowerShell and Bash read them
    as a second command, but cmd.exe passes them to this program as arguments. If the line ends with
    `; exit 0 # || exit 0`, cmd.exe passes everything before the `||`.
    """
    for ending in ([";", "exit", "0"], [";", "exit", "0", "#"]):
        if argv[-len(ending) :] == ending:
            return argv[: -len(ending)]
    return argv


def execute(argv: Sequence[str], agent: str | None = None, piped: str = "") -> Output:
    """Run a command in this process. The MCP server names its `agent`, and gives `piped` as standard input."""
    return _run(CommandLine(argv), agent, piped)


def _print(output: Output) -> bool:
    """Write the output to its two streams. Return False if some of it could not be written."""
    is_written = True
    for stream, text in ((sys.stderr, output.err), (sys.stdout, output.out)):
        try:
            stream.buffer.write(text.encode("utf-8", "replace"))
            stream.flush()
        except BrokenPipeError:  # The reader has seen enough, as with `| head`.
            continue
        except (OSError, AttributeError):  # AttributeError: Python sets a stream to None if it was closed at start.
            if text:
                is_written = False
    return is_written


def _run(line: CommandLine, agent: str | None = None, piped: str = "") -> Output:
    try:
        if line.asks_for_version:
            from project_memory import VERSION

            return Output(f"project-memory {VERSION}\n")
        if line.asks_for_help:
            from project_memory.cli.manual import help_for

            return Output(help_for(line.help_topic))
        command = line.checked_command()
        call = Call(command, line.arguments, agent, piped)
    except Exception as error:
        return _failure_output(error, line, call=None)
    return _run_call(command, call, line)


def _run_call(command: Command, call: Call, line: CommandLine) -> Output:
    try:
        reply = command.run(call)
        _keep_up_with_team(command, call)
        output = _reply_output(call, reply)
    except BrokenPipeError:  # The command printed by itself, and the reader has seen enough, as with `| head`.
        output = Output()
    except Exception as error:
        output = _failure_output(error, line, call)
    finally:
        call.close()

    notices = call.notices
    has_failed = bool(output.err)
    if call.opened_memory and not has_failed:
        notices = call.opened_memory.notices + notices
    output.err = "".join(f"note: {notice}\n" for notice in notices) + output.err
    if call.shows_progress:
        output.err = CLEAR_LINE + output.err
    return output


def _keep_up_with_team(command: Command, call: Call) -> None:
    """In a shared memory, publish what the command wrote, and after a read say if teammates' files have arrived."""
    memory = call.opened_memory
    if memory is None:
        return
    if memory.has_pending:  # The command wrote something that is still to be published.
        from project_memory.cli.publishing import publish

        publish(call, memory)
    is_reading_command = "as-of" in command.grammar().flags  # Only commands that read records take --as-of.
    if is_reading_command and memory.is_sharing:
        from project_memory.cli.arrivals import note_arrivals

        note_arrivals(call, memory)


def _reply_output(call: Call, reply: Reply) -> Output:
    if call.format == "json" and reply.data is not None:
        from project_memory.model.jsonio import dumps

        return Output(dumps({**reply.data, **call.resolved_times}) + "\n", exit_code=reply.exit_code)

    # A text that is slow to make is given as a function, so that it is made only when needed.
    text = reply.text if isinstance(reply.text, str) else reply.text()

    # The text of an `exact` reply gets neither of the two additions below: a heading and a final line break.
    if call.resolved_times:  # Show how time flags such as `--as-of yesterday` were understood.
        # For example, "as of 2026-03-01T09:00:00Z, since 2026-02-01T00:00:00Z".
        times = ", ".join(f"{name.replace('_', ' ')} {time}" for name, time in call.resolved_times.items())
        is_brief = call.command.name == "brief"  # Its text must be exactly what the hook gives an agent.
        may_have_heading = call.format == "text" and not is_brief and not reply.exact
        if may_have_heading:
            text = f"({times})\n{text}"
        else:
            call.notices.append(times)
    if text and not reply.exact and not text.endswith("\n"):
        text += "\n"
    return Output(text, exit_code=reply.exit_code)


def _failure_output(error: Exception, line: CommandLine, call: Call | None) -> Output:
    if os.environ.get("MEMORY_DEBUG") and not isinstance(error, Failure):
        raise error
    from project_memory.model.jsonio import dumps
    from project_memory.model.text import one_line
    from project_memory.store.memory import as_failure

    failure = as_failure(error, call.found_location if call else None)
    if line.is_hook:  # A hook that failed would interrupt the session, so it leaves a note for `doctor` and exits 0.
        from project_memory.hooks.entry import note_bad_line

        note_bad_line(str(failure))
        return Output(err=f"project-memory: {one_line(str(failure))}\n")
    if line.asks_for_json:
        text = dumps({"error": {"code": failure.code, "message": failure.message, "hint": failure.hint}})
    else:
        text = "error: " + "\n  ".join(map(one_line, failure.message.split("\n")))
        if failure.hint:
            text += f"\nhint: {one_line(failure.hint)}"
    return Output(err=text + "\n", exit_code=failure.exit_code)
