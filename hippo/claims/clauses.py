"""Cuts a sentence into clauses that each assert one thing, and finds the verb of each."""

from collections.abc import Iterator

from hippo.claims import grammar
from hippo.claims.tokens import Token

_IS = Token("is", "is", "is", "function")
_INSTEAD = Token("instead-of", "instead-of", "not", "function")
_BREAKS = frozenset({";", "—", "–", "but", "whereas", "so", "although", "though"})
_REASONS = frozenset({"because", "otherwise", "which"})
_COMMANDS = frozenset({"never", "always", "do", "must", "use", "prefer", "avoid", "please", "only"})
_BEFORE_A_NOUN = grammar.DETERMINERS | grammar.PREPOSITIONS
_STATES = grammar.DENYING | grammar.REQUIRING | grammar.PERMITTING | grammar.LIGHT


def verb_of(clause: list[Token]) -> int:
    """Where the predicate starts: 0 in a command, and -1 if no verb is known."""
    if clause[0].word in _COMMANDS and clause[0].word != "only":
        return 0
    likely = -1
    for at, token in enumerate(clause):
        if token.word in grammar.AUXILIARIES:
            return at
        if at and token.word in _OPENS_A_CLAUSE:
            break
        if at and likely < 0 and token.sort == "word" and token.root in grammar.VERBS:
            before = clause[at - 1].word
            # One of a subject and its verb ends in s, and a command's verb does not.
            agrees = token.word.endswith("s") != before.endswith("s") or before in (
                "we",
                "you",
                "they",
                "redis",
                "postgres",
            )
            if (
                (agrees or before in _COMMANDS)
                and before not in _BEFORE_A_NOUN
                and not token.word.endswith(("ing", "ed"))
            ):
                likely = at
    first = clause[0]
    if (
        first.root in grammar.VERBS
        and not first.word.endswith(("s", "ing", "ed"))
        and (likely < 2 or any(token.sort == "function" for token in clause[:likely]))
    ):
        return 0
    return likely


_OPENS_A_CLAUSE = grammar.CONDITIONS | grammar.EXCEPTIONS | {"before", "after", "until"}


def is_past(clause: list[Token]) -> bool:
    """Whether it tells what happened, or what might, and not what holds."""
    present = False
    for at, token in enumerate(clause):
        word, following = token.word, clause[at + 1].word if at + 1 < len(clause) else ""
        if word in grammar.CONDITIONS and present:
            break
        if word in grammar.UNREAL or (
            word == "last" and following in ("year", "month", "week", "quarter", "night")
        ):
            return True
        if word in ("in", "until") and following in ("the-past", *_YEARS):
            return True
        if at and not present and word.endswith("ed") and not word.endswith("eed") and token.sort == "word":
            before = clause[at - 1]
            if before.word not in _BEFORE_A_NOUN and before.word != "not" and verb_of(clause) < 0:
                return before.word in ("we", "i") or token.root not in _STATES or token.word == "used"
        present = present or word in grammar.AUXILIARIES
    return False


_YEARS = frozenset(map(str, range(1990, 2040)))


def _without_asides(tokens: list[Token]) -> list[Token]:
    """A short aside names a place or a value, and a long one explains."""
    kept: list[Token] = []
    opened = -1
    for token in tokens:
        if token.word == "(":
            opened = len(kept)
        elif token.word != ")":
            kept.append(token)
        elif opened >= 0:
            if len(kept) - opened > 3:
                del kept[opened:]
            elif kept[opened:] and kept[opened].word in ("not", "never"):
                kept[opened] = _INSTEAD
            opened = -1
    return kept


def _starts_clause(rest: list[Token]) -> bool:
    if len(rest) < 2:
        return False
    verb = verb_of(rest)
    return verb >= 0 or (rest[0].root in grammar.VERBS and rest[1].sort != "word")


def _pieces(tokens: list[Token]) -> Iterator[list[Token]]:
    piece: list[Token] = []
    explaining = False
    for at, token in enumerate(tokens):
        word = token.word if token.sort == "function" else ""
        rest = tokens[at + 1 :] if word in (",", ":", "=", "and") else []
        if word == "," and rest and rest[0].word in ("not", "never") and not _starts_clause(rest[1:]):
            piece.append(_INSTEAD)
        elif word in ("not", "never") and piece and piece[-1] is _INSTEAD:
            continue
        elif word in (":", "=") and piece and (len(piece) < 3 or verb_of(piece) < 0):
            piece.append(token._replace(word=",") if len(rest) > 3 and _starts_clause(rest) else _IS)
        elif (
            word in _BREAKS
            or word in _REASONS
            or word == ":"
            or (word in ("since", "as") and piece and piece[-1].word == ",")
            or (
                word in ("and", ",")
                and piece
                and piece[0].word not in _OPENS_A_CLAUSE
                and not any(each.word in ("then", "first") for each in tokens)
                and rest
                and rest[0].word not in _OPENS_A_CLAUSE
                and verb_of(piece) >= 0
                and _starts_clause(rest)
            )
        ):
            if piece and not explaining:
                yield piece
            piece, explaining = [], word in _REASONS or word in ("since", "as")
        elif piece or word not in ("and", ","):
            piece.append(token)
    if piece and not explaining:
        yield piece


def _main_first(clause: list[Token]) -> list[Token]:
    """ "Before merging, run the tests" becomes "run the tests before merging"."""
    first = clause[0].word
    if first in _OPENS_A_CLAUSE or first in grammar.PREPOSITIONS or first == "instead-of":
        words = [token.word for token in clause]
        if "," in words[:-1]:
            cut = words.index(",")
            return [*clause[cut + 1 :], clause[cut], *clause[:cut]]
        for cut, word in enumerate(words[2:6], 2):
            if word in _COMMANDS or word in ("the", "we", "you"):
                return [*clause[cut:], Token(",", ",", ",", "function"), *clause[:cut]]
    return clause


def clauses(tokens: list[Token], subject: list[Token]) -> Iterator[list[Token]]:
    """`subject` is what "it" stands for, and is kept up to date for the next sentence."""
    for number, piece in enumerate(_pieces(_without_asides(tokens))):
        clause = _main_first(piece)
        first = clause[0]
        if first.word in grammar.PRONOUNS:
            clause = [*subject, *clause[1:]] if subject else clause
        elif number and (
            first.word in ("is", "are", "has") or (first.root in grammar.VERBS and verb_of(clause) < 0)
        ):
            clause = [*subject, *clause]
        elif (verb := verb_of(clause)) >= 0:
            subject[:] = clause[:verb]
        if not is_past(clause):
            yield clause
