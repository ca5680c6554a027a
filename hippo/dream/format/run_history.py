"""Tells when dreaming last ran and worked, from its reports' names alone, to keep the start hook fast."""

import os
import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from hippo import config, times
from hippo.errors import Malformed
from hippo.git import objects, refs
from hippo.git.locate import Repo

LATE = timedelta(hours=36)
_NAME = re.compile(r"(\d{8}T\d{6}\.\d{3}Z)-(dream|tidy)-(ok|failed)-\w+\.md")
_DREAMS = (f"refs/heads/{config.DREAM_BRANCH}", f"refs/remotes/*/{config.DREAM_BRANCH}")
_DEFAULTS = ("refs/remotes/*/HEAD", "refs/heads/main", "refs/heads/master", "refs/heads/trunk")


class DreamRun(NamedTuple):
    """Describes one run, as its report's file name gives it."""

    at: datetime
    command: str
    status: str
    report: str


def record_tips(repo: Repo) -> dict[str, str]:
    """Return the tips of the dream and default branches, here and on the remotes, by ref."""
    return refs.list_refs(repo, *_DREAMS, *_DEFAULTS)


def read_runs(repo: Repo) -> list[DreamRun]:
    """Return every run, oldest first.

    A feature branch's own copy of the reports may be old, so the dream and default branches are read too.
    """
    folder, tips = repo.root / config.REPORTS_DIR, record_tips(repo)
    names = set(os.listdir(folder)) if folder.is_dir() else set()
    if names or any(ref.endswith(f"/{config.DREAM_BRANCH}") for ref in tips):
        committed = objects.folder_files(repo, set(tips.values()) - {repo.head}, [config.REPORTS_DIR])
        names.update(path.rpartition("/")[2] for path, _ in committed)
    found = []
    for match in filter(None, map(_NAME.fullmatch, sorted(names))):
        with suppress(Malformed):
            found.append(
                DreamRun(times.parse_time(match[1]), match[2], match[3], f"{config.REPORTS_DIR}/{match[0]}")
            )
    return found


def read_past_runs(repo: Repo, now: datetime) -> list[DreamRun]:
    """Return the runs, except those dated a day or more ahead.

    A report from a clock that is far ahead would otherwise stay the newest.
    """
    return [run for run in read_runs(repo) if run.at - now < timedelta(days=1)]


def dream_warnings(repo: Repo, now: datetime) -> list[str]:
    """Return a warning if the last dream failed, or if dreaming is overdue."""
    if not (past := read_past_runs(repo, now)):
        return []
    # Tidying alone does not show that the model works again.
    dreams = [run for run in past if run.command == "dream"]
    if dreams and dreams[-1].status == "failed":
        return [
            f"dreaming failed on {dreams[-1].at:%Y-%m-%d}, so notes may be out of date; `hippo review` says why"
        ]
    if (age := now - past[-1].at) > LATE:
        hours = age // timedelta(hours=1)
        return [
            f"dreaming is late: it last ran {hours:,} hours ago, so notes may be out of date; run `hippo dream`"
        ]
    return []
