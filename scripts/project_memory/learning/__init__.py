"""Lessons and skills that come from what really worked."""
