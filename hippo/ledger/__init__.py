"""Events: facts that are written once, one a file, and folded into state."""
