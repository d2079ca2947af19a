"""The start-up code of the one-file build. `setup/vendoring.py` copies these modules to the top level of its zip."""
