"""Packs: text that says how notes are kept. hippo runs nothing in one."""
