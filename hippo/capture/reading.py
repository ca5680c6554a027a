"""Turns transcripts into batches that are ready to be written.

With much to read, a second process does this while the first writes, which nearly halves the time
(benchmarks/ingest_speed.py). It ends when its pipe closes, so a killed ingest leaves nothing running.
"""

import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from hippo import agents
from hippo.agents.reader import ODD_SHAPE
from hippo.errors import HippoError, Malformed, cause
from hippo.search.turns.writer import Prepared, prepared

_BATCH_SECONDS = 0.1
_AHEAD = 10


class Job(NamedTuple):
    agent: str
    path: Path
    cursor: str | None
    only: str | None
    """The session wanted from a file that holds many."""


class Batch(NamedTuple):
    turns: list[Prepared]
    cursor: str | None
    """Where to go on from, once these turns are written."""
    last: bool = False
    skipped: int = 0
    problem: str | None = None
    retry: bool = False
    """The file could not be opened, which may change while the file does not."""


def _batches(job: Job) -> Iterator[Batch]:
    agent, ready, due = agents.get(job.agent), list[Prepared](), time.monotonic() + _BATCH_SECONDS
    try:
        reader = agent.reader(job.path, job.cursor, job.only)
        for turns in reader.read():
            ready += map(prepared, turns)
            if time.monotonic() > due:
                yield Batch(ready, reader.saved())
                ready, due = [], time.monotonic() + _BATCH_SECONDS
        yield Batch(ready, reader.saved(), True, reader.skipped)
    except FileNotFoundError:
        yield Batch(ready, None, True, retry=True)
    except OSError as error:
        yield Batch(ready, None, True, problem=cause(error), retry=True)
    except Malformed as error:
        yield Batch(ready, None, True, problem=str(error))
    except ODD_SHAPE:
        yield Batch(ready, None, True, problem=f"it is not laid out as {agent.title} writes it")


def here(jobs: Sequence[Job]) -> Generator[Batch, None, None]:
    """Each job's batches in turn, ending with one that is `last`."""
    for job in jobs:
        yield from _batches(job)


def beside(jobs: Sequence[Job]) -> Generator[Batch, None, None]:
    """As `here`, from a second process."""
    command, env = (
        [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve()"],
        {**os.environ, "PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))},
    )
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as helper:
        assert helper.stdin and helper.stdout
        try:
            pickle.dump(jobs, helper.stdin)
            helper.stdin.close()
            while batch := pickle.load(helper.stdout):
                yield batch
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise HippoError(
                "the process that reads transcripts was stopped", "run `hippo ingest` again; nothing is lost"
            ) from None
        finally:
            helper.kill()


def serve() -> None:
    """A pipe holds less than a batch, so a thread feeds it, and reading goes on while the writer commits."""
    gc.set_threshold(100_000)
    ahead = queue.Queue[Batch | None](_AHEAD)

    def send() -> None:
        try:
            while True:
                sys.stdout.buffer.write(pickle.dumps(batch := ahead.get()))
                if batch is None:
                    sys.stdout.flush()
                    return
        finally:
            os._exit(0)  # After a broken pipe too, or reading would wait on the queue for ever.

    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    for batch in chain(here(pickle.load(sys.stdin.buffer)), [None]):
        ahead.put(batch)
    sender.join()
