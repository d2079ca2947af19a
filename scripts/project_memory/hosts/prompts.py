"""Reads a prompt from any host: which of its words a person typed, and which skills it asks for."""

from __future__ import annotations

import re

from project_memory.hosts.events import skill_spellings

# A prompt that starts with one of these was written by the host or by another agent.
_MACHINE_MADE = (
    "<task-notification>", "<command-name>", "<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>",
    "[Request interrupted by user", "<hook_prompt", "<environment_context>", "<skill>", "# AGENTS.md instructions",
    "<system-reminder>", "<subagent_notification>", "<teammate-message", "Stop hook feedback:", '{"task_id":',
    "<codex_delegation>", "<turn_aborted>", "<user_action>", "<user_shell_command>", "<user_instructions>",
    "This session is being continued from a previous conversation", "Caveat: The messages below were generated",
    "## Code review guidelines:", "<system_notification>",
)  # fmt: skip
# When the person accepts the agent's plan, the host sends that plan as a prompt. The person's comment may follow it.
_PLAN_OPENINGS = ("Implement the following plan:", "PLEASE IMPLEMENT THIS PLAN:")
_BEFORE_A_COMMENT = "\nUser feedback on this plan:"
# Matches a block that an editor or the host has added, such as <ide_selection>...</ide_selection>. A block that is
# never closed runs to the end of the prompt.
_ADDED_BLOCK = r"(?s)<(?P<tag>ide_\w+|system-reminder)>.*?(?:</(?P=tag)>|\Z)"
# Some editors start the prompt with the open file, under Markdown headings. The person's words then follow a last
# heading, such as "## My request for Codex:", which this matches.
_BEFORE_THE_REQUEST = r"(?m)^## My request(?: for \w+)?:"
# Limits on the search for skills in a prompt.
_CHARACTERS_SEARCHED = 20_000
_MOST_SKILLS = 20


def typed_text(prompt: str) -> str:
    """The person's words in a prompt, without what the host or an editor added. "" if they typed none of it."""
    may_have_added_block = "<ide_" in prompt or "</system-reminder>" in prompt
    if may_have_added_block:
        prompt = re.sub(_ADDED_BLOCK, "", prompt)
    prompt = prompt.strip()
    if prompt.startswith("<command-message>"):  # This is how a transcript records a typed `/skill arguments`.
        return f"{_inside_tag(prompt, 'command-name')} {_inside_tag(prompt, 'command-args')}".strip()
    if prompt.startswith(_MACHINE_MADE):
        return ""
    if prompt.startswith("#"):  # It may start with an editor's headings.
        prompt = re.split(_BEFORE_THE_REQUEST, prompt)[-1].strip()
    if prompt.startswith(_PLAN_OPENINGS):
        _plan, _, comment = prompt.partition(_BEFORE_A_COMMENT)
        return comment.strip()
    return prompt


def skills_typed(prompt: str) -> list[str]:
    """The names of the skills that a prompt asks for, with `/name` as its first word or with `$name` anywhere."""
    words = prompt[:_CHARACTERS_SEARCHED].split()
    mentions = [word for word in words if word.startswith("$")]
    if words and words[0].startswith("/"):
        mentions.insert(0, words[0])
    skills = []
    for mention in mentions[:_MOST_SKILLS]:
        name = mention[1:].rstrip(".,;:!?)")  # Drop the leading / or $, and any punctuation after the name.
        if name:
            skills += skill_spellings(name)
    return skills


def _inside_tag(text: str, tag: str) -> str:
    _, _, after_opening = text.partition(f"<{tag}>")
    inside, _, _ = after_opening.partition(f"</{tag}>")
    return inside
