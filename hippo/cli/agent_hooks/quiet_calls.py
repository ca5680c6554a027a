"""Recognises the tool calls on which hippo has nothing to say, without opening an index."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hippo.agents.payload import Payload
from hippo.agents.turns import Action
from hippo.cli.agent_hooks.failed_commands import command_key, unsolved_failures
from hippo.sessions.format import failures
from hippo.sessions.format.journal import Journal, filter_by_type
from hippo.store import Store


def in_repository(store: Store, paths: Sequence[str]) -> Iterator[str]:
    """Yield the paths that are inside the repository, relative to its root."""
    root = store.repo.root
    for path in paths:
        if "\0" in path:
            continue
        real = Path(os.path.realpath(store.cwd / path))
        if real.is_relative_to(root):
            yield real.relative_to(root).as_posix()


def unseen_summary(journal: Journal, transcript: str) -> str | None:
    """Return the mark of a compaction that Gemini's transcript shows and the journal lacks, if there is one."""
    if journal.agent != "gemini" or not (journal.session and transcript):
        return None
    from hippo.agents.gemini import last_compaction

    mark = last_compaction(Path(transcript))
    seen = (entry.get("mark") for entry in filter_by_type(journal.entries, "compacted"))
    return None if mark in seen else mark


def is_quiet(store: Store, agent: str, payload: Payload) -> bool:
    """Tell whether the tool hook would neither say nor record anything, whatever the notes and the history hold."""
    call, output = payload.call, payload.output
    journal = Journal(store.repo.common_dir, agent, payload.session)
    if unseen_summary(journal, payload.transcript):
        return False
    if call and call.action is Action.EDIT:
        return payload.failed or not any(in_repository(store, call.files))
    if call and call.action is Action.SHELL and output is not None:
        if payload.failed or failures.looks_failed(call.text, output):
            return False
        unsolved = unsolved_failures(journal, payload.lane)
        return all(failure["command"] != command_key(call.text) for failure in unsolved)
    return True
