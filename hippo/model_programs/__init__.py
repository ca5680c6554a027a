"""Chooses the model program, and runs each of those that hippo knows as a bare model."""
