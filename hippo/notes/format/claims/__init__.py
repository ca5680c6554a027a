"""Finds short notes that are worded alike and say opposite things. Hooks use it, so it imports little."""
