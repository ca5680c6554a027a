"""What `recall --why` adds to a hit. A dataclass takes a millisecond to define, so other recalls do not load this."""

from dataclasses import dataclass

from hippo.search.strengths import Strength


@dataclass(frozen=True)
class Why:
    """The score is `match` times `weight`, over the best hit's."""

    match: float
    terms: dict[str, float]
    """Each word of the query that it has, with its rarity."""
    weight: float
    strength: Strength | None
