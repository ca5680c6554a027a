"""Finds short notes that are worded alike and say opposite things. Hooks use it, so it imports little."""

MAX_ALIKE = 20
"""More notes than this with one frame come from a template, and are not a dispute."""
