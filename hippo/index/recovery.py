"""Forms a request's error boundary: repairs damaged indexes, tries again, and explains what still fails."""

import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from hippo.errors import HippoError, describe_error
from hippo.files import writes_so_far
from hippo.index import database
from hippo.index.connections import Connections, Storage

if TYPE_CHECKING:
    from hippo.index.view import View

Result = TypeVar("Result")


def run(
    open_view: "Callable[[Connections], View]",
    operation: "Callable[[View], Result]",
    connections: Connections | None = None,
) -> Result:
    """Run the operation on a view, and turn a failure of an index or of the disk into a HippoError.

    The first try uses `connections`, if they are given. They are closed if there is a second.
    """
    try:
        return _run_with_retries(open_view, operation, connections or Connections())
    except UnicodeEncodeError:
        raise HippoError("the input is not valid UTF-8 text", "convert it to UTF-8") from None
    except UnicodeDecodeError as error:
        raise HippoError(f"some text is not valid UTF-8: {error}", "convert it to UTF-8") from None
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise HippoError(
            f"{place}{describe_error(error)}", "check the path, its permissions and the free space"
        ) from None
    except sqlite3.Error as error:
        raise HippoError(
            f"an index cannot be read or written: {error}",
            "check the free space, that $HIPPO_HOME can be written, and that Python's SQLite has FTS5",
        ) from None


def _run_with_retries(
    open_view: "Callable[[Connections], View]",
    operation: "Callable[[View], Result]",
    connections: Connections,
) -> Result:
    """Run the operation, and run it again if an index fails before it has written anything.

    The next try has the damaged files rebuilt or, where none is damaged, keeps the indexes in memory.
    """
    writes, storage, repaired = writes_so_far(), Storage.FILES, False
    repairs: list[str] = []
    while True:
        view = open_view(connections)
        view.repairs = repairs
        try:
            return operation(view)
        except database.ERRORS as error:
            unavailable = database.is_unavailable(error)
            found_damage = not (unavailable or repaired) and _repair(view, error)
            if writes_so_far() != writes:
                advice = "the damaged index will be rebuilt" if found_damage else "check the free space"
                raise HippoError(
                    f"an index failed after this command had begun to write: {error}",
                    f"{advice}; what was written is kept, so look at `git status` before you run it again",
                ) from None
            if found_damage:
                repaired = True
            elif storage is not Storage.FILES or isinstance(error, UnicodeDecodeError):
                raise
            else:
                storage = Storage.COPIES if unavailable else Storage.EMPTY
        finally:
            view.close()
        connections.close()
        repairs, connections = view.repairs, Connections(storage)


def _repair(view: "View", error: Exception) -> bool:
    """Delete or salvage the damaged files that the view used, and return whether there were any."""
    discarded = view.connections.discard_damaged(error)
    if not view.uses_turns:
        return discarded
    from hippo.index.turns import salvage

    salvaged = salvage.repair(view.store.home)
    view.repairs += salvaged
    return discarded or bool(salvaged)
