"""Runs the real Claude Code and Codex against a scripted model on loopback, each in a throw-away home."""

import itertools
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.project import ROOT, bare_environment, need

MODULES = ROOT / ".dev" / "hosts" / "node_modules"
_PROGRAMS = {"claude": "@anthropic-ai/claude-code-*/claude", "codex": "@openai/codex-*/vendor/*/bin/codex"}
_reply_numbers = itertools.count(1)  # These make the ids in the model's replies unique.


class Tool:
    """A step in which the model calls a tool other than the shell. `namespace` names the MCP server, if any."""

    def __init__(self, name, /, namespace=None, **input):
        self.name = name
        self.namespace = namespace
        self.input = input


def program(host):
    """Return the path of a host's program. Where npm has installed several builds, one for musl is the last choice."""
    found = sorted(MODULES.glob(_PROGRAMS[host]), key=lambda path: "musl" in path.parent.name)
    need(found, f"{host} is not installed: tools/check.py installs it where Node is present")
    return str(found[0])


class Model(BaseHTTPRequestHandler):
    """A model that follows a script, which is the list `steps` on its server.

    A step is a shell command or a `Tool`. Each request is answered with the next step, or with "Done." if none is left.
    """

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.server.requests.append(json.dumps(request, ensure_ascii=False))
        step = None
        if self.server.steps and request.get("tools"):  # A request that offers no tools must not use up a step.
            step = self.server.steps.pop(0)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(self.stream(step).encode())

    def stream(self, step):
        """Return the reply as server-sent events, in the protocol that the request's path implies."""
        events = _claude_events(step) if "/messages" in self.path else _codex_events(step)
        return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)

    def log_message(self, *_):
        pass


def _claude_events(step):
    if isinstance(step, str):
        step = Tool("Bash", command=step)
    number = next(_reply_numbers)
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    if step:
        name = f"{step.namespace}__{step.name}" if step.namespace else step.name
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": "Done."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return [
        {"type": "message_start", "message": {**message, "stop_reason": None, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _codex_events(step):
    if isinstance(step, str):
        step = Tool("exec_command", cmd=step, login=False)
    number = next(_reply_numbers)
    if step:
        item = {
            "type": "function_call",
            "call_id": f"call_{number}",
            "name": step.name,
            "arguments": json.dumps(step.input),
        }
        if step.namespace:
            item["namespace"] = step.namespace.replace("-", "_")
    else:
        content = [{"type": "output_text", "text": "Done."}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": f"r{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"r{number}", "usage": usage}},
    ]


class Hosts:
    """Runs the hosts in one project.

    Each host has a method named after it, such as `_claude`, that returns its command line and environment variables.
    """

    model = Model

    def __init__(self, home, project):
        self.home = home
        self.project = project
        (home / "tmp").mkdir(exist_ok=True)
        self.env = {**bare_environment(home), "TMPDIR": str(home / "tmp"), "SHELL": "/bin/bash"}

    def install(self, *flags):
        """Install the skill and wire the project."""
        for host in _PROGRAMS:
            program(host)  # This skips the test if the host is not installed.
        installer = [sys.executable, str(ROOT / "tools" / "install_skill.py"), "--project", str(self.project.root)]
        subprocess.run([*installer, *flags], env=self.env, check=True, capture_output=True)

    def command(self, host):
        """Return the command with which the installed skill tells the agent to run the memory."""
        return json.loads((self.home / f".{host}/skills/project-memory/.installed.json").read_text())["command"]

    def session(self, host, prompt, steps=(), *, cwd=None, flags=(), allow=True):
        """Run one headless session, and return the requests that reached the model.

        With `allow` off, Claude Code runs only what the project's own rules allow.
        """
        server = ThreadingHTTPServer(("127.0.0.1", 0), self.model)
        server.steps = list(steps)
        server.requests = []
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            prepare_host = getattr(self, f"_{host}")
            command, env = prepare_host(f"http://127.0.0.1:{server.server_port}", prompt, flags, allow)
            ran = subprocess.run(
                command,
                cwd=cwd or self.project.root,
                env={**self.env, "PWD": str(cwd or self.project.root), **env},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=120,
            )
        finally:
            server.shutdown()
            server.server_close()
        assert ran.returncode == 0 and server.requests and not server.steps, ran.stdout + ran.stderr
        return server.requests

    def _claude(self, url, prompt, flags, allow):
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", **dict.fromkeys(quiet, "1")}
        allowed = ["--allowedTools", "Bash,Skill,Read,Edit,Write"] if allow else []
        command = [program("claude"), "-p", prompt, "--permission-mode", "manual", *flags, *allowed]
        return command, {**env, "CLAUDE_CONFIG_DIR": str(self.home / ".claude")}

    def _codex(self, url, prompt, flags, allow):
        (self.home / ".codex").mkdir(exist_ok=True)
        (self.home / ".codex" / "config.toml").write_text(
            'model = "gpt-5.5"\nmodel_provider = "mock"\napproval_policy = "never"\n'
            "check_for_update_on_startup = false\n[analytics]\nenabled = false\n[features]\nplugins = false\n"
            f'[projects.{json.dumps(os.path.realpath(self.project.root))}]\ntrust_level = "trusted"\n'
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\nenv_key = "MOCK_KEY"\n'
            'wire_api = "responses"\nrequest_max_retries = 0\nstream_max_retries = 0\n'
        )
        command = [program("codex"), "exec", "--dangerously-bypass-hook-trust", *flags, prompt]
        return command, {"CODEX_HOME": str(self.home / ".codex"), "MOCK_KEY": "dummy"}
