"""Objects, refs, log, blame and commits. Knows nothing of memory."""
