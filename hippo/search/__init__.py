"""Disposable indexes of notes, events and commits, and the one ranker over them."""
