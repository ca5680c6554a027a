"""Lets threads take turns, with a limit on how long one can hold up the next."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class ExpiringLock:
    """Works as a lock that is given up after so many seconds, even if its holder has not finished."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._condition = seconds, threading.Condition()
        self._taken_until = 0.0

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Wait until the current turn ends or runs out, and then run the block as the next."""
        with self._condition:
            while (left := self._taken_until - time.monotonic()) > 0:
                self._condition.wait(left)
            self._taken_until = own_end = time.monotonic() + self._seconds
        try:
            yield
        finally:
            with self._condition:
                if self._taken_until == own_end:
                    self._taken_until = 0.0
                    self._condition.notify()
