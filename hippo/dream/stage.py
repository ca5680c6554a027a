"""A temporary repository with a made-up past, for dreaming to be tried on."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from hippo import config, files, times
from hippo.git import runner
from hippo.git.commit import commit_tree

NOTES_DIR: str = config.KEYS["notes_dir"].default


class Stage:
    def __init__(self, folder: Path, now: datetime) -> None:
        self.folder, self._now = folder, now
        self.repo = runner.initialise(folder / "project")
        settings = {"user.name": "hippo", "user.email": "hippo@example.invalid", "commit.gpgsign": "false"}
        # A case's own attributes must not choose one of the user's filter programs.
        files.write_text(self.repo.git_dir / "info" / "attributes", "* !filter !diff\n")
        for key, value in {**settings, "core.hooksPath": os.devnull}.items():
            runner.run(self.repo, "config", key, value)

    def start(self, contents: Mapping[str, str]) -> None:
        """A month ago, and so outside any first window."""
        self.commit({config.TEAM_FILE: files.template("starter/hippo.toml"), **contents}, "Start", 30)

    def commit(self, contents: Mapping[str, str], message: str, days_ago: float = 1 / 24) -> str:
        repo = self.repo
        for path, text in contents.items():
            files.write_text(repo.root / path, text)
        runner.run(
            repo, "update-index", "--add", "-z", "--stdin", stdin="".join(f"{path}\0" for path in contents)
        )
        when = times.iso(times.days_before(self._now, days_ago))
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), when)
        head = commit_tree(repo, runner.run(repo, "write-tree"), repo.head, message, sign=False, env=dates)
        runner.run(repo, "update-ref", "HEAD", head)
        self.repo = repo._replace(head=head)
        return head


@contextmanager
def stage(now: datetime) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="hippo-", ignore_cleanup_errors=True) as folder:
        yield Stage(Path(folder).resolve(), now)
