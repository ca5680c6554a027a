"""Reading, writing and hashing files, inside a boundary, and finding programs."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PureWindowsPath

from hippo.errors import Malformed

MAX_BYTES = 1_000_000
"""The largest note, event or settings file."""
_USUAL_BYTES = 16_000

# File systems round times to as much as two seconds.
_CLOCK_TICK_NS = 2_000_000_000

_writes = ContextVar("writes", default=0)
_changed = ContextVar[dict[Path, bytes | None] | None]("changed", default=None)
_WATCHED_SUFFIXES = (".md", ".markdown", ".yaml", ".toml")


def count_write() -> None:
    """Record that this thread has changed something lasting, so that its operation is never run again."""
    _writes.set(_writes.get() + 1)


def writes_so_far() -> int:
    return _writes.get()


@contextmanager
def watch_changes() -> Iterator[dict[Path, bytes | None]]:
    """Yield a dictionary that gains each text file that this thread changes, with its content from before."""
    changed: dict[Path, bytes | None] = {}
    token = _changed.set(changed)
    try:
        yield changed
    finally:
        _changed.reset(token)


def announce_change(path: Path) -> None:
    """Tell `watch_changes` that a file is about to change. Writing and deleting here do so themselves."""
    changed = _changed.get()
    if changed is not None and path not in changed and path.name.lower().endswith(_WATCHED_SUFFIXES):
        changed[path] = read_if_present(path)


def read_if_present(path: Path) -> bytes | None:
    """Read a file as `read_bytes` does, or return None if there is no such file."""
    return read_bytes(path) if path.is_file() else None


def delete(path: Path) -> None:
    """Delete a file, if it is there."""
    announce_change(path)
    path.unlink(missing_ok=True)
    count_write()


def read_bytes(path: Path | str) -> bytes:
    """Read a file, stopping one byte past the size limit, so that `decode` can refuse a larger one."""
    with open(path, "rb") as file:
        # Making room for a megabyte takes longer than reading a usual file.
        start = file.read(_USUAL_BYTES)
        return start if len(start) < _USUAL_BYTES else start + file.read(MAX_BYTES + 1 - _USUAL_BYTES)


def decode(data: bytes) -> str:
    """Return a file's text exactly as saved, or raise Malformed if it is too large or not UTF-8."""
    if len(data) > MAX_BYTES:
        raise Malformed("it is larger than 1 MB")
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Malformed(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        raise Malformed("it holds NUL bytes; save the file as UTF-8")
    return text


def read_text(path: Path) -> str:
    """Read a file's text exactly as saved, with its byte-order mark and line ends."""
    return decode(read_bytes(path))


def normalise_newlines(text: str) -> str:
    """Return the text with LF line ends and no byte-order mark."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def stored_hash(text: str) -> str:
    """Return `sha256:` and the digest of the text with LF line ends, as records store it."""
    import hashlib

    return "sha256:" + hashlib.sha256(normalise_newlines(text).encode("utf-8", "replace")).hexdigest()


def fingerprint(kind: str, text: str) -> str:
    """Return a short name for a text: its kind, a colon and 16 hex digits of its hash."""
    return f"{kind}:{stored_hash(text)[7:23]}"


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file atomically."""
    write_bytes(path, text.encode("utf-8"))


def write_bytes(path: Path, data: bytes, *, private: bool = False) -> None:
    """Write a file atomically, so that readers see the old one or the new one, and never a part.

    A `private` file is readable by its owner alone from the start.
    """
    announce_change(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(
            temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)
        ) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists() and not private:
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
        count_write()
    finally:
        temporary.unlink(missing_ok=True)


def relative_path(typed: str) -> str:
    """Return a stored path in its normal form. Raises Malformed if it leaves its folder or enters .git."""
    parts = [part for part in typed.strip().replace("\\", "/").split("/") if part not in ("", ".")]
    if PureWindowsPath(typed.strip()).anchor or ".." in parts or "\0" in typed:
        raise Malformed(f"{typed!r} leaves the repository")
    if any(part.lower().rstrip(". ") in (".git", "git~1") for part in parts):
        raise Malformed(f"{typed!r} is inside .git")
    if not parts:
        raise Malformed(f"{typed!r} names no file or folder inside the repository")
    return "/".join(parts)


def resolve_inside(root: Path, relative: str) -> Path:
    """Return the real location of a path under `root`. Raises Malformed if a link leads out or into .git."""
    # In strings, which take half the time of paths; a first index asks this of every file.
    real, start = os.path.realpath(os.path.join(root, relative)), os.path.join(root, "")
    within = os.path.normcase(real + os.sep).startswith(os.path.normcase(start))
    if within and ".git" not in real[len(start) :].lower().split(os.sep):
        return Path(real)
    raise Malformed(f"{relative} leads outside the repository through a symbolic link")


def is_under(path: str, folder: str) -> bool:
    """Return whether a relative path is a folder, or lies inside it."""
    return path == folder or path.startswith(folder + "/")


def is_settled(*times_ns: int) -> bool:
    """Return whether a file with these times is old enough that a further change must give it new ones."""
    now = time.time_ns()
    return all(abs(now - stamp) > _CLOCK_TICK_NS for stamp in times_ns)


def templates_folder() -> Path:
    """Return the folder of templates, which a wheel has inside the package and a checkout beside it."""
    package = Path(__file__).parent
    return package / "templates" if (package / "templates").is_dir() else package.parent / "templates"


def read_template(name: str) -> str:
    """Read one of the files in `templates/`."""
    return normalise_newlines(read_text(templates_folder() / name))


def find_program(name: str) -> str | None:
    """Return the full path of a program, or None if it is not installed.

    A bare name is looked for only in PATH's absolute folders. Windows and `shutil.which` would try the current
    folder first, where a repository may have put a program of that name.
    """
    name = os.path.expanduser(name)
    if os.path.dirname(name):
        places = [os.path.abspath(name)]
    else:
        folders = (folder.strip('"') for folder in os.get_exec_path())
        places = [os.path.join(folder, name) for folder in folders if os.path.isabs(folder)]
    endings = [""]
    if sys.platform == "win32":
        known = (os.environ.get("PATHEXT") or ".COM;.EXE;.BAT;.CMD").lower().strip(";").split(";")
        if not name.lower().endswith(tuple(known)):
            endings = known
    candidates = (place + ending for place in places for ending in endings)
    return next((each for each in candidates if os.path.isfile(each) and os.access(each, os.X_OK)), None)


def require_program(name: str) -> str:
    """Return what `find_program` does, or raise FileNotFoundError, as starting a missing program would."""
    if program := find_program(name):
        return program
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
