"""Reports the state of everything that is installed for one repository. Nothing here writes."""

from contextlib import suppress
from functools import cached_property

from hippo import agents
from hippo.errors import HippoError
from hippo.git.locate import Repo
from hippo.install import agent, ci_job, git_hook, leftovers, mcp_clients, project_hooks
from hippo.install.schedule import ScheduledJob, manage_schedule
from hippo.install.state import Health, OutdatedInstall
from hippo.install.timers import scheduled_timers
from hippo.store import Store


class Survey:
    """A read-only view of the installed hooks, MCP entries and scheduled jobs, for `hippo doctor`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def _repo(self) -> Repo | None:
        with suppress(HippoError):
            return self._store.repo
        return None

    @cached_property
    def jobs(self) -> tuple[ScheduledJob, ...]:
        """Return the jobs that hippo can schedule on this machine, with their states."""
        return manage_schedule(self._store, "status", None, github=False).jobs if self._repo else ()

    def log_of(self, job: str) -> str | None:
        """Return where to see why a scheduled job failed, or None if it is not scheduled."""
        for found, timer in zip(self.jobs, scheduled_timers(self._store) if self.jobs else (), strict=True):
            if found.job == job and found.state != "absent":
                return (
                    f"`journalctl --user -u {timer.label}`"
                    if found.scheduler == "systemd"
                    else str(timer.log)
                )
        if (
            job == "dream"
            and self._repo
            and (nightly := ci_job.status(self._store, ci_job.NIGHTLY)).state != "absent"
        ):
            return f"the runs of {nightly.path}, which `hippo sync` fetches,"
        return None

    def hooks(self) -> list[Health]:
        """Return the health of the git hook and of each agent's hooks, where they are installed."""
        repo = self._repo
        found = [git_hook.check_health(repo)] if repo else []
        found += [
            agent.check_health(agents.get_agent(name), repo.root if repo else None) for name in agents.NAMES
        ]
        if repo:
            found += [project_hooks.check_health(agents.get_agent(name), repo.root) for name in agents.NAMES]
        return list(filter(None, found))

    def outdated(self) -> list[OutdatedInstall]:
        """Return the CI jobs of earlier releases, and what hippo-memory left behind."""
        if not self._repo:
            return leftovers.find_all_leftovers(None)
        return [*ci_job.find_outdated_jobs(self._store), *leftovers.find_all_leftovers(self._repo.root)]

    def servers(self) -> list[Health]:
        """Return the health of hippo's entry in each MCP client that has one."""
        in_project = mcp_clients.check_project_health(self._repo.root) if self._repo else []
        return [*filter(None, map(mcp_clients.check_health, mcp_clients.NAMES)), *in_project]
