"""Finds the transcripts on this machine without opening them."""

import os
import stat
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hippo import agents
from hippo.agents.interface import Agent

# Claude Code's transcripts have no distinctive name, so it is tried last.
_CLAIM_ORDER = ("codex", "dsh", "gemini", "opencode", "cursor", "copilot", "claude")
_NOT_ENTERED = (".git", "node_modules")


class Transcript(NamedTuple):
    """Identifies a transcript on disk and the agent that wrote it."""

    agent: Agent
    path: Path
    stamp: str
    """A fingerprint that differs once the transcript has changed."""
    size: int
    modified: float


def is_within(path: str | Path, roots: Iterable[Path]) -> bool:
    """Return whether a path is under any of the roots, as written or once links are followed."""
    return any(
        Path(spelling).is_relative_to(folder)
        for root in roots
        for folder in (root, os.path.realpath(root))
        for spelling in (path, os.path.realpath(path))
    )


def hash_folder(folder: str | Path) -> str:
    """Return the SHA-256 of a folder's path, in hexadecimal."""
    import hashlib

    return hashlib.sha256(str(folder).encode("utf-8", "replace")).hexdigest()


def describe_transcript(agent: Agent, path: Path) -> Transcript | None:
    """Describe the transcript at a path, or return None if it is missing, replaced or not a regular file."""
    try:
        stats = [part.stat() for part in agent.watched_files(path)]
    except OSError:
        return None
    if not stats or not stat.S_ISREG(stats[0].st_mode):
        return None
    stamp = str([(each.st_size, each.st_mtime_ns, each.st_mode) for each in stats])
    size = sum(each.st_size for each in stats)
    return Transcript(
        agent, path, f"{size} {zlib.crc32(stamp.encode())}", size, max(each.st_mtime for each in stats)
    )


def _under(root: Path) -> Iterator[Path]:
    yield root
    for directory, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in _NOT_ENTERED]
        yield from (Path(directory, name) for name in names)


def find_transcripts(extra_roots: Sequence[Path], excluded: Sequence[Path]) -> list[Transcript]:
    """Return the transcripts in each agent's usual places, and those of any agent under the extra roots."""
    known = [agents.get_agent(name) for name in _CLAIM_ORDER]
    named = [
        (agent, path) for agent in known for path in agent.transcripts() if agent.is_transcript_name(path)
    ]
    for path in (path for root in extra_roots for path in _under(root)):
        named += [(agent, path) for agent in known if agent.is_transcript_name(path)][:1]
    sources = (
        describe_transcript(agent, path)
        for agent, path in dict.fromkeys(named)
        if not (is_within(path, excluded) or agent.may_have_run_in(path, excluded))
    )
    return sorted(filter(None, sources), key=lambda source: str(source.path))


def find_session_transcripts(agent: Agent, session: str, named: str | None) -> list[Transcript]:
    """Return the transcripts that may hold a session.

    `named` is the file that the agent named to a hook. It is preferred, but may not exist.
    """
    if named and (source := describe_transcript(agent, Path(named).expanduser().absolute())):
        return [source]
    paths = (
        path
        for path in agent.transcripts()
        if agent.is_transcript_name(path) and agent.may_hold_session(path, session)
    )
    return [source for path in paths if (source := describe_transcript(agent, path))]
