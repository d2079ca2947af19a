"""Unpacks the program from a one-file build into the user's cache, or failing that imports it from RAM.

The program is a zip within the build's zip. That keeps the outer zip's list of files short, which matters because
Python reads that list at every start.
"""

from __future__ import annotations

import compileall
import io
import os
import sys
import tempfile
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from typing import Any
from zipfile import ZipFile

PROGRAM = "program.zip"  # The name of the inner zip.


def make_importable(one_file: str, folder: str) -> None:
    """Unpack the program from the build `one_file` into `folder`. If that fails, let imports read it from RAM."""
    with ZipFile(one_file) as build:
        archive = io.BytesIO(build.read(PROGRAM))
    try:
        _unpack(ZipFile(archive), folder)
    except OSError:  # The cache is read-only, or another process has just made the folder.
        sys.meta_path.insert(0, _Importer(archive, one_file))
        return
    # Compile now, because an agent in a sandbox could not write the bytecode later. quiet=2 prints nothing at all.
    compileall.compile_dir(folder, quiet=2)


def _unpack(program: ZipFile, folder: str) -> None:
    """Extract the program into a temporary folder and then rename that, so that `folder` is never seen half filled."""
    if not os.path.isabs(folder):  # The ~ in the cache's path could not be expanded.
        raise OSError("there is no home folder")
    os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(folder)) as work_folder:
        program.extractall(os.path.join(work_folder, "new"))
        os.rename(os.path.join(work_folder, "new"), folder)


class _Importer(SourceLoader):
    """Finds and loads the program's modules in a zip that is held in RAM.

    The attribute `archive` is public because `resources.py` reads the program's data files from it.
    """

    def __init__(self, archive: io.BytesIO, one_file: str) -> None:
        self.archive = archive
        self._program = ZipFile(archive)
        self._prefix = one_file + os.sep  # Modules get paths that start with this, as if the build were a folder.
        # For example, "project_memory.cli" is in the file "project_memory/cli/__init__.py".
        self._file_by_module = {
            name.removesuffix(".py").removesuffix("/__init__").replace("/", "."): name
            for name in self._program.namelist()
            if name.endswith(".py")
        }

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        # Typed as Any because mypy expects a loader to have `load_module`, which Python 3.15 has removed.
        loader: Any = self
        return spec_from_loader(fullname, loader) if fullname in self._file_by_module else None

    def get_filename(self, fullname: str) -> str:
        return self._prefix + self._file_by_module[fullname].replace("/", os.sep)

    def get_data(self, path: str) -> bytes:
        return self._program.read(path.removeprefix(self._prefix).replace(os.sep, "/"))
