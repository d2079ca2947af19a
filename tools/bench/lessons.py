"""Runs automatic capture on made-up sessions, half of them traps, written out as each host would write them.

It guards against regressions. How well capture does on real sessions is in docs/benchmarks.md.

python3 tools/bench/lessons.py [--verbose]
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from project_memory.cli.main import execute

LABELLED_SESSIONS = Path(__file__).parent / "sets" / "transcripts.json"
HOSTS = ("claude", "codex")
Fields = dict[str, Any]


def render(host: str, steps: list[Fields], session: str, cwd: str, *, first: int = 0, day: str = "2026-06-01") -> str:
    """Return the transcript that a host would write for these steps.

    `first` is the number of the first step. Above 0, the text continues an earlier transcript. A step is one of:

        {"say": TEXT}                                   the person's message
        {"reply": TEXT}                                 the agent's message
        {"run": COMMAND, "exit": CODE, "output": TEXT}  a command that ran
        {"run": COMMAND, "denied": True}                a command that the person refused
        {"edit": PATH, "old": TEXT, "new": TEXT}        an edit of a file
    """
    lines: list[Fields] = []
    if host == "codex" and first == 0:
        lines.append({"type": "session_meta", "payload": {"id": session, "cwd": cwd, "source": "cli"}})
    for number, step in enumerate(steps, first):
        id = f"{session}-{number}"
        if host == "claude":
            lines += [{"sessionId": session, "cwd": cwd, "uuid": id, **line} for line in _claude_lines(step, id)]
        else:
            item = {"id": id, **_codex_item(step)}
            lines.append({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
    return "".join(json.dumps({"timestamp": f"{day}T09:00:00.000Z", **line}) + "\n" for line in lines)


def _claude_lines(step: Fields, id: str) -> Iterator[Fields]:
    if "say" in step:
        yield {"type": "user", "origin": {"kind": "human"}, "message": {"role": "user", "content": step["say"]}}
        return
    if "reply" in step:
        yield {"type": "assistant", "message": {"content": [{"type": "text", "text": step["reply"]}]}}
        return
    if "edit" in step:
        tool = "Edit"
        tool_input: Fields = {"file_path": step["edit"], "old_string": step["old"], "new_string": step["new"]}
    else:
        tool = "Bash"
        tool_input = {"command": step.get("run")}
    call = {"type": "tool_use", "id": id, "name": tool, "input": tool_input}
    yield {"type": "assistant", "message": {"content": [call]}}

    is_error = bool(step.get("exit") or step.get("denied"))
    result = {"type": "tool_result", "tool_use_id": id, "content": _claude_result_text(step), "is_error": is_error}
    result_line = {"type": "user", "message": {"content": [result]}}
    if "denied" in step:
        result_line["toolDenialKind"] = "user"
    yield result_line


def _claude_result_text(step: Fields) -> str:
    if step.get("denied"):
        return "Permission to use Bash has been denied."
    if "exit" not in step:
        return "Done."
    output: str = step["output"]
    return f"Exit code {step['exit']}\n{output}" if step["exit"] else output


def _codex_item(step: Fields) -> Fields:
    if "say" in step:
        return {"type": "UserMessage", "content": [{"type": "text", "text": step["say"]}]}
    if "reply" in step:
        return {"type": "AgentMessage", "content": [{"type": "text", "text": step["reply"]}]}
    if "edit" in step:
        removed_lines = [f"-{line}" for line in step["old"].splitlines()]
        added_lines = [f"+{line}" for line in step["new"].splitlines()]
        diff = "\n".join(["@@", *removed_lines, *added_lines])
        return {"type": "FileChange", "status": "completed", "changes": {step["edit"]: {"unified_diff": diff}}}
    if step.get("denied"):
        status = "declined"
    elif step["exit"]:
        status = "failed"
    else:
        status = "completed"
    return {
        "type": "CommandExecution",
        "command": ["/bin/bash", "-lc", step["run"]],
        "status": status,
        "exit_code": step.get("exit"),
        "aggregated_output": step.get("output", ""),
    }


@dataclass
class Score:
    learned: int = 0  # The lessons that capture made.
    right: int = 0  # Those of the learned lessons that match a label.
    real: int = 0  # The lessons that the labels say there are.
    found: int = 0  # Those of the real lessons that capture made.
    mistakes: list[str] = field(default_factory=list)


def _learned_fixes(host: str, session: Fields) -> list[str]:
    """Have a new memory scan one session, and return the fix in each lesson that it learns, such as "uv run pytest"."""
    with TemporaryDirectory() as folder:
        transcript = Path(folder, "session.jsonl")
        transcript.write_text(render(host, session["steps"], session["name"], folder), encoding="utf-8")

        def memory(*words: str) -> Fields:
            output = execute(["--db", str(Path(folder, "memory.sqlite")), "--json", *words])
            if output.exit_code:
                raise RuntimeError(output.err)
            answer: Fields = json.loads(output.out)
            return answer

        memory("init", "--name", "Ana", "--key", "person:ana")
        keys = memory("learn", "scan", "--transcript", str(transcript))["lessons"]
        return [memory("show", key)["attrs"]["works"] for key in keys]


def _is_right(fix: str, label: Fields) -> bool:
    """Whether a learned fix contains the labelled one, and none of the label's failed attempts.

    The fix's last command is exempt. In `source .venv/bin/activate && make check`, it is the attempt that now works.
    """
    if label["works"] not in fix:
        return False
    *earlier_commands, _last_command = fix.replace(label["works"], "").split(" && ")
    return not any(attempt in earlier_commands for attempt in label["false_starts"])


def measure(host: str) -> Score:
    score = Score()
    for session in json.loads(LABELLED_SESSIONS.read_text(encoding="utf-8"))["sessions"]:
        learned = _learned_fixes(host, session)
        labels = session["lessons"]
        wrong = [fix for fix in learned if not any(_is_right(fix, label) for label in labels)]
        missed = [label["works"] for label in labels if not any(_is_right(fix, label) for fix in learned)]
        score.learned += len(learned)
        score.right += len(learned) - len(wrong)
        score.real += len(labels)
        score.found += len(labels) - len(missed)
        score.mistakes += [f"{session['name']}: wrong: {fix}" for fix in wrong]
        score.mistakes += [f"{session['name']}: missed: {fix}" for fix in missed]
    return score


def main() -> None:
    for host in HOSTS:
        score = measure(host)
        print(
            f"{host}: {score.right} of {score.learned} lessons right ({score.right / max(score.learned, 1):.0%}), "
            f"{score.found} of {score.real} real ones found ({score.found / score.real:.0%})"
        )
        if "--verbose" in sys.argv:
            for mistake in score.mistakes:
                print(f"  {mistake}")


if __name__ == "__main__":
    main()
