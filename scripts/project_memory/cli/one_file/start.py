"""Becomes `__main__.py` in the one-file build, which is the whole program in a zip.

Python cannot cache bytecode inside a zip, so the program is unpacked once into the user's cache and run from there.
This file itself is compiled at every start, so the code that unpacks is kept apart, in `unpacking.py`.
"""

import os
import sys

DIGEST = ""  # Building fills in a hash of the program, so that each build is unpacked into a folder of its own.

if __name__ == "__main__":
    one_file = os.path.abspath(sys.path[0])  # When Python runs a zip, that zip is sys.path[0].
    cache_home = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(cache_home):
        cache_home = os.path.expanduser("~/.cache")
    unpacked_folder = os.path.join(cache_home, "project-memory", f"one-file-{DIGEST}")
    if not os.path.isdir(unpacked_folder):
        import unpacking  # type: ignore[import-not-found]

        unpacking.make_importable(one_file, unpacked_folder)
    # If unpacking failed, this folder may not exist. `make_importable` has then arranged to import from RAM.
    sys.path[0] = unpacked_folder

    from project_memory import resources
    from project_memory.cli.launch import launch

    resources.one_file = one_file
    launch()
