"""Prepares the changes that wait on the dream branch for the page.

A proposal's reason, its reviewer's notes and its evidence passages can all quote a transcript, so none is
shown. The new text can too, and there the quoted words are masked. Held changes are left out, since the
page's indexes see none.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from hippo import config
from hippo.dream import quotations
from hippo.dream.change_details import ShownProposal
from hippo.dream.format.anchor_message import AnchorUpdate
from hippo.dream.format.receipt import Receipt
from hippo.dream.records import RecordReader
from hippo.dream.waiting import list_waiting
from hippo.dream.waiting_lessons import WaitingLesson
from hippo.errors import HippoError
from hippo.git import refs
from hippo.index.view import View
from hippo.reports.dashboard.catalogue import Catalogue, Listed
from hippo.reports.dashboard.commits import ShownCommit, show_commits
from hippo.reports.dashboard.forge import Forge
from hippo.reports.dashboard.scrub import Scrub

# Comparing words takes time with the square of their number.
_MAX_COMPARED = 2000
_SESSION_IDS = ("turn:", "session:")

ReadTurn = Callable[[str], str]
"""Returns a turn's text, given its id. The page's own indexes cannot read turns."""


class Line(NamedTuple):
    """One line of a diff."""

    sign: str
    """`+`, `-`, a space, or `@` for the start of a hunk."""
    pieces: list[tuple[str, bool]]
    """Its text in runs, each with whether it differs from the line on the other side."""


class Dream(NamedTuple):
    """What the page shows about one waiting change."""

    id: str
    kind: str
    path: str
    note: Listed | None
    pass_name: str | None
    at: str
    approved_by: tuple[str, ...]
    lines: list[Line]
    commits: list[ShownCommit]
    notes: list[Listed]
    sessions: int
    """How many pieces of its evidence are turns or sessions."""


class Dreams(NamedTuple):
    """What the page shows about the dream branch."""

    waiting: list[Dream]
    other_commits: int = 0
    warnings: tuple[str, ...] = ()
    unreadable: bool = False
    lessons: Sequence[tuple[WaitingLesson, ShownCommit | None]] = ()
    """The mined lessons, each with the commit that it was mined from."""
    anchors: Sequence[AnchorUpdate] = ()

    @property
    def total(self) -> int:
        """Return the number of changes, lessons and updates of anchors that wait."""
        return len(self.waiting) + len(self.lessons) + len(self.anchors)


def _compared(old: str, new: str) -> tuple[Line, Line]:
    """Return a removed and an added line, marking the words that differ if they are short and alike."""
    a, b = (re.findall(r"\w+|\W", text) for text in (old, new))
    if len(a) + len(b) > _MAX_COMPARED or (matcher := SequenceMatcher(str.isspace, a, b)).ratio() < 0.6:
        return Line("-", [(old, False)]), Line("+", [(new, False)])
    runs = matcher.get_opcodes()
    return (
        Line("-", [("".join(a[start:end]), tag != "equal") for tag, start, end, _, _ in runs if end > start]),
        Line("+", [("".join(b[start:end]), tag != "equal") for tag, _, _, start, end in runs if end > start]),
    )


def diff_lines(diff: str) -> Iterator[Line]:
    """Yield a diff's lines. Where a run of lines is replaced by as many, the words that differ are marked."""
    for changed, run in groupby(diff.rstrip("\n").split("\n"), lambda line: line.startswith(("+", "-"))):
        lines = list(run)
        old, new = ([line[1:] for line in lines if line.startswith(sign)] for sign in "-+")
        if changed and len(old) == len(new):
            for side in zip(*map(_compared, old, new), strict=True):
                yield from side
        else:
            yield from (Line(line[:1] or " ", [(line[1:], False)]) for line in lines)


def _spoken(change: ShownProposal, read_turn: ReadTurn) -> Iterator[str]:
    """Yield the text of the turns and sessions that a change cites, as far as this machine has it."""
    for cited in change.evidence:
        if cited.text and cited.id.startswith(_SESSION_IDS):
            yield cited.text
        if cited.id.startswith("turn:"):
            with suppress(HippoError):
                yield read_turn(cited.id)


def _masked(diff: str, session_texts: Sequence[str]) -> str:
    """Return the diff with quotations of these texts masked in its added lines."""
    return re.sub(
        r"(?m)(?:^\+.*\n?)+", lambda added: quotations.without_quotes(added[0], session_texts), diff
    )


def _dream(
    change: ShownProposal, view: View, catalogue: Catalogue, forge: Forge, scrub: Scrub, read_turn: ReadTurn
) -> Dream:
    session_texts, note = list(_spoken(change, read_turn)), catalogue.at.get(change.note)
    cited = [each.id for each in change.evidence]
    shas = [name.removeprefix("commit:") for name in cited if name.startswith("commit:")]
    commits = show_commits(view.commits, forge, shas)
    return Dream(
        change.id,
        change.kind,
        change.note if note else quotations.without_quotes(change.note, session_texts),
        note,
        change.pass_name,
        change.at,
        change.approved_by,
        # The diff is scrubbed whole, since a credential would not be recognised in pieces.
        list(diff_lines(_masked(scrub(change.diff.replace("\r\n", "\n")), session_texts))),
        [commits[sha] for sha in shas],
        [catalogue.by_id[name] for name in cited if name in catalogue.by_id],
        sum(name.startswith(_SESSION_IDS) for name in cited),
    )


def waiting_dreams(
    view: View, catalogue: Catalogue, forge: Forge, scrub: Scrub, read_turn: ReadTurn
) -> Dreams:
    """Return the changes that wait on the dream branch, or a warning if they cannot be read."""
    repo, name = view.store.repo, config.DREAM_BRANCH
    if not (repo.head and refs.list_refs(repo, f"refs/heads/{name}", f"refs/remotes/*/{name}")):
        return Dreams([])
    try:
        found = list_waiting(view)
    except HippoError as error:
        return Dreams([], 0, (f"the waiting dreams are left out: {error.message}; {error.hint}",), True)
    waiting = [_dream(change, view, catalogue, forge, scrub, read_turn) for change in found.changes]
    commits = show_commits(view.commits, forge, (lesson.commit for lesson in found.lessons if lesson.commit))
    lessons = [(lesson, commits.get(lesson.commit or "")) for lesson in found.lessons]
    return Dreams(waiting, len(found.other_commits), found.warnings, lessons=lessons, anchors=found.anchors)


def landed_receipts(view: View) -> list[Receipt]:
    """Return the receipts of the changes that are in effect in this checkout's notes, oldest first."""
    repo = view.store.repo
    trail = RecordReader(repo, filter(None, [repo.head])).trail
    return list(filter(trail.is_in_effect, trail.in_order()))
