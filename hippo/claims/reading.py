"""From a note's text to its claims."""

from functools import lru_cache

from hippo.claims import grammar
from hippo.claims.claim import Claim, Force, Term
from hippo.claims.clauses import clauses, verb_of
from hippo.claims.families import FAMILIES
from hippo.claims.sentences import sentences
from hippo.claims.stems import stems
from hippo.claims.tokens import Token, tokenise

# A longer clause is an explanation, and a longer note a document. Both limits bound the index's work.
_MOST_TERMS = 12
_MOST_CLAIMS = 200
_MAXIMUM = stems("maximum max limit cap exceed ceiling")
_MINIMUM = stems("minimum min floor")
_ABOVE = frozenset({"over", "above", "more", "longer", "larger", "bigger", "greater", "older", "beyond"})
_BELOW = frozenset({"under", "below", "less", "fewer", "shorter", "smaller", "within"})
_MODAL = grammar.DENYING | grammar.PERMITTING | grammar.REQUIRING | grammar.WAIVING
_SILENT = grammar.LIGHT | _MODAL | _MAXIMUM | _MINIMUM
_SCOPING = frozenset({"subject", "if", "for", "since", "during", "without"})
_ORDERING = grammar.EARLIER | grammar.LATER


def _force(main: list[Token], verb: int) -> Force:
    denied = required = permitted = waived = False
    for at, token in enumerate(main):
        # In a subject these are nouns and adjectives: "optional fields", "the block size".
        if token.sort == "name" or (
            at < verb and token.sort == "word" and not (at == 0 and token.root in ("avoid", "never"))
        ):
            continue
        if token.word in grammar.NEGATIONS or token.root in grammar.DENYING:
            denied = not denied
        elif token.root in grammar.REQUIRING:
            required = True
            # "Is not required" waives, where "must not" forbids.
            waived = waived or (denied and token.word not in ("must", "should"))
        permitted = permitted or token.root in grammar.PERMITTING
        if token.root in grammar.WAIVING:
            return Force.MUST if denied else Force.NEED_NOT
    if denied:
        return (
            Force.NEED_NOT
            if waived
            or (
                permitted
                and main[verb].word in ("can", "may")
                and not any(t.word in grammar.NEGATIONS for t in main)
            )
            else Force.NOT
        )
    return Force.MAY if permitted else Force.MUST if required or verb == 0 else Force.IS


def _set_aside(clause: list[Token]) -> tuple[list[Token], list[Token], list[Token]]:
    """The clause itself, what it rejects, and what it excepts."""
    kept: list[Token] = []
    rejected: list[Token] = []
    excepted: list[Token] = []
    into = kept
    prefers = False
    for token in clause:
        prefers = prefers or token.root in ("prefer", "favor", "favour", "choos")
        if token.word == "instead-of" or (prefers and token.word == "over"):
            into = rejected
        elif token.word in grammar.EXCEPTIONS:
            into = excepted
        else:
            ends = (
                token.word in grammar.PREPOSITIONS
                or token.word in grammar.CONDITIONS
                or token.word in grammar.AUXILIARIES
            )
            if token.word == "," or (into is rejected and ends and _roots(rejected)):
                into = kept
            into.append(token)
    return kept, rejected, excepted


def _says_something(token: Token) -> bool:
    return token.sort != "function" and (token.sort != "word" or token.root not in _SILENT)


def _roots(tokens: list[Token]) -> frozenset[str]:
    return frozenset(token.root for token in tokens if _says_something(token))


def _bound(clause: list[Token], at: int, force: Force) -> str:
    near = {token.word for token in clause[max(at - 2, 0) : at]}
    if near & (_ABOVE | _BELOW):
        return "maximum" if bool(near & _BELOW) != (force is Force.NOT) else "minimum"
    for token in [*clause[at + 1 : at + 3], *reversed(clause[:at])]:
        if token.root in _MAXIMUM or token.root in _MINIMUM:
            return "maximum" if token.root in _MAXIMUM else "minimum"
    return "minimum" if clause[at].word.endswith("+") else ""


def _holds_a_role(clause: list[Token], verb: int) -> bool:
    """As in "Postgres is the database" and "Ana owns billing", where the subject is the value."""
    after = clause[verb : verb + 2]
    if verb < 1 or sum(map(_says_something, clause[:verb])) != 1 or len(after) < 2:
        return False
    if after[0].word in grammar.COPULAS:
        return after[1].word in ("the", "our", "used", "responsible", "owns")
    return after[0].root in grammar.HOLDING and after[0].root != "use"


def _terms(clause: list[Token], verb: int, force: Force) -> list[Term]:
    terms = []
    role = _holds_a_role(clause, verb)
    slot = "subject" if verb > 0 else "object"
    for at, token in enumerate(clause):
        if token.word in grammar.CONDITIONS:
            slot = "if"
        elif slot == "if":
            if token.word in grammar.NEGATIONS or token.root in grammar.DENYING:
                terms.append(Term("not", "not", "word", slot, True))
        elif at == verb:
            slot = "object"
        elif at > verb and (
            token.word in grammar.PREPOSITIONS or token.word in _ORDERING or token.word == "without"
        ):
            slot = token.word
        if not _says_something(token) or token.word in _ABOVE or token.word in _BELOW:
            continue
        here, fixed, bound = slot, slot in _SCOPING, ""
        if token.sort in ("word", "name"):
            if (
                slot == "object"
                and token.root in grammar.VERBS
                and (
                    at == verb
                    or (
                        at
                        and clause[at - 1].sort == "function"
                        and clause[at - 1].word not in grammar.DETERMINERS
                    )
                )
            ):
                here = "verb"
            fixed = fixed and not (role and slot == "subject")
        else:
            bound = _bound(clause, at, force)
            if token.sort == "version":
                fixed = (
                    fixed
                    or slot in ("in", "before", "after", "until", "from")
                    or any(each.word == "," for each in clause[max(at - 4, 0) : at])
                )
            elif slot == "for":
                fixed = token.sort != "duration"
            elif slot == "subject":
                # "Shard 7" is a label, where "two approvals" is a count.
                fixed = bool(terms) or token.sort == "duration"
        terms.append(Term(token.root, token.shown, token.sort, here, fixed, bound))
    return terms


def _order(clause: list[Token]) -> tuple[frozenset[str], frozenset[str]]:
    for at, token in enumerate(clause[:-1]):
        if at and token.word in _ORDERING and clause[at + 1].sort in ("word", "name", "function"):
            left, right = _roots(clause[:at]), _roots(clause[at + 1 :])
            if left and right:
                return (left, right) if token.word in grammar.EARLIER else (right, left)
    return frozenset(), frozenset()


def _claim(whole: list[Token], context: frozenset[str]) -> Claim | None:
    clause, rejected, excepted = _set_aside(whole)
    if not clause:
        return None
    verb = verb_of(clause)
    end = next(
        (
            at
            for at, token in enumerate(clause)
            if token.word in grammar.CONDITIONS or (at > verb >= 0 and token.word in _ORDERING)
        ),
        None,
    )
    main = clause[:end] if end and end > verb else clause
    force = _force(main, verb)
    if main[-1].word == "without":
        return None
    terms = _terms(clause, verb, force)
    if not 0 < len(terms) <= _MOST_TERMS:
        return None
    earlier, later = _order(clause)
    if force is Force.NOT and earlier:
        force, earlier, later = Force.MUST, later, earlier
    elif force is Force.NOT and any(term.bound and not term.fixed for term in terms):
        # "Never more than 5" sets a limit.
        force = Force.MUST
    predicate = {token.root for token in main[max(verb, 0) :][:3]}
    additive = bool(predicate & grammar.ADDITIVE) and not any(token.word == "only" for token in clause)
    naming = any(token.root in grammar.NAMING or token.word == "called" for token in main)
    text = " ".join(token.shown for token in whole).replace(" ,", ",").replace("instead-of", "instead of")
    words = frozenset(term.root for term in terms if not term.is_quantity)
    return Claim(
        text,
        force,
        tuple(terms),
        words,
        context,
        _roots(rejected) - words,
        _roots(excepted),
        earlier,
        later,
        additive,
        naming,
    )


@lru_cache(maxsize=256)
def _context(heading: str) -> frozenset[str]:
    tokens = tokenise(heading)
    if len(tokens) > 4:
        # It is a sentence, of which only the place and the release carry over.
        tokens = [t for t in tokens if t.sort == "version" or FAMILIES.get(t.root, "-")[0] == "place"]
    return (
        _roots([token._replace(sort="word") if token.sort == "name" else token for token in tokens])
        - grammar.PAGE_WORDS
    )


def read_claims(markdown: str, *, mined: bool = False) -> list[Claim]:
    claims: list[Claim] = []
    subject: list[Token] = []
    headings: tuple[str, ...] = ()
    for sentence in sentences(markdown, mined=mined):
        if sentence.headings != headings:
            headings, subject = sentence.headings, []
        context = frozenset[str]().union(*map(_context, headings))
        claims += filter(
            None, (_claim(clause, context) for clause in clauses(tokenise(sentence.text), subject))
        )
        if len(claims) >= _MOST_CLAIMS:
            break
    return claims[:_MOST_CLAIMS]
