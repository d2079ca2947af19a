"""Search: the index, and ranking."""
