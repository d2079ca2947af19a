"""Says where a guard would not be enforced, and what to do about it."""

from __future__ import annotations

from project_memory import hosts, invocation
from project_memory.hosts.interface import Host
from project_memory.sessions.switch import OFF_SWITCH, is_switched_off
from project_memory.setup.places import project_root, wired_hooks
from project_memory.store.memory import Memory


def gaps_in_enforcement(memory: Memory, agent: str | None) -> list[str]:
    """Return a warning, with its fix, for each reason why a guard would not be enforced in this project.

    `agent` is the calling agent's key. The warnings cover only that agent's host and those wired for the project.
    """
    program = invocation.command()
    if not memory.settings.flag("enabled") or is_switched_off():
        fix = f"run: {program} config enabled true, and unset {OFF_SWITCH}"
        return [f"guards are not enforced while the hooks are off; {fix}"]
    location = memory.location
    gaps = []
    can_any_host_deny = False  # A host enforces a guard by denying the tool call, which needs a hook before the call.
    for host in hosts.all_hosts():
        wiring = host.wiring()
        if wiring.has_plugin(project_root(location)):  # The plugin brings all the hooks.
            can_any_host_deny = True
            continue
        hook_files = wired_hooks(location, host)
        files_that_can_deny = [path for path in hook_files if wiring.can_deny(path)]
        if files_that_can_deny:
            can_any_host_deny = True
            # The hook is there, but the host may still not run it. `switched_off` gives a warning or None.
            warnings = [*wiring.warnings(files_that_can_deny[0]), wiring.switched_off(project_root(location))]
            gaps += [f"{warning.detail}; {warning.fix}" for warning in warnings if warning]
        elif hook_files or host.agent == agent:
            gaps.append(_how_to_wire(host, program))
    if not gaps and not can_any_host_deny:
        gaps.append(f"no hook enforces guards in this project; to wire one, run: {program} setup")
    return gaps


def _how_to_wire(host: Host, program: str) -> str:
    return f"no hook enforces guards in {host.title}; to wire one, run: {program} setup --host {host.name}"
