"""Reads a tool's result in Claude Code's transcript: how the call ended, and any words of the person in it.

Here `entry` is a parsed line of the transcript, and `block` is a `tool_result` block in that line's message.
"""

from __future__ import annotations

import re

from project_memory.hosts import transcript
from project_memory.hosts.jsonl import text_of
from project_memory.hosts.transcript import TranscriptItem, answer_items

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json

QUESTION_TOOL = "AskUserQuestion"

# The start of a result's text shows what happened to the call. These are the starts that we know.
_ANSWERED = "User has answered your question"
_EXIT_CODE = "Exit code "
_REFUSED_BY_THE_PERSON = ("The user doesn't want to ", "Permission for this tool use was denied")
_NEVER_RAN = (
    *_REFUSED_BY_THE_PERSON, "<tool_use_error>", "[Request interrupted", "Interrupted by user", "Permission to use ",
    "Permission for this ", "Claude requested permissions", "This command requires approval", "This Bash command ",
    "PreToolUse:", "Hook PreToolUse:", "Bash operation blocked", "InputValidationError",
)  # fmt: skip

# The reason that a person types when they refuse a call stands between these two texts.
_TEXT_BEFORE_REASON = "the user said:\n"
_TEXT_AFTER_REASON = "\n\nNote: The user"
_NOT_A_REASON = "The user wants to clarify these questions"  # A button's text, in the place of the person's words.

# Matches one `"Which database?"="Postgres"` in a result's text. Quotes inside are not escaped, so the end of an answer
# is known by what follows it: the next pair, one of Claude Code's own phrases, or the end of the text.
_AFTER_AN_ANSWER = r', (?=")|\. You can now| user notes:|\.?$'
_QUESTION_AND_ANSWER = rf'"(?P<question>.+?)"="(?P<answer>.*?)"(?:{_AFTER_AN_ANSWER})'


def result_item(entry: Json, block: Json, *, is_shell_command: bool) -> TranscriptItem:
    """Translate a `tool_result` block into a RESULT item. `is_shell_command` describes the call that it answers."""
    output = text_of(block.get("content"))
    details = _details(entry)
    if entry.get("toolDenialKind") or details.get("interrupted"):
        outcome = transcript.REJECTED
    elif block.get("is_error") and output.startswith(_EXIT_CODE):
        outcome = transcript.FAILED
        _exit_code_line, _, output = output.partition("\n")
    elif block.get("is_error"):
        # Older releases of Claude Code put no exit code before a failed command's output. So a shell command is taken
        # to have run, unless the text starts with one of the known refusals.
        has_run = is_shell_command and not output.startswith(_NEVER_RAN)
        outcome = transcript.FAILED if has_run else transcript.REJECTED
    elif details.get("backgroundTaskId") or output.startswith("Command running in background"):
        outcome = transcript.UNKNOWN  # The command has not ended yet.
    else:
        outcome = transcript.OK
    return TranscriptItem(transcript.RESULT, block["tool_use_id"], output, outcome=outcome)


def reason_for_refusal(result: TranscriptItem) -> list[TranscriptItem]:
    """A list of one PERSON item if the person refused the call and typed a reason, or else an empty list."""
    if result.outcome != transcript.REJECTED or not result.text.startswith(_REFUSED_BY_THE_PERSON):
        return []
    _, _, rest = result.text.partition(_TEXT_BEFORE_REASON)
    reason, _, _ = rest.partition(_TEXT_AFTER_REASON)
    if reason.startswith(_NOT_A_REASON):
        return []
    return transcript.person_message(result.id, reason)


def may_hold_answers(entry: Json, result: TranscriptItem) -> bool:
    return "answers" in _details(entry) or result.text.startswith(_ANSWERED)


def answers(entry: Json, result: TranscriptItem) -> list[TranscriptItem]:
    """What the person chose or typed in a question box, with any note that they added."""
    details = _details(entry)
    # If the details do not list the answers, they are read from the result's text.
    choice_by_question = details.get("answers") or dict(re.findall(_QUESTION_AND_ANSWER, result.text, re.DOTALL))
    annotations = details.get("annotations") or {}
    items = []
    for number, (question, choice) in enumerate(choice_by_question.items(), start=1):
        choices = choice if isinstance(choice, list) else [choice]
        note = annotations.get(question, {}).get("notes") or ""
        items += answer_items(f"{result.id} {number}", question, [*choices, note])
    return items


def _details(entry: Json) -> Json:
    """The structured form of the result, which Claude Code writes beside its text, or {} if there is none."""
    details = entry.get("toolUseResult")
    return details if isinstance(details, dict) else {}
