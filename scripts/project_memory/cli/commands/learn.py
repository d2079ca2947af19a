"""The commands that learn from sessions, and `promote`, which takes a lesson to every project."""

from __future__ import annotations

import os
from dataclasses import asdict

from project_memory import hosts
from project_memory.cli.call import Call, Reply
from project_memory.cli.handover import command_for_person
from project_memory.cli.inputs import open_text, piped_text
from project_memory.cli.usage import command
from project_memory.cli.writes import changes_reply, receipt_reply
from project_memory.hosts.paths import file_of
from project_memory.learning.capture import bookmarks, scanning
from project_memory.learning.reflection import gate, in_session, showing
from project_memory.model.errors import Invalid
from project_memory.model.text import counted, one_line
from project_memory.model.vocabulary import MAX_LINE, MAX_TEXT
from project_memory.writing import acts


def _checked_transcript_path(call: Call) -> str | None:
    """Return the path that --transcript gives, or None. Refuse a file that is missing or may not be learned from."""
    path = call.path("transcript")
    if path is not None and not os.path.isfile(file_of(path)):
        raise Invalid(f"there is no transcript at {path}", "give a session's .jsonl file")
    _check_may_be_learned_from(call, path)
    return path


def _check_may_be_learned_from(call: Call, path: str | None) -> None:
    """Refuse to let an agent name a transcript outside the hosts' own folders.

    Lessons from a transcript count as proven, and its user turns count as the person's words. An agent could forge both
    by writing a transcript of its own.
    """
    is_from_a_hook = call.has("automatic") and not hosts.is_agents_shell()  # An agent could pass --automatic too.
    if path and not is_from_a_hook and not hosts.is_hosts_own_transcript(path):
        acts.require_person(call.caller, acts.NAME_TRANSCRIPT, quote=None, command=command_for_person(call))


def _lines_on_findings(findings: scanning.Report | gate.Verdict) -> list[str]:
    """Return a line for each thing that a scan (a Report) or a reflection (a Verdict) has learned."""
    lines = [f"learned {key}" for key in findings.lessons]
    lines += [f"confirmed {key}" for key in findings.confirmed]
    lines += findings.skills  # These are whole lines already, one for each change to a skill.
    if isinstance(findings, gate.Verdict):
        lines += [f"recorded {key}" for key in findings.recorded]
    return [one_line(line) for line in lines]


@command("learn scan [--transcript FILE] [--backlog] [--automatic]")
def learn_scan(call: Call) -> Reply:
    """Record the lessons and skills that a transcript proves, reading only what is new in it.

    --backlog goes through this project's past sessions, oldest first. --automatic is how the hooks run it.

        learn scan --backlog
    """
    if call.has("automatic"):
        from project_memory.learning.background import capture

        _check_may_be_learned_from(call, call.path("transcript"))
        capture(call.memory, call.caller, call.path("transcript"))
        return Reply(data={}, text="")
    if call.has("transcript") == call.has("backlog"):  # Both were given, or neither.
        raise call.command.error("give either --transcript or --backlog")
    path = _checked_transcript_path(call)
    paths = hosts.with_subagents(path) if path else bookmarks.backlog(call.location)
    report = scanning.scan_all(call.memory, call.caller, paths, is_past=call.has("backlog"))
    summary = f"read {counted(report.steps, 'new step')} in {counted(report.transcripts, 'transcript')}"
    if report.unknown_lines:
        summary += f", and skipped {counted(report.unknown_lines, 'line')} of unknown shape"
    return Reply(asdict(report), "\n".join([*_lines_on_findings(report), summary]))


@command("learn prepare [--transcript FILE] [--commands]")
def learn_prepare(call: Call) -> Reply:
    """Print a packet to reflect on: the person's turns that no record quotes, with what is known near them.

    By default the packet comes from the newest other session that has such turns, or else from this session.
    --commands takes this session, and adds its last 40 commands and edits, from which a skill can be made.

        learn prepare
    """
    packet = in_session.next_packet(
        call.memory, call.caller, _checked_transcript_path(call), with_commands=call.has("commands")
    )
    if packet is None:
        empty_packet: dict[str, object] = {"packet": None, "steps": [], "records": [], "lessons": [], "skills": []}
        return Reply(empty_packet, "There is nothing to reflect on.")
    data = showing.as_json(call.memory, packet)
    return Reply(data, f"{showing.as_text(data)}\nThen run, even with no proposals: learn commit 'JSON'")


@command("learn commit [PROPOSALS] [--file FILE] [--encoding E] [--private] [--dry-run]")
def learn_commit(call: Call) -> Reply:
    """Check proposals against a packet's steps, and store them all or none.

    Give the proposals as JSON: in the argument, in a file, or on standard input. If the JSON names no packet, the
    last one prepared is meant.

        learn commit '{"proposals": []}'
    """
    argument = call.text("proposals") or "-"  # "-" means standard input.
    path = call.path("file")
    is_over_mcp = bool(call.agent)  # Over MCP, standard input carries the protocol, and must not be read here.
    if path and path != "-":
        text = open_text(call, path, limit=MAX_LINE).read()
    elif argument == "-" and not is_over_mcp:
        text = piped_text(call, call.read_stdin(MAX_TEXT))
    else:
        text = argument
    verdict = in_session.commit_answer(call.memory, text, dry_run=call.has("dry-run"))
    lines = _lines_on_findings(verdict) or ["nothing new was learned"]
    lines += [f"warning: {warning}" for warning in call.warnings]
    return changes_reply(call, {**asdict(verdict), "warnings": call.warnings}, lines)


@command("learn reflect")
def learn_reflect(call: Call) -> Reply:
    """Run the hands-off reflector now, on the newest material. This sends excerpts to its model's provider.

    It does nothing unless the person has chosen one with `config reflector`.

        learn reflect
    """
    from project_memory.learning.reflection import reflector

    verdict = reflector.reflect(call.memory)
    if verdict is None:
        message = "No call was made: no hands-off reflector is set, nothing waits, or today's calls are spent."
        return Reply({**asdict(gate.Verdict()), "called": False}, message)
    lines = _lines_on_findings(verdict) + [one_line(f"refused {problem}") for problem in verdict.refused]
    return Reply({**asdict(verdict), "called": True}, "\n".join(lines) or "nothing new was learned")


@command("promote REF [--quote WORDS] [--dry-run]")
def promote(call: Call) -> Reply:
    """As the person, copy a lesson or preference to the personal memory, which the hooks of every project read.

    Nothing else ever crosses projects.

        promote lesson:staging-vpn
    """
    from project_memory.learning.lessons import promotion
    from project_memory.store.location import personal_location

    path = personal_location().path
    receipt, warnings = promotion.promote(
        call.memory, call.caller, call.required("ref"), call.text("quote"), dry_run=call.has("dry-run")
    )
    receipt.notes.append(f"it is in {path}")
    reply = receipt_reply(call, receipt, warnings, verb="promoted")
    reply.data["path"] = path
    return reply
