"""Finds the records that wait for a person's decision, and carries that decision out."""
