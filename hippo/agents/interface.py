"""Defines the interface that each supported agent implements."""

from __future__ import annotations

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from hippo.agents.reader import Reader
    from hippo.git.locate import Repo


DREAM_SKILL = "claude/commands/dream.md"
"""The template that is Claude Code's `/hippo:dream`, and every other agent's skill `hippo-dream`."""


def dream_skill(folder: Path) -> dict[Path, str]:
    """Return the copy that puts the dream skill among the skills in an agent's folder."""
    return {folder / "skills/hippo-dream/SKILL.md": DREAM_SKILL}


class AgentSetup(NamedTuple):
    """Describes how to install hippo in an agent. Template names are relative to `templates/plugins/`."""

    settings: Path
    """The agent's file that makes it run hippo."""
    copies: Mapping[Path, str]
    """hippo's own files, and the template of each."""
    hooks: str | None = None
    """The template whose command hooks are merged into `settings`."""
    plugin: Path | None = None
    """An in-process plugin. Unless it is `settings` itself, a row there names it."""


class Agent(ABC):
    """Describes one coding agent: where its transcripts are, how to read them and how to install hippo."""

    name: str
    title: str
    reader: type[Reader]
    resume: tuple[str, ...]
    """The command that resumes a session, without the session's id."""
    reports_status = True
    """Whether a tool hook is told that a command failed."""
    shares_files = False
    """Whether one transcript holds many sessions."""
    allows_comments = False
    """Whether its JSON settings may contain comments."""
    asks_for_trust = False
    """Whether `hook_blocker` only means that the user has yet to approve new hooks inside the agent."""

    @abstractmethod
    def home(self) -> Path:
        """Return the agent's data folder."""

    @abstractmethod
    def transcripts(self) -> Iterable[Path]:
        """Return the files in the agent's usual places that may be transcripts."""

    @abstractmethod
    def is_transcript_name(self, path: Path) -> bool:
        """Return whether a file, wherever it is, is named like one of this agent's transcripts."""

    @abstractmethod
    def setup(self) -> AgentSetup:
        """Return the files and templates that install hippo in this agent."""

    def may_hold_session(self, path: Path, session: str) -> bool:
        """Return whether a transcript may hold the session, judging by its path alone."""
        return session in str(path)

    def watched_files(self, path: Path) -> list[Path]:
        """Return the files whose change means that this transcript has changed."""
        return [path]

    def fork_order(self, path: Path) -> tuple[object, ...]:
        """Return a key that sorts a transcript ahead of any fork that copied it."""
        return ()

    def folder_hash(self, path: Path) -> str | None:
        """Return the SHA-256 of the session's folder, if that is how a transcript's path names it."""
        return None

    def may_have_run_in(self, path: Path, folders: Iterable[Path]) -> bool:
        """Return whether a transcript that cannot name its folder may be from under one of these."""
        return False

    def memory_files(self, repo: Repo) -> list[Path]:
        """Return the markdown files in which the agent keeps its own memories of this repository.

        An agent that keeps one memory for all projects has none.
        """
        return []

    def hook_blocker(self, settings: Mapping[str, object], root: Path | None) -> str:
        """Return why the agent would skip hippo's hooks in `root` and what to do, or "" if it would not.

        `settings` are the agent's settings with the hooks already in them.
        """
        return ""

    def advice(self, settings: Mapping[str, object]) -> str:
        """Return what the user must still do, or should know, once the hooks are installed."""
        return self.hook_blocker(settings, None)

    def has_plugin(self, settings: Mapping[str, object]) -> bool:
        """Return whether the agent's own plugin system already runs hippo's hooks."""
        return False


def folder_from_env(variable: str, default: str) -> Path:
    """Return the absolute path that an environment variable names, or `default` if it is unset or empty."""
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def application_data() -> Path:
    """Return the platform's folder for application settings."""
    # In a variable, or mypy would check the branch for one system only.
    system: str = sys.platform
    if system == "win32":
        return folder_from_env("APPDATA", "~/AppData/Roaming")
    if system == "darwin":
        return Path.home() / "Library/Application Support"
    return folder_from_env("XDG_CONFIG_HOME", "~/.config")


def vscode_user_folder() -> Path:
    """Return the folder in which VS Code keeps the user's settings and its state for each workspace."""
    if os.environ.get("VSCODE_PORTABLE"):
        return folder_from_env("VSCODE_PORTABLE", "") / "user-data/User"
    return folder_from_env("VSCODE_APPDATA", str(application_data())) / "Code/User"
