"""Holds the types that describe the state of one integration: a hook, a CI job or an MCP entry."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from hippo import files


@dataclass(frozen=True)
class Hook:
    """The state of one hook, CI job or MCP entry after an install, an uninstall or a status check."""

    target: str
    state: str
    """`installed`, `absent`, `edited` (by hand, and so left alone), `outdated` (a CI job that an earlier
    release wrote) or `manual` (see `advice`)."""
    path: str
    changed: bool = False
    advice: str = ""
    project: bool = False
    """Whether it is in the repository's own agent settings or AGENTS.md, and not in the user's settings."""


@dataclass(frozen=True)
class Health:
    """Whether an installed hook, or a client's MCP entry, can run."""

    target: str
    path: str
    missing: tuple[str, ...] = ()
    """The programs and files that it runs, and that are not there."""
    hindrance: str = ""
    """Why the agent would skip it, and what to do."""
    named: bool = True
    """Whether it names its program by a path, which installing it again corrects. If not, PATH finds `hippo`."""
    repo: str | None = None
    """The repository that an MCP entry was installed for."""
    project: bool = False
    """Whether it is in the repository's own agent settings."""


@dataclass(frozen=True)
class OutdatedInstall:
    """Something that an earlier release, or hippo-memory, installed and that should be replaced."""

    fault: str
    fix: str


def find_missing_programs(programs: Iterable[str]) -> tuple[str, ...]:
    """Return the programs that cannot be found, either as written or as a shell would expand them."""
    return tuple(
        name
        for name in sorted(programs)
        if not (files.find_program(name) or files.find_program(os.path.expandvars(name)))
    )
