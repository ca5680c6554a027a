"""Indexes the history in a second process, while the first reads a new clone's notes."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from hippo import parallel
from hippo.git.locate import Repo
from hippo.index import database, registry
from hippo.index.commit_details import CommitDetails
from hippo.index.commit_index import CommitIndex
from hippo.progress import Progress

_Step = tuple[str, int, int]


def _index_history(path: Path, repo: Repo) -> Iterator[_Step]:
    """Bring the commits and their details up to date, and yield the progress between batches."""
    steps: list[_Step] = []

    def report(label: str, done: int, total: int) -> None:
        steps.append((label, done, total))

    with closing(database.connect(path, registry.commit_schema(), in_memory=False)) as db:
        commits = CommitIndex(db, repo, report)
        for index in (commits, CommitDetails(commits, report)):
            for _ in index._update():
                yield from steps
                steps.clear()
    yield from steps


@contextmanager
def indexing_history(commits: CommitIndex, progress: Progress) -> Iterator[None]:
    """Refresh the history beside the block, and wait for that at its end.

    What the other process fails to do is left to the next refresh, which can report the error.
    """
    _, _, file = commits.db.execute("PRAGMA database_list").fetchone()
    if not file or commits.refresh(deadline=0):
        yield
        return
    with parallel.run_in_subprocess(partial(_index_history, Path(file), commits.repo)) as steps:
        yield
        with suppress(parallel.HelperStopped):
            for step in steps:
                progress(*step)
