"""The one exception that leaves the library."""


class HippoError(Exception):
    """A failure that the user can act on: `message` says what is wrong, `hint` what to do next."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return self.message


class NoSuchChoice(HippoError):
    """A word is not one of the allowed choices. On the command line, that is a usage error."""


class Malformed(ValueError):
    """Stored text that cannot be read. The caller knows the file, and names it."""


def describe_error(error: Exception) -> str:
    """Return the system's words for an error, without its number and path."""
    return getattr(error, "strerror", None) or str(error)


class NoSuchNote(HippoError):
    """No note has the id or path that was typed."""

    def __init__(self, typed: str) -> None:
        super().__init__(f"no note has the id {typed!r}", "`hippo notes --all` lists every id")
        self.typed = typed
