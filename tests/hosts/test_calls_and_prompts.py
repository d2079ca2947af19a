"""Small forms of the later hosts that the recorded sessions do not show."""

import pytest

from project_memory import hosts
from support.recordings import Recording


@pytest.mark.parametrize(
    "name, folder", [("gemini", "dir_path"), ("opencode", "workdir"), ("cursor", "working_directory")]
)
def test_a_guard_follows_a_command_into_its_folder(memory, name, folder):
    recording = Recording(name, memory.root)
    memory("record note 'The schema is generated' --path db/schema.sql --guard")
    command = {"command": "echo x > schema.sql"}
    assert recording.run_hook(memory, "hook", "before command", tool_input=command) == ""
    assert "is generated" in recording.run_hook(memory, "hook", "before command", tool_input={**command, folder: "db"})


def test_a_patch_names_the_files_that_it_edits(tmp_path):
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-1\n+2\n*** Add File: b.py\n+3\n*** End Patch"
    event = Recording("copilot", tmp_path / "billing").event("before command", tool_name="Edit", tool_input=patch)
    assert event.call.paths == ["a.py", "b.py"]
    assert hosts.by_name("opencode").tool_call("apply_patch", {"patchText": patch}).paths == ["a.py", "b.py"]


def test_copilots_notifications_are_not_the_persons(tmp_path):
    notice = "<system_notification>Shell 3 has finished</system_notification>"
    assert Recording("copilot", tmp_path / "billing").event("prompt", prompt=notice).is_machine_prompt
