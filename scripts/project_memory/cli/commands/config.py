"""The command that shows and changes settings."""

from __future__ import annotations

from project_memory.cli.call import Call, Reply
from project_memory.cli.usage import command
from project_memory.maintenance.configure import change_setting
from project_memory.model.text import one_line
from project_memory.store.settings import SETTINGS, Settings


@command("config [NAME] [VALUE] [--unset] [--quote WORDS]")
def config(call: Call) -> Reply:
    """Show or change this copy's settings.

    An agent may set the time zone, the budgets and `reflector.timeout`. The others need a person.

        config
        config brief.budget 4000
    """
    settings = call.memory.settings
    name = call.text("name")
    if name is None:
        return _all_settings(settings)
    if call.has("value") or call.has("unset"):
        new_value = call.text("value")  # With only --unset, this is None, which restores the default.
        change_setting(call.memory, call.caller, name, new_value, quote=call.text("quote"))
    # The setting `me` names the person who uses this copy. If it is empty, show the default, usually the owner.
    if name == "me" and not settings.text(name):
        snapshot = call.memory.snapshot()
        person_id = snapshot.me()
        key = snapshot.key(person_id) if person_id else ""
        return Reply({"name": name, "value": key}, key)
    return Reply({"name": name, "value": settings.value(name)}, settings.text(name))


def _all_settings(settings: Settings) -> Reply:
    lines = [f"{name} = {one_line(settings.text(name))}  # {setting.meaning}" for name, setting in SETTINGS.items()]
    return Reply({"settings": {name: settings.value(name) for name in SETTINGS}}, "\n".join(lines))
