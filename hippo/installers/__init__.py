"""Puts hippo into git's hooks and into CI, and takes it out again."""
