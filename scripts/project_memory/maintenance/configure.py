"""Changes this copy's settings."""

from __future__ import annotations

from project_memory.model.errors import Invalid
from project_memory.model.text import shell_word
from project_memory.model.vocabulary import PERSON
from project_memory.store import refs
from project_memory.store.memory import Memory
from project_memory.store.settings import SETTINGS, Settings, checked_setting, known_setting
from project_memory.writing import acts
from project_memory.writing.acts import Act
from project_memory.writing.caller import Caller

# An agent may change these by itself. Any other setting, including one that is added later, needs a person.
_UNGUARDED_SETTINGS = ("timezone", "brief.budget", "reminder.budget", "lessons.budget", "reflector.timeout")
# Changing these needs a phrase that the person types.
_PRIVACY_SETTINGS = ("redact", "redact.patterns", "reflector", "reflector.model", "capture.messages")
# The default is the most private value of each of these, so an agent may put them back to it by itself.
_SAFE_BY_DEFAULT = ("reflector", "redact", "capture.messages")


def change_setting(memory: Memory, caller: Caller, name: str, value: str | None, *, quote: str | None = None) -> None:
    """Set a setting, or with no value put it back to its default. Most changes need a person."""
    default = SETTINGS[known_setting(name)].default
    value = default if value is None else checked_setting(name, value)
    if name == "me" and value:  # This setting names the person who uses this copy.
        value = _key_of_person(memory, value)
    if act := _act_of_setting(memory.settings, name, value):
        acts.require_person(caller, act, quote, f"config {name} {shell_word(value)}")
    with memory.transaction():
        if value == default:
            memory.state.remove("setting", name)
        else:
            memory.state.put("setting", name, value)
    memory.settings.overrides[name] = value  # Also update the settings that this process has already loaded.


def _key_of_person(memory: Memory, ref: str) -> str:
    person = refs.resolve_node(memory.snapshot(), ref)
    if person.type != PERSON:
        raise Invalid(f"{person.key} is not a person", "give a key like person:ana")
    return person.key


def _act_of_setting(settings: Settings, name: str, value: str) -> Act | None:
    """Return the act that a person must allow for this change, or None if anyone may make it."""
    old_value = settings.text(name)
    restores_safe_default = name in _SAFE_BY_DEFAULT and value == SETTINGS[name].default
    if name in _UNGUARDED_SETTINGS or value == old_value or restores_safe_default:
        return None
    if name in _PRIVACY_SETTINGS:
        preview = f"change it from {old_value!r} to {value!r}"
        # The phrase that the person types will fit only this pair of values.
        return acts.CHANGE_PRIVACY.of(name).narrowed_to(preview, [old_value, value])
    return acts.CHANGE_SETTING.of(name)
