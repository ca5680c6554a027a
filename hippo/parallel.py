"""Runs work in other processes, while this one writes the results.

A helper ends when its pipe closes, so a killed command leaves nothing running. multiprocessing would not do:
it forks a server's threads, or runs the main script of whoever imports hippo again.
"""

import gc
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import cycle, islice
from typing import IO, Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 10
# With more, they would wait for the writer.
_MOST = 4


class HelperStopped(Exception):
    """A helper process did not start, or ended before its work did."""


@contextmanager
def run_in_subprocess(work: Callable[[], Iterable[Result]]) -> Iterator[Iterator[Result]]:
    """Start `work` in another process, which is stopped at the end of the block, and give its results.

    It has to pickle, as a `partial` of a module's function does. Only reading the results raises HelperStopped.
    """
    command = [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve()"]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))}
    with ExitStack() as stack:
        output = None
        # Through a pipe, handing over the work would wait for the helper to start.
        with suppress(OSError), tempfile.TemporaryFile() as given:
            pickle.dump(work, given)
            given.seek(0)
            helper = subprocess.Popen(
                command, env=env, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            output = stack.enter_context(helper).stdout
            stack.callback(helper.kill)
        yield _read_results(output)


def _read_results(output: IO[bytes] | None) -> Iterator[Any]:
    if output is None:
        raise HelperStopped
    try:
        while sent := pickle.load(output):
            yield sent[0]
    except (EOFError, OSError, pickle.UnpicklingError) as error:
        raise HelperStopped from error


def parallel_map(
    work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], *, size: int, least: int
) -> Generator[Result, None, None]:
    """Give `work` the items in chunks of this size, on several cores, and yield the items' results in order.

    Fewer than `least` items are not worth starting helpers for. If a helper stops, the rest is done in this
    process too, where its error can be seen.
    """
    chunks = [items[at : at + size] for at in range(0, len(items), size)]
    count = min(os.cpu_count() or 1, _MOST, len(chunks)) if len(items) >= least else 0
    done = 0
    with suppress(HelperStopped), ExitStack() as stack:
        shares = (partial(map, work, chunks[n::count]) for n in range(count))
        helpers = [stack.enter_context(run_in_subprocess(share)) for share in shares]
        for helper in islice(cycle(helpers), len(chunks)):
            yield from next(helper)
            done += 1
    for chunk in chunks[done:]:
        yield from work(chunk)


def serve() -> None:
    """Do the work that arrives on standard input, in the helper process, and send its results back.

    A pipe holds less than a result, so a thread feeds it, and the work goes on while the writer commits.
    """
    gc.set_threshold(100_000)
    ahead = queue.Queue[tuple[object, ...]](_AHEAD)

    def send() -> None:
        try:
            while True:
                sys.stdout.buffer.write(pickle.dumps(sent := ahead.get()))
                sys.stdout.flush()
                if not sent:
                    return
        finally:
            os._exit(0)  # After a broken pipe too, or the work would wait on the queue for ever.

    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    for result in pickle.load(sys.stdin.buffer)():
        ahead.put((result,))
    ahead.put(())
    sender.join()
