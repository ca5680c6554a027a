"""A sentence as a list of words, names and quantities."""

import re
from functools import lru_cache
from typing import NamedTuple

from hippo.claims import grammar
from hippo.claims.families import FAMILIES
from hippo.claims.quantities import quantity_at
from hippo.claims.synonyms import PHRASES, canonical

_TOKEN = re.compile(
    r"""`[^`]+`|"[^"\s]+"|(?:--?|[~.]{0,2}/|[.$€£#@])?\w(?:[\w./@+%-]|[:,](?=\d)|://|=(?=\w))*|[,;:()—–=%/]| - """
)
_CONTRACTION = re.compile(r"(?i)\b(can)(?:'t|not)\b|\b(w)on't|n't\b|'(?:s|re|ll|ve)\b")
_LITERAL = re.compile(r"[/_.@#=\d]|^-|[a-z][A-Z]")
_PHRASE_STARTS = {phrase[0] for phrase in PHRASES}
_FUNCTION_WORDS = (
    grammar.AUXILIARIES
    | grammar.DETERMINERS
    | grammar.PRONOUNS
    | grammar.PREPOSITIONS
    | grammar.CONDITIONS
    | grammar.EXCEPTIONS
    | grammar.NEGATIONS
    | grammar.EARLIER
    | grammar.LATER
    | grammar.FILLERS
    | {"instead-of", "without", "because", "whereas", "although", "though", "otherwise"}
)
# "un" and "non" deny what follows, in these.
_DENIED = re.compile(r"non-?(\w{4,})|un(?!signed|stable)(\w{3,}(?:ed|able))")


class Token(NamedTuple):
    word: str
    """In lower case."""
    root: str
    shown: str
    sort: str
    """One of function, word, name, or the dimension of a quantity."""


def _expand(match: re.Match[str]) -> str:
    return "can not" if match[1] else "will not" if match[2] else " not" if match[0][0] in "nN" else ""


@lru_cache(maxsize=50_000)
def _classify(shown: str, first: bool) -> tuple[Token, ...]:
    quoted = shown[0] in '`"'
    shown = shown.strip('`"')
    word = shown.lower()
    root = canonical(word)
    if not quoted and (word in _FUNCTION_WORDS or not any(map(str.isalnum, word))):
        return (Token(word, root, shown, "function"),)
    if root in FAMILIES or word in ("true", "false"):
        return (Token(word, root, shown, "word"),)
    if quoted or _LITERAL.search(shown):
        return (Token(word, root.removeprefix("./").rstrip("/"), shown, "name"),)
    if denied := _DENIED.fullmatch(word):
        return (Token("not", "not", "not", "function"), *_classify(denied[1] or denied[2], True))
    if "-" in word:
        return tuple(token for part in shown.split("-") if part for token in _classify(part, True))
    proper = shown[0].isupper() and not first and not shown.rstrip("s").isupper()
    return (Token(word, root, shown, "name" if proper and root not in grammar.LIGHT else "word"),)


def _phrase_at(words: list[str], at: int) -> tuple[str, int] | None:
    for length in (3, 2):
        phrase = tuple(words[at : at + length])
        if phrase in PHRASES:
            return PHRASES[phrase], len(phrase)
    return None


def _is_product(token: Token) -> bool:
    if token.word in ("version", "release", "python", "node", "java", "go", "tls"):
        return True
    known = token.sort == "name" or token.root in FAMILIES
    return known and token.shown[:1].isupper() and not FAMILIES.get(token.root, "-")[0].startswith("value")


def tokenise(text: str) -> list[Token]:
    found = [each.rstrip(".-").strip() or "—" for each in _TOKEN.findall(_CONTRACTION.sub(_expand, text))]
    found = ["—" if each == "-" else each for each in found if each.strip('`" ')]
    words = [each.lower().strip("`") for each in found]
    tokens: list[Token] = []
    at = 0
    while at < len(found):
        if words[at] in _PHRASE_STARTS and (phrase := _phrase_at(words, at)):
            tokens += _classify(phrase[0], True)
            at += phrase[1]
        elif quantity := quantity_at(words, at, bool(tokens) and _is_product(tokens[-1])):
            shown = " ".join(found[at : at + quantity.length]).replace("`", "")
            tokens.append(Token(words[at], quantity.amount, shown, quantity.dimension))
            at += quantity.length
        else:
            tokens += _classify(found[at], at == 0 or found[at - 1] == ":")
            at += 1
    return tokens
