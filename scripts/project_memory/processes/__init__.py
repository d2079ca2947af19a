"""Versioned processes, and the cases that move through their steps."""
