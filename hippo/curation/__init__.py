"""The commands that write: set-up, settings, notes and the brain's own commits."""
