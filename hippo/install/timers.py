"""Defines a repository's two scheduled jobs, and formats them for launchd, cron and systemd."""

import os
import plistlib
import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from hippo import files
from hippo.errors import HippoError
from hippo.store import Store


class Timer(NamedTuple):
    """One scheduled job: what it runs, where and when."""

    job: str
    label: str
    """The job's name in the scheduler. It is stable for one repository, and different for another."""
    arguments: tuple[str, ...]
    folder: str
    environment: dict[str, str]
    log: Path
    minutes: int | None
    """The minutes between runs, or None for a daily job."""
    at: tuple[int, int]
    """The hour and minute of a daily job."""


def scheduled_timers(store: Store) -> list[Timer]:
    """Return the ingest and dream jobs.

    They carry part of the current environment, since a scheduler gives a job almost none and the model's
    program would not be found.
    """
    user, root = store.user, str(store.repo.root)
    hour, minute = map(int, user.dream_at.split(":"))
    kept = (
        "PATH",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "DSH_HOME",
        "GEMINI_CLI_HOME",
        "OLLAMA_HOST",
        "XDG_DATA_HOME",
        "OPENCODE_DB",
    )
    environment = {name: os.environ[name] for name in kept if os.environ.get(name)} | {
        "HIPPO_HOME": str(store.home)
    }
    if not all(text.isprintable() for text in (root, sys.executable, *environment.values())):
        raise HippoError(
            "a path holds a control character, which no scheduler can take", "rename that folder"
        )
    name = files.stored_hash(str(store.repo.common_dir))[7:15]
    found = []
    for job, minutes in (("ingest", user.ingest_interval_minutes), ("dream", None)):
        label = f"hippo-{job}-{name}"
        # -P, so that a package called hippo in the repository is not what runs.
        arguments = (sys.executable, "-P", "-m", "hippo", job)
        log = store.home / "logs" / f"{label}.log"
        found.append(Timer(job, label, arguments, root, environment, log, minutes, (hour, minute)))
    return found


def format_plist(timer: Timer) -> bytes:
    """Return the job as a launchd property list."""
    daily = {"StartCalendarInterval": {"Hour": timer.at[0], "Minute": timer.at[1]}}
    return plistlib.dumps(
        {
            "Label": timer.label,
            "ProgramArguments": list(timer.arguments),
            "WorkingDirectory": timer.folder,
            "EnvironmentVariables": timer.environment,
            "StandardOutPath": os.devnull if timer.minutes else str(timer.log),
            "StandardErrorPath": str(timer.log),
            "ProcessType": "Background",
            **({"StartInterval": 60 * timer.minutes} if timer.minutes else daily),
        }
    )


def cron_line(timer: Timer) -> str:
    """Return the job as a crontab line.

    cron counts within the hour or the day, so an interval over an hour is rounded down to whole hours.
    """
    when = f"{timer.at[1]} {timer.at[0]} * * *"
    if timer.minutes:
        when = (
            f"*/{timer.minutes} * * * *"
            if timer.minutes < 60
            else f"0 */{min(timer.minutes // 60, 23)} * * *"
        )
    command = shlex.join(
        ["env", *(f"{name}={value}" for name, value in timer.environment.items()), *timer.arguments]
    )
    line = f"cd {shlex.quote(timer.folder)} && {command} >{shlex.quote(str(timer.log))} 2>&1"
    # cron reads % as a line end.
    return "{} {} # {}".format(when, line.replace("%", r"\%"), timer.label)


def _unit_word(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("%", "%%") + '"'


def systemd_units(timer: Timer) -> dict[str, str]:
    """Return the texts of the job's service and timer units, by file name."""
    environment = " ".join(_unit_word(f"{name}={value}") for name, value in timer.environment.items())
    command = " ".join(_unit_word(each) for each in timer.arguments)
    service = [
        "[Service]",
        "Type=oneshot",
        f"WorkingDirectory={timer.folder.replace('%', '%%')}",
        f"Environment={environment}",
        f"ExecStart={command}",
    ]
    when = [f"OnCalendar=*-*-* {timer.at[0]:02}:{timer.at[1]:02}", "Persistent=true"]
    if timer.minutes:
        when = ["OnActiveSec=1min", f"OnUnitActiveSec={timer.minutes}min"]
    schedule = ["[Timer]", *when, "[Install]", "WantedBy=timers.target"]
    return {f"{timer.label}.service": "\n".join(service), f"{timer.label}.timer": "\n".join(schedule)}
