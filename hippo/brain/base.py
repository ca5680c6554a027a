"""Opens a brain and runs one operation on it. Every mixin of `Brain` builds on this."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from hippo import files
from hippo.config import home_folder
from hippo.errors import HippoError, NoSuchNote
from hippo.index.workspace import Workspace
from hippo.progress import Progress, ignore_progress

if TYPE_CHECKING:
    from hippo.index.view import View
    from hippo.store import Access

Result = TypeVar("Result")


def as_tuple(values: str | Sequence[str]) -> tuple[str, ...]:
    """Return the values as a tuple, taking a lone string as one value and not as its characters."""
    return (values,) if isinstance(values, str) else tuple(values)


def _keep_copies(view: View, changed: dict[Path, bytes | None]) -> None:
    """Keep a second copy of what an operation wrote. The writes have succeeded, so a failure here fails nothing."""
    from hippo.undo.copies import save_copies

    with suppress(HippoError, OSError):
        save_copies(view.store, changed)


class Base:
    """Holds the workspace and the access rights that each method of `Brain` runs with."""

    def __init__(
        self, _start: Path | None, _home: Path, _progress: Progress, _access: Access | None = None
    ) -> None:
        self._workspace, self._access = Workspace(_start, _home, _progress), _access

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] | None = None,
        *,
        home: str | os.PathLike[str] | None = None,
        progress: Progress = ignore_progress,
    ) -> Self:
        """`path` is any folder of a work tree; `home` stands in for `$HIPPO_HOME`.

        Long work calls `progress` with a label, the units done and the units in all.
        """
        start = None if path is None else Path(path).absolute()
        return cls(start, home_folder(home), progress)

    def _run(self, operation: Callable[[View], Result], *, anywhere: bool = False) -> Result:
        """Run the operation on a fresh view of the brain. With `anywhere`, it needs no repository."""
        from hippo.private_files import protect_existing_files
        from hippo.store import Access

        def request(view: View) -> Result:
            protect_existing_files(view.store)
            with files.watch_changes() as changed:
                try:
                    return operation(view)
                except NoSuchNote as error:
                    from hippo.undo.vanished import refuse_vanished

                    refuse_vanished(view.store, error.typed)
                    raise
                finally:
                    if changed:
                        _keep_copies(view, changed)

        return self._workspace.run(request, self._access or Access(anywhere=anywhere))
