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
    """A word that is not one of a fixed few. On the command line, that is misuse."""


class Malformed(ValueError):
    """Stored text that cannot be read. The caller knows the file, and names it."""


def cause(error: Exception) -> str:
    """For a message that names the file itself: the system's words, without the number and path."""
    return getattr(error, "strerror", None) or str(error)
