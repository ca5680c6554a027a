"""Where one repository's brain and one user's own files are."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from hippo import config, files
from hippo.errors import HippoError, Malformed
from hippo.git.locate import NoRepository, Repo, locate

_LOCK_SECONDS = 120


class Store:
    """A view for one operation: HEAD and the settings are read once, on first use."""

    def __init__(self, start: Path | None, home: Path) -> None:
        self._start = start
        self.cwd = Path(os.path.realpath(start or os.curdir))
        self.home = Path(os.path.realpath(home))

    @cached_property
    def repo(self) -> Repo:
        return locate(self._start)

    @cached_property
    def settings(self) -> config.Settings:
        return config.team_settings(config.read_table(self.path(config.TEAM_FILE), config.TEAM_FILE))

    @cached_property
    def user(self) -> config.UserSettings:
        return config.user_settings(self.home)

    @property
    def repo_if_any(self) -> Repo | None:
        try:
            return self.repo
        except NoRepository:
            return None

    def reread_head(self) -> None:
        vars(self).pop("repo", None)

    def reread_settings(self) -> None:
        vars(self).pop("settings", None)

    @property
    def set_up(self) -> bool:
        return self.path(config.TEAM_FILE).is_file()

    def path(self, relative: str) -> Path:
        """A place in the work tree, refused if a symbolic link takes it anywhere else."""
        try:
            return files.inside(self.repo.root, relative)
        except Malformed as error:
            raise HippoError(str(error), "replace the link with a real file or folder") from None

    def repo_path(self, typed: str) -> str:
        """A path typed in the current folder, as a path from the root. One typed from the root works too."""
        root = self.repo.root
        here = Path(os.path.normpath(self.cwd / typed.replace("\\", "/")))
        if not here.exists() and (root / typed).exists():
            here = Path(os.path.normpath(root / typed))
        here = here if here.is_relative_to(root) else Path(os.path.realpath(here))
        if here == root:
            raise HippoError(f"{typed} is the whole repository", "name a file or folder inside it")
        try:
            return files.relative_path(here.relative_to(root).as_posix())
        except ValueError:
            raise HippoError(
                f"{typed} is not a path inside this repository", f"name a file or folder under {root}"
            ) from None

    @cached_property
    def sparse_gap(self) -> str | None:
        """The part of the brain that is committed, but that a sparse checkout leaves out."""
        if not (self.repo.git_dir / "info" / "sparse-checkout").exists():
            return None
        from hippo.git.worktree import left_out

        folders = (config.BRAIN_DIR, self.settings.notes_dir)
        return next((folder for folder in folders if left_out(self.repo, folder)), None)

    def warnings(self) -> list[str]:
        found = list(self.settings.warnings)
        if gap := self.sparse_gap:
            found.append(f"this sparse checkout leaves out {gap}/: run `git sparse-checkout add {gap}`")
        return found

    def require_whole(self) -> None:
        """Writing beside records that cannot be seen would repeat or overwrite them."""
        if gap := self.sparse_gap:
            raise HippoError(
                f"this sparse checkout leaves out {gap}/", f"run `git sparse-checkout add {gap}`"
            )

    @contextmanager
    def lock(self, *, personal: bool = False) -> Iterator[None]:
        """Held from reading the records to writing them, so that concurrent commands take turns."""
        import filelock

        folder = self.home if personal else self.repo.common_dir / "hippo"
        folder.mkdir(mode=0o700 if personal else 0o777, parents=True, exist_ok=True)
        try:
            with filelock.FileLock(folder / "write.lock", timeout=_LOCK_SECONDS, is_singleton=True):
                yield
        except filelock.Timeout:
            raise HippoError("another hippo command is still writing", "try again when it ends") from None
