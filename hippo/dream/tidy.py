"""Runs the tidy pass, which needs no model. Its changes follow from git alone, so code confirms them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from hippo import header
from hippo.dream.anchor_commits import commit_anchor_updates
from hippo.dream.anchor_moves import MoveFinder
from hippo.dream.evidence import Evidence, EvidencePassage
from hippo.dream.format.receipt import BY_CODE, CONFIRM, ReceiptKind
from hippo.dream.run_log import INPUTS, OMISSIONS, PROPOSALS, RunLog
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import ChangeVerdict, PlannedChange, change_key
from hippo.errors import Malformed
from hippo.git.versions import Version
from hippo.history.graph import CommitGraph
from hippo.index.commit_index import Commit
from hippo.index.filters import Filters
from hippo.notes.anchor_search import AnchorTracer
from hippo.notes.anchor_updates import with_anchors
from hippo.notes.format.anchors import Anchor
from hippo.notes.format.note import Note, Status
from hippo.notes.format.parse import as_list
from hippo.packs.format.passes import Pass
from hippo.redact import find_credentials
from hippo.safe_text import pluralise

_MOVERS_CITED = 3


class _Fix(NamedTuple):
    """Describes one edit to a note, with its reason and evidence."""

    kind: ReceiptKind
    path: str
    edit: Callable[[str], str]
    reason: str
    evidence: Sequence[EvidencePassage]


def _setting(**keys: object) -> Callable[[str], str]:
    """Return an edit that sets these keys in a note's frontmatter."""
    return partial(header.with_keys, changes=keys)


def _reverted(notes: Sequence[Note], workspace: DreamWorkspace, evidence: Evidence) -> Iterator[_Fix]:
    """Yield an edit that retires each lesson whose commit was reverted."""
    lessons = [note for note in notes if note.mined]
    graph = CommitGraph(workspace.commits.all() if lessons else [])
    for lesson in lessons:
        commit = graph.find_by_identity(lesson.identities)
        if commit and (revert := graph.reverted_by.get(commit.sha)):
            # This is exactly the edit that `hippo learn` makes, so that the two merge.
            edit = _setting(status=Status.RETIRED.value, reverted_by=revert.sha)
            cited = [evidence.commit(revert, diff=False)]
            yield _Fix(
                ReceiptKind.RETIRE, lesson.path, edit, f"Its commit {commit.sha[:12]} was reverted.", cited
            )


def _joined(text: str, own: Note, whole: Note) -> str:
    """Return the note with the tags, pin, scope and anchors that only its twins had."""
    typed = header.load(header.split(text))
    keys: dict[str, object] = {
        key: getattr(whole, key) for key in ("pinned", "scope") if getattr(own, key) != getattr(whole, key)
    }
    if tags := [tag for tag in whole.tags if tag not in own.tags]:
        keys["tags"] = [*as_list(typed.get("tags", [])), *tags]
    if anchors := [anchor.stored() for anchor in whole.files if anchor not in own.files]:
        keys["files"] = [*as_list(typed.get("files", [])), *anchors]
    return header.with_keys(text, keys)


def _twins(notes: Sequence[Note], workspace: DreamWorkspace, evidence: Evidence) -> Iterator[_Fix]:
    """Yield the edits that give a note its twins' keys and retire those twins."""
    for note in notes:
        copies = [workspace.parse(path, workspace.text(path) or "") for path in note.twins]
        copies = [copy for copy in copies if copy.status.active and not workspace.is_required(copy)]
        copies = [copy for copy in copies if copy.scope in (None, note.scope)]
        # A lesson with the same id is the one that was reworded, and comes back if that is reverted.
        copies = [copy for copy in copies if not (copy.mined and copy.id == note.id)]
        if copies:
            join = partial(
                _joined, own=workspace.parse(note.path, workspace.text(note.path) or ""), whole=note
            )
            yield _Fix(
                ReceiptKind.REPLACE,
                note.path,
                join,
                "It takes over the keys of its twins.",
                list(map(evidence.note, copies)),
            )
        for copy in copies:
            edit = _setting(status=Status.RETIRED.value, superseded_by=note.id)
            yield _Fix(
                ReceiptKind.RETIRE, copy.path, edit, f"It is a twin of {note.path}.", [evidence.note(note)]
            )


def _moved(text: str, moves: Mapping[Anchor, Anchor]) -> str:
    return with_anchors(text, lambda anchor: moves.get(anchor, anchor))


def _follow_anchors(notes: Sequence[Note], workspace: DreamWorkspace, log: RunLog, pass_name: str) -> None:
    """Update the anchors whose code has moved, in one commit."""
    texts, reasons, finder = {}, {}, MoveFinder(workspace.commits)
    code = Version(workspace.repo, workspace.base)
    code.prefetch(path for note in notes for path in note.paths)
    tracer = AnchorTracer(workspace.commits, code, code, [])
    for note in notes:
        # Lines with no hash mean what they were at the note's last commit, which a waiting change has moved on.
        waiting = workspace.builder.entry(workspace.tip, note.path) != workspace.builder.entry(
            workspace.base, note.path
        )
        anchors = [anchor for anchor in note.files if anchor.hash or not anchor.lines or not waiting]
        moves = {old: new for old in anchors if (new := tracer.relocate(note, old)) != old}
        if not moves:
            continue
        try:
            if find_credentials(before := workspace.text(note.path) or ""):
                raise Malformed("it holds a credential")
            texts[note.path] = _moved(before, moves)
        except Malformed as error:
            log.add(OMISSIONS, pass_name, f"{note.path}: {error}")
            continue
        reasons[note.path] = " ".join(
            _move_reason(old, new, finder.movers(tracer.pin(note, old), new)) for old, new in moves.items()
        )
    commit_anchor_updates(workspace, texts, reasons)


def _move_reason(old: Anchor, new: Anchor, movers: Sequence[Commit]) -> str:
    cited = ", ".join(commit.sha[:12] for commit in movers[:_MOVERS_CITED])
    if len(movers) > _MOVERS_CITED:
        cited += f" and {len(movers) - _MOVERS_CITED} earlier"
    return f"{old} is now {new}, moved by {cited}." if cited else f"{old} is now {new}."


def _covered(pass_: Pass, workspace: DreamWorkspace) -> list[Note]:
    notes = workspace.notes.select(Filters())
    return [note for note in notes if pass_.covers(workspace.name_of(note.path), note.type)]


def tidy(pass_: Pass, workspace: DreamWorkspace, evidence: Evidence, log: RunLog) -> None:
    """Retire reverted lessons, merge twins and update anchors. It reads every note, and has no window."""
    for find in (_reverted, _twins):
        notes = _covered(pass_, workspace)
        if find is _reverted:
            log.add(INPUTS, pass_.name, pluralise(len(notes), "note"))
        for fix in find(notes, workspace, evidence):
            try:
                before = workspace.text(fix.path) or ""
                if (after := fix.edit(before)) == before:
                    continue
                if find_credentials(before):
                    raise Malformed("it holds a credential")
                key = change_key(workspace.parse(fix.path, before).id, before, after)
                if refusal := workspace.trail.refusal(key):
                    raise Malformed(f"the same change was reverted in {refusal.id}")
            except Malformed as error:
                log.add(OMISSIONS, pass_.name, f"{fix.path}: {error}")
                continue
            log.add(PROPOSALS, pass_.name, f"{fix.kind} {fix.path}: {fix.reason}")
            cited = tuple(each.to_citation() for each in fix.evidence)
            workspace.write(
                PlannedChange(fix.kind, fix.path, before, after, key, pass_.name, fix.reason, cited),
                ChangeVerdict(CONFIRM, BY_CODE),
            )
    _follow_anchors(_covered(pass_, workspace), workspace, log, pass_.name)
