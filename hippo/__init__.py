"""A team's memory for coding agents, kept in the team's git repository.

`Brain` and `HippoError` are the library. Every other module is private and may change.
"""

from typing import TYPE_CHECKING

from hippo.errors import HippoError

if TYPE_CHECKING:
    from hippo.brain import Brain

__version__ = "0.1.0"
__all__ = ["Brain", "HippoError", "__version__"]


def __getattr__(name: str) -> "type[Brain]":
    """Import `Brain` on first use. Every hook imports this package, and none needs it."""
    if name != "Brain":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hippo.brain import Brain

    return Brain


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
