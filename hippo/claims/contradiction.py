"""Whether two claims can both hold. They cannot when they differ in one point and share all the rest."""

from collections.abc import Iterator
from typing import NamedTuple

from hippo.claims import quantities
from hippo.claims.claim import Claim, Force, Term
from hippo.claims.families import FAMILIES
from hippo.claims.subjects import apart, same_subject, unshared
from hippo.plain import one_line

_OPPOSED = {
    (Force.NOT, Force.IS),
    (Force.NOT, Force.MUST),
    (Force.NOT, Force.MAY),
    (Force.NEED_NOT, Force.MUST),
}
_DENIALS = (Force.NOT, Force.NEED_NOT)
_SIDE_LENGTH = 60


class Difference(NamedTuple):
    kind: str
    mine: Term
    theirs: Term


def _reason(kind: str, one: str, other: str) -> str:
    return f"{kind}: {one_line(one, _SIDE_LENGTH)} against {one_line(other, _SIDE_LENGTH)}"


def _equal(a: Term, b: Term) -> bool:
    if {a.sort, b.sort} == {"version", "number"}:
        return a.root == b.root
    return a.sort == b.sort and quantities.equal(a.sort, a.root, b.root)


def _amounts(one: Claim, other: Claim) -> Iterator[Difference]:
    mine, theirs = ([term for term in claim.terms if term.is_quantity] for claim in (one, other))
    left = [b for b in theirs if not any(_equal(a, b) for a in mine)]
    for a in mine:
        if not any(_equal(a, b) for b in theirs):
            for b in left:
                if a.sort == b.sort or {a.sort, b.sort} == {"version", "number"}:
                    left.remove(b)
                    yield Difference("value", a, b)
                    break


def _rivals(one: Claim, other: Claim) -> Iterator[Difference]:
    theirs = [term for term in other.terms if term.root in FAMILIES and term.root not in one.words]
    for a in one.terms:
        if a.root in FAMILIES and a.root not in other.words:
            kind = FAMILIES[a.root][0]
            yield from [Difference(kind, a, b) for b in theirs if FAMILIES[b.root] == FAMILIES[a.root]][:1]


def _within_bounds(a: Term, b: Term) -> bool:
    """Two different limits of one kind disagree, but a value may lie inside a limit."""
    if a.bound == b.bound or a.sort != b.sort:
        return False
    low, high = (a, b) if quantities.below(a.sort, a.root, b.root) else (b, a)
    return low.bound != "maximum" and high.bound != "minimum"


def _order(one: Claim, other: Claim) -> bool:
    crossed = (
        (one.earlier - one.later) & (other.later - other.earlier),
        (one.later - one.earlier) & (other.earlier - other.later),
    )
    return all(crossed) and same_subject(one, other)


def _polarity(denial: Claim, other: Claim) -> bool:
    if (denial.force, other.force) not in _OPPOSED:
        return False
    if _has_without(denial) != _has_without(other):
        return False
    # "Do not run tests in parallel" leaves "run tests" standing.
    narrower = [term for term in unshared(denial, other) if term.slot != "verb"]
    if narrower and (
        len(denial.words & other.words) < 2 * len(narrower) or any(term.slot == "if" for term in narrower)
    ):
        return False
    if any(term.is_quantity for term in denial.terms) and not any(term.is_quantity for term in other.terms):
        return False
    return same_subject(denial, other)


def _has_without(claim: Claim) -> bool:
    return any(term.slot == "without" for term in claim.terms)


def _rejects(one: Claim, other: Claim) -> bool:
    taken = one.rejected & {term.root for term in other.terms}
    if not taken or len(taken) * 2 <= len(one.rejected) - 1 or other.force in _DENIALS:
        return False
    chosen = other.rejected & one.words or {term.root for term in unshared(one, other) if not term.fixed}
    return bool(chosen) and same_subject(one, other, taken | chosen, credit=1)


def _names(one: Claim, other: Claim) -> tuple[list[Term], list[Term]]:
    """What each puts where the other has something else, if that can be a name."""
    mine, theirs = (
        [term for term in unshared(a, b) if not term.fixed and term.slot != "verb"]
        for a, b in ((one, other), (other, one))
    )
    if one.naming and other.naming and len(mine) == len(theirs) == 1:
        return mine, theirs
    named = [
        [term for term in terms if term.sort == "name" or FAMILIES.get(term.root, "-")[0] == "choice"]
        for terms in (mine, theirs)
    ]
    if all(named) and all(len({term.slot for term in terms}) == 1 for terms in named):
        a, b = named[0][0], named[1][0]
        # Known tools of different families do different jobs.
        if not (a.root in FAMILIES and b.root in FAMILIES) and "verb" not in {
            term.slot
            for claim, each in ((one, a), (other, b))
            for term in claim.terms
            if each.slot == "object"
        }:
            return named[0], named[1]
    return [], []


def _values(one: Claim, other: Claim, amounts: list[Difference], rivals: list[Difference]) -> str | None:
    additive = one.additive and other.additive
    if amounts:
        _, a, b = amounts[0]
        if rivals or _within_bounds(a, b) or (additive and a.sort == "version" and not (a.bound and b.bound)):
            return None
        return _reason("value", a.shown, b.shown) if same_subject(one, other) else None
    if rivals:
        kind, a, b = rivals[0]
        if len(rivals) > 1 or ((one.additive or other.additive) and kind != "polarity"):
            return None
        found = same_subject(one, other, {a.root, b.root}, credit=kind == "choice")
        return _reason(kind, a.shown, b.shown) if found else None
    mine, theirs = _names(one, other)
    if (
        mine
        and not one.additive
        and not other.additive
        and same_subject(one, other, {term.root for term in mine + theirs})
    ):
        return _reason("value", *(" ".join(term.shown for term in terms) for terms in (mine, theirs)))
    return None


def contradiction(one: Claim, other: Claim) -> str | None:
    """One line that names the kind of disagreement and its two sides, or None if both can hold."""
    # Most pairs that the index brings are far apart, and this settles them cheaply.
    unlike = min(len(one.words - other.words - other.context), len(other.words - one.words - one.context))
    if unlike > 3 or apart(one, other):
        return None
    if _rejects(one, other) or _rejects(other, one):
        return _reason("choice", one.text, other.text)
    amounts, rivals = list(_amounts(one, other)), list(_rivals(one, other))
    if any(
        kind == "place" or (a.fixed and b.fixed) or ((a.fixed or b.fixed) and a.sort == "version")
        for kind, a, b in amounts + rivals
    ):
        return None
    if one.force in _DENIALS or other.force in _DENIALS:
        opposed = not amounts and not rivals and (_polarity(one, other) or _polarity(other, one))
        return _reason("polarity", one.text, other.text) if opposed else None
    if not amounts and not rivals and _order(one, other):
        return _reason("order", one.text, other.text)
    return _values(one, other, amounts, rivals)
