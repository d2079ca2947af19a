"""Starts the program. Every launcher calls `launch`, which decides where bytecode is kept and then loads the rest."""

import gc
import os
import sys

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_SOURCE_TIME_BYTES = slice(8, 12)  # The bytes of a .pyc file that say when its source was last changed.


def launch() -> None:
    gc.disable()  # Loading modules leaves no garbage to collect. `main` turns the collector back on.
    is_read_only = os.path.isdir(_PACKAGE_FOLDER) and not os.access(_PACKAGE_FOLDER, os.W_OK)
    if is_read_only and not _is_precompiled():
        _keep_bytecode_in_user_cache()
    from project_memory.cli.main import main  # Imported only now that the place for its bytecode is chosen.

    main()


def _is_precompiled() -> bool:
    """Whether an installer has compiled the whole package since its source last changed.

    The test is whether `__main__.py` has current bytecode. No module imports that file, so ordinary runs never
    compile it.
    """
    source_path = os.path.join(_PACKAGE_FOLDER, "__main__.py")
    bytecode_path = os.path.join(_PACKAGE_FOLDER, "__pycache__", f"__main__.{sys.implementation.cache_tag}.pyc")
    try:
        source_time = int(os.stat(source_path).st_mtime)
        with open(bytecode_path, "rb") as file:
            compiled_source_time = int.from_bytes(file.read()[_SOURCE_TIME_BYTES], "little")
    except OSError:
        return False
    return compiled_source_time == source_time


def _keep_bytecode_in_user_cache() -> None:
    """Have Python keep bytecode under ~/.cache, so that a read-only installation is not compiled on every start."""
    if sys.pycache_prefix or sys.dont_write_bytecode:
        return
    cache_home = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(cache_home):
        cache_home = os.path.expanduser("~/.cache")
    folder = os.path.join(cache_home, "project-memory", "bytecode")
    if not os.path.isabs(folder):  # The user has no home folder, so "~" was left as it is.
        return
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
    except OSError:
        return
    if os.access(folder, os.W_OK):
        sys.pycache_prefix = folder
