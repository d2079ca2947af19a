"""The command that shows the memory in a browser."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from project_memory import invocation
from project_memory.cli.call import Call, Reply
from project_memory.cli.usage import READS, command
from project_memory.model.errors import ReadOnly
from project_memory.model.text import counted
from project_memory.viewer import page
from project_memory.viewer.contents import page_contents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# A Python program that opens a URL. It runs in a process of its own, since some browsers block whoever starts them.
_OPEN_BROWSER = "import sys, webbrowser; webbrowser.open(sys.argv[1])"


@command("view [--to FILE]", READS)
def view(call: Call) -> Reply:
    """Write the memory as one HTML page, with search and a date slider, and open it.

    The page needs no server and no network. With --to it is not opened. --as-of sets where the slider starts.

        view --to memory.html
    """
    destination = call.path("to")
    if destination == "":
        raise call.command.error("--to needs a file's name")
    if destination:
        page.check_destination(os.path.abspath(destination))
    contents = page_contents(call.memory, call.snapshot())
    known_at = call.resolve_time("known-at")
    contents.update(_command_settings(call))
    contents["knownAt"] = None if known_at is None else call.memory.zone.short(known_at)
    # "opening" is where the date slider starts. That is the present, unless --as-of or --known-at gave a time.
    contents["opening"]["isNow"] = not call.resolved_times
    path = _save_page(call, destination, page.render(contents))
    opened = False if destination else _open_in_browser(path)

    record_count = len(contents["records"])
    # A type is summarised if it is so large that the page holds only some of its records. "held" is how many it holds.
    summarised = {type["name"]: type["total"] for type in contents["types"] if type["held"] < type["total"]}
    verb = "opening" if opened else "wrote"
    lines = [f"{verb} {destination or path} ({counted(record_count, 'record')})"]
    if summarised:
        lines.append("summarised: " + ", ".join(f"{name} ({total:,})" for name, total in summarised.items()))
    if not opened and not destination:
        lines.append("there is no display here, so open it in a browser yourself")
    return Reply({"path": path, "opened": opened, "records": record_count, "summarised": summarised}, "\n".join(lines))


def _command_settings(call: Call) -> JsonObject:
    """Return what the page needs to write out commands that reach this same memory from any folder."""
    location = call.location
    # `invocation.command()` is not used, since it gives a relative path if this program is installed in the project.
    program = f"{invocation.shell_path(sys.executable)} {invocation.shell_path(invocation.script())}"
    return {
        "invocation": f"{program} --db {invocation.shell_path(location.path)}",
        "projectFolder": invocation.shell_path(location.project) if location.project else None,
        "isWindows": os.name == "nt",
    }


def _save_page(call: Call, destination: str | None, content: bytes) -> str:
    """Save the page at `destination`, or by default in the memory's folder, and return its path."""
    path = os.path.abspath(destination or os.path.join(call.location.folder, "view.html"))
    try:
        if not destination:
            call.location.make_folder()
        page.save(path, content)
    except OSError as error:
        raise ReadOnly(f"cannot write {path} ({error.strerror})", "choose another place with --to FILE") from None
    return path


def _open_in_browser(path: str) -> bool:
    """Open the file in a browser without waiting for it. Return False if there is no display."""
    has_desktop = os.name == "nt" or sys.platform.startswith("darwin")
    names_a_display = any(os.environ.get(name) for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))
    if not has_desktop and not names_a_display:
        return False
    quiet = subprocess.DEVNULL
    # -I isolates Python from the current folder, so that a project's own webbrowser.py is not imported.
    opener = [sys.executable, "-I", "-c", _OPEN_BROWSER, Path(path).as_uri()]
    subprocess.Popen(opener, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    return True
