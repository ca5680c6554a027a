"""Runs a program as if hippo were not in between: its input, output, signals and exit status pass through."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

_TAIL_BYTES = 2_000_000
# After the program has ended, something that it started may still hold its output open.
_LINGER_SECONDS = 0.5


class Finished(NamedTuple):
    status: int
    """As a shell gives it: 128 and the signal's number, for one that was killed."""
    out: str
    err: str
    """The end of each."""


class _Copy(threading.Thread):
    def __init__(self, source: IO[bytes], target: int) -> None:
        super().__init__(daemon=True)
        self._source, self._to, self.tail = source, target, bytearray()
        self._waiting_since: float | None = None
        self.start()

    def run(self) -> None:
        # When our reader has gone, closing the pipe tells the program so.
        with self._source, suppress(OSError):
            while True:
                self._waiting_since = time.monotonic()
                data = os.read(self._source.fileno(), 1 << 16)
                self._waiting_since = None
                if not data:
                    return
                self.tail += data
                del self.tail[:-_TAIL_BYTES]
                while data:
                    data = data[os.write(self._to, data) :]

    def finish(self, ended: float) -> str:
        """A slow reader is waited for, and a silent straggler is not."""
        while self.is_alive() and not (
            (since := self._waiting_since) and time.monotonic() - max(since, ended) > _LINGER_SECONDS
        ):
            self.join(0.05)
        return bytes(self.tail).decode("utf-8", "replace")


def _feed(target: IO[bytes], preface: str) -> None:
    with suppress(OSError), target:
        data = preface.encode("utf-8", "replace")
        while data:
            data = data[os.write(target.fileno(), data) :] or (b"" if os.isatty(0) else os.read(0, 1 << 16))


def _heard_it_too(number: int) -> bool:
    """A terminal sends its own signals to the whole foreground group, and a second Ctrl-C means more than one."""
    if sys.platform == "win32":
        return number == signal.SIGINT
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return number in (signal.SIGINT, signal.SIGQUIT) and os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


@contextmanager
def _forwarding(processes: "list[subprocess.Popen[bytes]]", early: list[int]) -> Iterator[None]:
    def forward(number: int, frame: object) -> None:
        if not processes:
            early.append(number)
        elif not _heard_it_too(number):
            processes[0].send_signal(number)

    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2") * (
        threading.current_thread() is threading.main_thread()
    )
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    # One that is ignored, as under nohup, stays so for the program.
    before = {
        number: signal.signal(number, forward)
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def relay(command: Sequence[str], cwd: os.PathLike[str], env: Mapping[str, str], preface: str) -> Finished:
    """`preface` goes before our own input. Raises OSError if the program cannot be started."""
    processes: list[subprocess.Popen[bytes]] = []
    early: list[int] = []
    pipe = subprocess.PIPE
    with _forwarding(processes, early):
        process = subprocess.Popen(
            command, bufsize=0, cwd=cwd, env=env, stdin=pipe if preface else None, stdout=pipe, stderr=pipe
        )
        processes.append(process)
        for number in early:
            process.send_signal(number)
        if process.stdin:
            threading.Thread(target=_feed, args=(process.stdin, preface), daemon=True).start()
        copies = [
            _Copy(stream, number)
            for number, stream in enumerate((process.stdout, process.stderr), 1)
            if stream
        ]
        status = process.wait()
    ended = time.monotonic()
    out, err = (copy.finish(ended) for copy in copies)
    return Finished(status if status >= 0 else 128 - status, out, err)
