"""Puts the data, the styles and the scripts into one file, and saves it."""

from __future__ import annotations

import json
import os
import re
from base64 import b64encode
from hashlib import sha256

from project_memory import resources
from project_memory.files import write_private
from project_memory.model.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

# A file is one of our pages if it has this tag within its first bytes.
_GENERATOR_TAG = b'<meta name="generator" content="project-memory view">'
_BYTES_SEARCHED_FOR_TAG = 256
_PLACEHOLDER = r"\{\{(?P<name>\w+)\}\}"  # Matches a place to fill in page.html, such as {{style}}.
_STYLES = ("base.css", "parts.css")
# The scripts are joined into one, in this order. So they share one scope, and each uses only those before it.
_SCRIPTS = (
    "dom.js", "days.js", "address.js", "records.js", "search.js",
    "charts.js", "marks.js", "rows.js", "commands.js", "copying.js", "origins.js", "detail.js",
    "activity.js", "sections.js", "frame.js", "navigation.js", "keyboard.js", "app.js",
)  # fmt: skip


def render(data: JsonObject) -> bytes:
    """Return the whole page: page.html with its placeholders filled in."""
    style = "\n".join(_asset(name) for name in _STYLES)
    script = "\n".join(_asset(name) for name in _SCRIPTS)
    # This Content Security Policy allows only the page's own script and style, and lets nothing be fetched.
    policy = (
        "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none';"
        f" style-src {_policy_hash(style)}; script-src {_policy_hash(script)}"
    )
    # With every < escaped, no stored text can close the <script> element that holds the data.
    data_json = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    fillings = {"policy": policy, "style": style, "script": script, "data": data_json}
    html = re.sub(_PLACEHOLDER, lambda placeholder: fillings[placeholder["name"]], _asset("page.html"))
    return html.encode("utf-8", errors="replace")


def check_destination(path: str) -> None:
    """Refuse a path whose folder is missing, or at which there is anything but an earlier page."""
    if not os.path.isdir(os.path.dirname(path)):
        raise Refused(f"there is no folder {os.path.dirname(path)}", "create it, or choose another --to")
    if os.path.lexists(path) and not _is_our_page(path):
        raise Refused(f"{path} exists and is not a page that 'view' wrote", "name a new file, such as memory.html")


def save(path: str, page: bytes) -> None:
    """Write the page to a file that only its owner can read."""
    write_private(path, page)


def _is_our_page(path: str) -> bool:
    if os.path.islink(path) or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return _GENERATOR_TAG in file.read(_BYTES_SEARCHED_FOR_TAG)


def _asset(name: str) -> str:
    """The text of a file in assets/, with LF line ends.

    A checkout may have CRLF. A browser turns that into LF before it hashes a script, and the hash in the page's
    Content Security Policy must match the browser's.
    """
    return resources.read("viewer/assets", name).decode("utf-8").replace("\r\n", "\n")


def _policy_hash(source: str) -> str:
    """The hash with which a Content Security Policy allows exactly this inline script or style."""
    digest = sha256(source.encode()).digest()
    return f"'sha256-{b64encode(digest).decode()}'"
