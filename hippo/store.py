"""Says where one repository's brain and one user's own files are, and takes the write lock."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from hippo import config, files
from hippo.default_branch import BorrowedBrain, DefaultBranch, read_default_branch
from hippo.errors import HippoError, Malformed
from hippo.git.locate import NoRepository, Repo, locate

DEFAULT_TENANT = "default"
MEANING_DIR = "meaning"
_LOCK_SECONDS = 120
_HOME_REPOSITORY = "store"


class Access(NamedTuple):
    """Who is asking, and what they may see and do. The default is the user, at a command line."""

    private: bool = True
    """Whether transcripts, personal notes and unshared session records can be seen."""
    projects: frozenset[str] | None = None
    """Whose shared notes can be seen; None for every project's."""
    writes: bool = True
    """Without it, a recall renews nothing."""
    anywhere: bool = False
    """Outside a repository, the one in `$HIPPO_HOME` serves."""
    source: str = "cli"
    caller: str = ""
    """Tells one client's last recall from another's."""
    name: str | None = None
    """In records, in place of git's `user.name`."""


class Store:
    """The repository, paths and settings of one request. HEAD and the settings are read on first use."""

    def __init__(
        self, start: Path | None, home: Path, access: Access | None = None, *, caches: bool = True
    ) -> None:
        """Open the store. Without `caches`, reading it leaves every file as it was."""
        self._start, self.access, self._caches = start, access or Access(), caches
        self.cwd = Path(os.path.realpath(start or os.curdir))
        self.home = Path(os.path.realpath(home))

    @cached_property
    def repo(self) -> Repo:
        """Return the repository or, where the caller may work outside any, an empty one in `$HIPPO_HOME`."""
        try:
            return locate(self._start)
        except NoRepository:
            if not self.access.anywhere:
                raise
        # An empty repository, so that everything but history works as it does in any other.
        root = self.tenant_folder / _HOME_REPOSITORY
        if not (root / config.TEAM_FILE).exists():
            self._create_home_repository(root)
        return locate(root)

    def _create_home_repository(self, root: Path) -> None:
        from hippo.git.runner import initialise

        with self.lock(personal=True):
            if not (root / config.TEAM_FILE).exists():
                initialise(root)
                files.write_text(root / config.TEAM_FILE, files.read_template("starter/hippo.toml"))

    @property
    def at_home(self) -> bool:
        """Return whether the repository in `$HIPPO_HOME` stands in, because there is none here."""
        return self.access.anywhere and self.repo.root == self.tenant_folder / _HOME_REPOSITORY

    @cached_property
    def tenant(self) -> str:
        """Return the name in `HIPPO_TENANT`, or the default one."""
        name = os.environ.get("HIPPO_TENANT", "").strip() or DEFAULT_TENANT
        if len(name) > 64 or not re.fullmatch(r"[A-Za-z0-9][\w.@-]*", name, re.ASCII):
            raise HippoError(f"HIPPO_TENANT is {name!r}", "use up to 64 letters, digits, dots and hyphens")
        return name

    @cached_property
    def tenant_folder(self) -> Path:
        """Return the folder of this tenant's personal notes, shared notes and keys."""
        if self.tenant == DEFAULT_TENANT:
            return self.home
        # Some file systems ignore case, and a final dot.
        plain = self.tenant.lower().rstrip(".")
        return (
            self.home
            / "tenants"
            / (plain if plain == self.tenant else f"{plain}~{zlib.crc32(self.tenant.encode()):08x}")
        )

    @property
    def project(self) -> str:
        """Return the project's name, which is the same in every work tree of a clone."""
        if self.at_home:
            return "personal"
        common = self.repo.common_dir
        return common.parent.name if common.name == ".git" else common.name.removesuffix(".git")

    @cached_property
    def author(self) -> str | None:
        """Return the name to put in records: the caller's own, or else git's `user.name`."""
        from hippo.git.worktree import user_name

        return self.access.name or user_name(self.repo)

    @cached_property
    def default_branch(self) -> DefaultBranch:
        """Return what the default branch has that HEAD lacks."""
        return read_default_branch(self.repo, save=self._caches)

    @property
    def borrowed(self) -> BorrowedBrain | None:
        """Return the default branch's brain, if this branch is from before hippo."""
        return None if self.path(config.TEAM_FILE).exists() else self.default_branch.brain

    def team_table(self) -> dict[str, Any]:
        """Read the keys of the team's settings file, from the default branch if the brain is borrowed."""
        if brain := self.borrowed:
            return config.parse_table(lambda: brain.settings, f"{config.TEAM_FILE} on {brain.tip.name}")
        return config.read_table(self.path(config.TEAM_FILE), config.TEAM_FILE)

    @cached_property
    def settings(self) -> config.Settings:
        return config.team_settings(self.team_table())

    @cached_property
    def user(self) -> config.UserSettings:
        return config.user_settings(self.home)

    @property
    def repo_if_any(self) -> Repo | None:
        """Return the repository, or None outside any."""
        try:
            return None if self.at_home else self.repo
        except NoRepository:
            return None

    @property
    def vectors_folder(self) -> Path:
        """Return the folder of this clone's vectors or, outside any clone, of the user's own."""
        repo = self.repo_if_any
        return (repo.common_dir / "hippo" if repo else self.tenant_folder) / MEANING_DIR

    @property
    def meaning_switch(self) -> Path:
        """Return the path of the file that exists while search by meaning is on here."""
        return self.vectors_folder / "on.json"

    def take_repository_from(self, earlier: "Store") -> None:
        """Reuse what another store has read of the same, unchanged repository. None of it depends on the caller."""
        for name in ("repo", "default_branch", "settings"):
            if name in vars(earlier):
                setattr(self, name, getattr(earlier, name))

    def reread_head(self) -> None:
        with suppress(AttributeError):
            del self.repo
        with suppress(AttributeError):
            del self.default_branch

    def reread_settings(self) -> None:
        with suppress(AttributeError):
            del self.settings

    @property
    def is_set_up(self) -> bool:
        """Return whether there is a brain, in the work tree or borrowed from the default branch."""
        return self.path(config.TEAM_FILE).is_file() or self.borrowed is not None

    def path(self, relative: str) -> Path:
        """Return a path in the work tree, and refuse one that a symbolic link takes anywhere else."""
        try:
            return files.resolve_inside(self.repo.root, relative)
        except Malformed as error:
            raise HippoError(str(error), "replace the link with a real file or folder") from None

    def repo_path(self, typed: str) -> str:
        """Turn a path typed in the current folder, or from the root, into one from the root."""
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
                f"{typed} is not a path inside this repository",
                f"name a file or folder under {root if self.access.private else 'its root'}",
            ) from None

    @cached_property
    def sparse_gap(self) -> str | None:
        """Return the folder of the brain that is committed, but that a sparse checkout leaves out, if any."""
        if not (self.repo.git_dir / "info" / "sparse-checkout").exists():
            return None
        from hippo.git.worktree import is_sparse_in

        folders = (config.BRAIN_DIR, self.settings.notes_dir)
        return next((folder for folder in folders if is_sparse_in(self.repo, folder)), None)

    def warnings(self) -> list[str]:
        """Return the warnings about the settings and about a sparse checkout."""
        found = list(self.settings.warnings)
        if gap := self.sparse_gap:
            found.append(f"this sparse checkout leaves out {gap}/: run `git sparse-checkout add {gap}`")
        return found

    def require_whole_brain(self) -> None:
        """Refuse to go on unless all of the brain's files are in the work tree."""
        self.require_readable_brain()
        if brain := self.borrowed:
            raise HippoError(brain.reason, brain.remedy)

    def require_readable_brain(self) -> None:
        """Refuse to write if a sparse checkout hides records, which the write could repeat or overwrite."""
        if gap := self.sparse_gap:
            raise HippoError(
                f"this sparse checkout leaves out {gap}/", f"run `git sparse-checkout add {gap}`"
            )

    @contextmanager
    def lock(self, *, personal: bool = False) -> Iterator[None]:
        """Hold the write lock, from reading the records to writing them, so that commands take turns."""
        import filelock

        if not personal and self.repo.in_own_hook:
            # The command that runs the hook holds the lock, and is waiting for this one.
            yield
            return
        folder = self.home if personal else self.repo.common_dir / "hippo"
        folder.mkdir(mode=0o700 if personal else 0o777, parents=True, exist_ok=True)
        try:
            with filelock.FileLock(folder / "write.lock", timeout=_LOCK_SECONDS, is_singleton=True):
                yield
            # Not every write is a file: the holder may have made a commit or deleted a note.
            files.count_write()
        except filelock.Timeout:
            raise HippoError("another hippo command is still writing", "try again when it ends") from None
