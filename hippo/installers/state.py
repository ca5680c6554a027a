"""How one integration stands."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hook:
    target: str
    state: str
    """`installed`, `absent`, `edited` (by hand, and so left alone) or `manual` (see `advice`)."""
    path: str
    changed: bool = False
    advice: str = ""
