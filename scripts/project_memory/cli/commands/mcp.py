"""The command that serves MCP."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.cli.call import Call, Reply
from project_memory.cli.main import execute
from project_memory.cli.usage import command
from project_memory.mcp.server import Server


@command("mcp")
def mcp(call: Call) -> Reply:
    """Serve the memory over MCP on standard input and output. `setup --mcp` registers it.

    mcp <<< '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'
    """
    # Every command that the server runs gets the --db and --tz with which the server was started.
    server_flags = [f"--{name}={value}" for name, value in call.given if name in ("db", "tz")]

    def run(argv: Sequence[str], agent: str, piped: str) -> tuple[str, bool]:
        """Run one command, with `piped` as its standard input. Return all that it printed, and whether it failed."""
        output = execute([*server_flags, *argv], agent, piped)
        return (output.out + output.err).strip(), output.exit_code != 0

    Server(run).serve()
    return Reply(data=None, text="")
