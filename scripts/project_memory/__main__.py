"""Runs the program as `python -m project_memory`, or by the package's path."""

import os
import sys

if not __package__:
    # Run by its path, this file has the package's own folder on sys.path. Imports need the folder above it.
    sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

from project_memory.cli.launch import launch

launch()
