"""Undoes changes to the brain, and keeps a second copy of those that are not committed yet."""
