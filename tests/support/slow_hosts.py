"""Adds the real Gemini CLI, Copilot CLI and OpenCode to the hosts that run against the scripted model."""

import itertools
import json
import shutil

from support.hosts import Hosts, Model, Tool
from support.project import ROOT, need

MODULES = ROOT / ".dev" / "more-hosts" / "node_modules"
PROGRAMS = {
    "gemini": "@google/gemini-cli/bundle/gemini.js",
    "copilot": "@github/copilot-*/copilot",
    "opencode": "opencode-*-*/bin/opencode",
}
# Each host's folder in the user's home.
HOMES = {"gemini": ".gemini", "copilot": ".copilot", "opencode": ".config/opencode"}
_reply_numbers = itertools.count(1)  # These make the ids in the model's replies unique.


def program(host):
    """Return the path of a host's program. Of several builds, take the plainest: not musl, and the shortest name."""
    found = sorted(MODULES.glob(PROGRAMS[host]), key=lambda path: ("musl" in str(path), len(str(path))))
    need(found, f"{host} is not installed: tools/check.py --slow-hosts installs it where Node is present")
    return str(found[0])


class EveryModel(Model):
    """A scripted model that also speaks Gemini's protocol, and chat completions for Copilot CLI and OpenCode."""

    def stream(self, step):
        if "streamGenerateContent" in self.path:
            return _gemini_stream(step)
        if "/chat/completions" in self.path:
            return _chat_stream(step)
        return super().stream(step)


def _gemini_stream(step):
    if isinstance(step, str):
        step = Tool("run_shell_command", command=step)
    part = {"functionCall": {"name": step.name, "args": step.input}} if step else {"text": "Done."}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


def _chat_stream(step):
    if isinstance(step, str):
        step = Tool("bash", command=step, description="Run it")
    number = next(_reply_numbers)
    delta = {"role": "assistant", "content": "Done."}
    if step:
        function = {"name": step.name, "arguments": json.dumps(step.input)}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    chunk = {"id": f"c{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if step else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    chunks = [{**chunk, "choices": [{"index": 0, "delta": delta}]}, {**chunk, "choices": [ending], "usage": usage}]
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


class EveryHost(Hosts):
    """A machine on which each of these hosts has been used, so that `install` and `setup` find them.

    As in `Hosts`, a method that is named after a host returns that host's command line and environment variables.
    """

    model = EveryModel

    def __init__(self, home, project):
        super().__init__(home, project)
        need(shutil.which("node"), "Gemini CLI needs Node")
        for host, folder in HOMES.items():
            program(host)  # This skips the test if the host is not installed.
            (home / folder).mkdir(parents=True)
        gemini_settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"useRipgrep": False},
        }
        (home / ".gemini/settings.json").write_text(json.dumps(gemini_settings))
        (home / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(project.root)]}))

    def command(self, host):
        skill = self.home / HOMES.get(host, f".{host}") / "skills/project-memory"
        return json.loads((skill / ".installed.json").read_text())["command"]

    def _gemini(self, url, prompt, flags, allow):
        env = {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # Otherwise Gemini CLI restarts itself with a larger heap.
        }
        return ["node", program("gemini"), "-m", "gemini-2.5-flash", "--yolo", *flags, "-p", prompt], env

    def _copilot(self, url, prompt, flags, allow):
        env = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "scripted",
            "COPILOT_AUTO_UPDATE": "false",
        }
        unattended = ["--allow-all-tools", "--allow-all-paths", "--no-auto-update"]
        return [program("copilot"), *unattended, *flags, "-p", prompt], env

    def _opencode(self, url, prompt, flags, allow):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"scripted": {"limit": {"context": 200_000, "output": 4000}}},
        }
        config = {
            "autoupdate": False,
            "share": "disabled",
            "model": "mock/scripted",
            "enabled_providers": ["mock"],
            "provider": {"mock": provider},
        }
        (self.home / ".config/opencode/opencode.json").write_text(json.dumps(config))
        switched_off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in switched_off}
        return [program("opencode"), "run", *flags, *prompt.split(" ")], {**env, "npm_config_offline": "true"}
