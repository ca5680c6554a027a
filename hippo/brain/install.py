"""The methods of `Brain` that install hooks, MCP servers and scheduled jobs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hippo.brain.base import Base, as_tuple

if TYPE_CHECKING:
    from hippo.install.manage import Hooks
    from hippo.install.schedule import Schedule


class InstallMethods(Base):
    """Adds the install methods to `Brain`."""

    def hooks(
        self,
        action: str,
        targets: Sequence[str] = (),
        *,
        source: str | None = None,
        tools: bool | None = None,
        project: bool = False,
    ) -> Hooks:
        """`action` is install, uninstall or status. The targets are git, github, gitlab, agents-md and the agents.

        With `project`, an agent's hooks are those in the repository's own settings.
        """
        from hippo.install.manage import manage_hooks

        return self._run(
            lambda view: manage_hooks(view, action, as_tuple(targets), source, tools, project=project)
        )

    def mcp(
        self,
        action: str,
        clients: Sequence[str] = (),
        *,
        repo: str | os.PathLike[str] | None = None,
        project: bool = False,
    ) -> Hooks:
        """`action` is install, uninstall or status. With `repo`, the client's server always serves that repository.

        With `project`, the entry is the one in the repository's own settings.
        """
        from hippo.git.locate import locate
        from hippo.install import mcp_clients

        return self._run(
            lambda view: mcp_clients.manage_clients(
                action,
                as_tuple(clients),
                None if repo is None else locate(Path(repo)).root,
                view.store.repo.root if project or view.store.repo_if_any else None,
                project=project,
            )
        )

    def schedule(self, action: str, *, github: bool = False, source: str | None = None) -> Schedule:
        """`action` is install, uninstall or status. With `github`, it is the nightly workflow and not this machine."""
        from hippo.install.schedule import manage_schedule

        return self._run(lambda view: manage_schedule(view.store, action, source, github=github))
