"""Builds one self-contained HTML page that shows a memory as it was on any day.

`contents.py` reads the memory into one JSON object, and `page.py` puts that into the page beside the scripts and styles
in `assets/`. The scripts then draw the page for the day that the reader chooses with a slider.
"""
