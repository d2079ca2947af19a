"""Reads the files that ship with the code, such as the migrations and the skill's documents.

The program may run from a checkout, an installed skill, a wheel, or the one-file build, which is a zip. The one-file
build normally unpacks itself into the user's cache. If it cannot, it keeps the zip in RAM and reads the files there.
"""

from __future__ import annotations

import os
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import BytesIO
    from zipfile import ZipFile

PACKAGE = os.path.dirname(os.path.abspath(__file__))
# The data folders. Each key is a folder inside an installed package, and its value is that folder's path in a checkout.
BUNDLED = {"migrations": "migrations", "skill": os.path.join("skill", "project-memory")}
# The suffix that is added to the name of a bundled SKILL.md, so that a host does not take the file for a second skill.
SOURCE_SUFFIX = ".source"
# The zip in RAM that the code runs from, or None if it runs from ordinary files. `archive` is an attribute of the
# module loader in cli/one_file/unpacking.py.
_ARCHIVE: BytesIO | None = getattr(__spec__.loader, "archive", None)

one_file = ""  # The path of the one-file build, if that is what is running. cli/one_file/start.py sets it.


def names(folder: str) -> list[str]:
    """List the files under a folder of the package, as sorted relative paths with forward slashes.

    If `folder` is "", list the whole package.
    """
    if _ARCHIVE:
        prefix = _prefix_in_archive(folder)
        return sorted(name.removeprefix(prefix) for name in _open_zip(_ARCHIVE).namelist() if name.startswith(prefix))
    top = _folder_on_disk(folder)
    paths = []
    for parent, _, file_names in os.walk(top):
        paths += [os.path.join(parent, name) for name in file_names]
    return sorted(path.removeprefix(top + os.sep).replace(os.sep, "/") for path in paths)


def read(folder: str, name: str) -> bytes:
    if _ARCHIVE:
        return _open_zip(_ARCHIVE).read(_prefix_in_archive(folder) + name)
    with open(os.path.join(_folder_on_disk(folder), name), "rb") as file:
        return file.read()


@cache
def _open_zip(archive: BytesIO) -> ZipFile:
    from zipfile import ZipFile  # It is slow to import, and seldom needed.

    return ZipFile(archive)


def _prefix_in_archive(folder: str) -> str:
    return f"project_memory/{folder}/" if folder else "project_memory/"


def _folder_on_disk(folder: str) -> str:
    """Return where a folder of the package is. A checkout keeps the BUNDLED folders outside the package."""
    in_package = os.path.normpath(os.path.join(PACKAGE, folder))
    if folder in BUNDLED and not os.path.isdir(in_package):
        checkout = os.path.dirname(os.path.dirname(PACKAGE))  # The package is CHECKOUT/scripts/project_memory.
        return os.path.join(checkout, BUNDLED[folder])
    return in_package
