"""Records, time, keys, values and errors: rules that need no database."""
