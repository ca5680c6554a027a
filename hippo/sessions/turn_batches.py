"""Reads transcripts into batches of turns that are ready to be written to the index."""

import time
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hippo import agents, parallel
from hippo.agents.reader import ODD_SHAPE
from hippo.errors import HippoError, Malformed, describe_error
from hippo.index.turns.writer import Prepared, prepare_turn

_BATCH_SECONDS = 0.1


class ReadJob(NamedTuple):
    """Names a transcript to read, and the cursor to resume from."""

    agent: str
    path: Path
    cursor: str | None
    only: str | None
    """The session wanted from a file that holds many."""
    cwd: str | None
    """The session's folder, for a transcript that names it only by a hash."""


class TurnBatch(NamedTuple):
    """Holds some turns of one transcript. The `last` batch also says how the reading went."""

    turns: list[Prepared]
    cursor: str | None
    """Where to resume once these turns are written."""
    last: bool = False
    skipped: int = 0
    problem: str | None = None
    retry: bool = False
    """Whether the file could not be opened, which may change even if the file does not."""


def _batches(job: ReadJob) -> Iterator[TurnBatch]:
    agent, ready, due = agents.get_agent(job.agent), list[Prepared](), time.monotonic() + _BATCH_SECONDS
    try:
        reader = agent.reader(job.path, job.cursor, job.only)
        reader.set_session(cwd=job.cwd)
        for turns in reader.read():
            ready += map(prepare_turn, turns)
            if time.monotonic() > due:
                yield TurnBatch(ready, reader.save_state())
                ready, due = [], time.monotonic() + _BATCH_SECONDS
        yield TurnBatch(ready, reader.save_state(), True, reader.skipped)
    except FileNotFoundError:
        yield TurnBatch(ready, None, True, retry=True)
    except OSError as error:
        yield TurnBatch(ready, None, True, problem=describe_error(error), retry=True)
    except Malformed as error:
        yield TurnBatch(ready, None, True, problem=str(error))
    except ODD_SHAPE:
        yield TurnBatch(ready, None, True, problem=f"it is not laid out as {agent.title} writes it")


def read_batches(jobs: Sequence[ReadJob]) -> Generator[TurnBatch, None, None]:
    """Yield each job's batches in order. A job ends with a batch that is marked `last`."""
    for job in jobs:
        yield from _batches(job)


def read_batches_in_subprocess(jobs: Sequence[ReadJob]) -> Generator[TurnBatch, None, None]:
    """Run `read_batches` in a second process, which nearly halves the time (benchmarks/ingest_speed.py)."""
    try:
        with parallel.run_in_subprocess(partial(read_batches, jobs)) as batches:
            yield from batches
    except parallel.HelperStopped:
        raise HippoError(
            "the process that reads transcripts was stopped", "run `hippo ingest` again; nothing is lost"
        ) from None
