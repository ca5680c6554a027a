"""Finds and masks the runs of words that one text has taken from another."""

import itertools
import re
from collections.abc import Iterable

from hippo.index import tokens

# A character of Chinese, Japanese or Thai counts as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff]|[^\W\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff]+")
# Three words in a row are often shared by chance.
_MASKED_WORDS = 4


def _runs(text: str, size: int) -> list[tuple[str, ...]]:
    """Return every run of `size` consecutive words in the text, ignoring case."""
    words = [word.casefold() for word in _WORD.findall(text)]
    return [tuple(words[at : at + size]) for at in range(len(words) - size + 1)]


def without_quotes(text: str, sources: Iterable[str]) -> str:
    """Replace with `[…]` each run of four or more words that the text shares with a source."""
    private = {run for source in sources for run in _runs(source, _MASKED_WORDS)}
    starts = [at for at, run in enumerate(_runs(text, _MASKED_WORDS)) if run in private]
    hidden = {at + offset for at in starts for offset in range(_MASKED_WORDS)}
    positions = itertools.count()
    masked = _WORD.sub(lambda word: "\0" if next(positions) in hidden else word[0], text)
    return re.sub(r"\0(?:[^\w\n\0]*\0)*", "[…]", masked)


def leading_words(text: str) -> set[str]:
    """Return the distinct words at the start of a text, as much as a query may hold, without stop words."""
    return set(tokens.distinct_words(text[: tokens.MAX_QUERY_CHARACTERS])) - tokens.STOP_WORDS
