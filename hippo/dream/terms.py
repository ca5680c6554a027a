"""Picks out the names, paths, numbers and words of a text, by which notes are matched against code."""

import re

from hippo.index import tokens

_TOKEN = re.compile(r"\d+(?:\.\d+)+|\w+(?:-\w+)*")
_CODE = re.compile(r"(?ms)^ {0,3}(```+|~~~+)[^\n]*\n(.*?)^ {0,3}\1|`([^`\n]+)`")
# In prose, a name gives itself away by an underscore, an inner capital, a call's bracket or an option's dashes.
_BARE_NAME = re.compile(r"\b\w+_\w+|\b\w*[a-z][A-Z]\w*|\b\w+(?=\()|(?<=--)[A-Za-z]\w*(?:-\w+)*")
_PATH = re.compile(r"(?<![\w/:.-])\.?\w[\w.-]*(?:(?:/[\w.-]*\w)+|\.[A-Za-z]\w{0,9})(?![\w(])")
_MAX_TOKEN = 80


def tokens_in(text: str) -> set[str]:
    """Return a text's identifiers, words and numbers as they are spelt. `dry-run` counts whole and in parts."""
    found = {token for token in _TOKEN.findall(text) if len(token) <= _MAX_TOKEN}
    return found | {part for token in found if "-" in token for part in token.split("-")}


def names_in(prose: str) -> set[str]:
    """Return the names that a note cites: whatever is in its code spans, and what looks like code outside them."""
    spans = " ".join(block or span for _, block, span in _CODE.findall(prose))
    found = {*_TOKEN.findall(spans), *_BARE_NAME.findall(prose)}
    return {
        name
        for name in found
        if 1 < len(name) <= _MAX_TOKEN and not name[0].isdigit() and name.lower() not in tokens.STOP_WORDS
    }


def paths_in(prose: str) -> list[str]:
    """Return what could be a file's path or name. Many are not, such as `os.environ` and `and/or`."""
    return list(dict.fromkeys(_PATH.findall(prose)))


def is_path(name: str) -> bool:
    """Tell a result of `paths_in` from one of `names_in`."""
    return "/" in name or "." in name


def words_in(text: str) -> set[str]:
    """Return a text's words without their endings, including the parts of identifiers and whole versions."""
    words = set(tokens.distinct_words(text)) - tokens.STOP_WORDS
    stems = {tokens.rough_stem(word) for word in words if len(word) > 1}
    return stems | set(re.findall(r"\d+\.\d+", text))
