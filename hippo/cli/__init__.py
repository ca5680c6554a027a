"""The command line: each command parses, makes one call to Brain, and renders."""
