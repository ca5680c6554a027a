"""The points in which two claims give different values: quantities, rival tools and names."""

from collections.abc import Iterator
from typing import NamedTuple

from hippo.claims import quantities
from hippo.claims.claim import Claim, Term, is_name
from hippo.claims.families import FAMILIES
from hippo.claims.subjects import unshared


class Difference(NamedTuple):
    kind: str
    mine: Term
    theirs: Term


def _equal(a: Term, b: Term) -> bool:
    if {a.sort, b.sort} == {"version", "number"}:
        return a.root == b.root
    return a.sort == b.sort and quantities.equal(a.sort, a.root, b.root)


def differing_amounts(one: Claim, other: Claim) -> Iterator[Difference]:
    mine, theirs = ([term for term in claim.terms if term.is_quantity] for claim in (one, other))
    left = [b for b in theirs if not any(_equal(a, b) for a in mine)]
    for a in mine:
        if not any(_equal(a, b) for b in theirs):
            for b in left:
                if a.sort == b.sort or {a.sort, b.sort} == {"version", "number"}:
                    left.remove(b)
                    yield Difference("value", a, b)
                    break


def differing_rivals(one: Claim, other: Claim) -> Iterator[Difference]:
    theirs = [term for term in other.terms if term.root in FAMILIES and term.root not in one.words]
    for a in one.terms:
        if a.root in FAMILIES and a.root not in other.words:
            kind = FAMILIES[a.root][0]
            yield from [Difference(kind, a, b) for b in theirs if FAMILIES[b.root] == FAMILIES[a.root]][:1]


def within_bounds(a: Term, b: Term) -> bool:
    """Two different limits of one kind disagree, but a value may lie inside a limit."""
    if a.bound == b.bound or a.sort != b.sort:
        return False
    low, high = (a, b) if quantities.below(a.sort, a.root, b.root) else (b, a)
    return low.bound != "maximum" and high.bound != "minimum"


def _shape(name: Term) -> str:
    return "command" if " " in name.root else "path" if "/" in name.shown.partition("=")[0] else "name"


def is_chosen(claim: Claim, rival: Term, other: Claim) -> bool:
    """False in "the session cookie", and of "in Redis" where the other claim is about something else."""
    if rival.slot == "subject":
        return sum(term.slot == "subject" for term in claim.terms) == 1 or not rival.fixed
    related = len(claim.words) == 1 or not claim.words.isdisjoint(other.words | other.context)
    return related or rival.slot not in ("in", "on", "at", "to", "from")


def differing_names(one: Claim, other: Claim) -> tuple[list[Term], list[Term]]:
    """What each puts where the other has something else, if that can be a name."""
    mine, theirs = (
        [term for term in unshared(a, b) if not term.fixed and term.slot != "verb"]
        for a, b in ((one, other), (other, one))
    )
    if one.earlier and other.earlier:
        # Many things can be done before the same step.
        return [], []
    if one.naming and other.naming and len(mine) == len(theirs) == 1:
        return mine, theirs
    named = [[term for term in terms if is_name(term)] for terms in (mine, theirs)]
    # With one word in common, any other word that differs is as likely to be the subject.
    alone = len(one.words & other.words) > 1 or len(mine) + len(theirs) == len(named[0]) + len(named[1])
    if alone and all(named) and all(len(terms) < 3 and terms[0].slot == terms[-1].slot for terms in named):
        a, b = named[0][0], named[1][0]
        # Known tools of different families do different jobs.
        if (
            _shape(a) == _shape(b)
            and not (a.root in FAMILIES and b.root in FAMILIES)
            and "verb"
            not in {
                term.slot
                for claim, each in ((one, a), (other, b))
                for term in claim.terms
                if each.slot == "object"
            }
        ):
            return named[0], named[1]
    return [], []
