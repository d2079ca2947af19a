"""Builds the whole program as one file, which a project can commit."""

from __future__ import annotations

import hashlib
import io
import zipfile
from pathlib import Path

from project_memory.setup.install import package_files

VENDORED = Path(".memory-tool", "memory.pyz")  # Where a project keeps the build, from its root.
_SHEBANG = b"#!/usr/bin/env python3\n"
_DIGEST_LENGTH = 20
_ZIP_EPOCH = (1980, 1, 1, 0, 0, 0)  # The earliest time that a zip can hold. A fixed time makes builds repeatable.
_UNIX = 3  # The code for Unix in a zip's field "made on which system".


def one_file_build() -> bytes:
    """Return the program as a zip that Python can run.

    The zip holds the two start-up modules from `cli/one_file/`, and the whole package as an inner zip. The package's
    digest is written into `__main__.py`, which uses it to name the folder that the package is unpacked into.
    """
    files = package_files()
    program = _zipped({f"project_memory/{name}": content for name, content in files.items()}, zipfile.ZIP_STORED)
    digest = hashlib.sha256(program).hexdigest()[:_DIGEST_LENGTH]
    outer_files = {
        "__main__.py": files["cli/one_file/start.py"].replace(b'DIGEST = ""', f'DIGEST = "{digest}"'.encode()),
        "unpacking.py": files["cli/one_file/unpacking.py"],
        "program.zip": program,
    }
    return _SHEBANG + _zipped(outer_files, zipfile.ZIP_DEFLATED)


def _zipped(files: dict[str, bytes], compression: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name, _ZIP_EPOCH)
            member.create_system = _UNIX  # Even on Windows, so that the same sources give the same bytes.
            archive.writestr(member, content, compression)
    return buffer.getvalue()


def has_same_sources(build: bytes, other_build: bytes) -> bool:
    """Whether two builds hold the same files. Teammates' versions of zlib may compress them differently."""
    try:
        return _sources(build) == _sources(other_build)
    except zipfile.BadZipFile:
        return False


def _sources(build: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(build)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
