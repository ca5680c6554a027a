"""Anchors the notes that a model writes, and renews the anchors of those that it has checked."""

from collections.abc import Sequence

from hippo import header
from hippo.dream.evidence import CODE, Evidence, EvidencePassage
from hippo.dream.terms import names_in, paths_in
from hippo.dream.workspace import DreamWorkspace
from hippo.history.format.roles import Role, role_of
from hippo.notes.anchor_search import AnchorTracer
from hippo.notes.anchor_updates import with_anchors
from hippo.notes.format.anchors import Anchor, anchor_to
from hippo.notes.format.note import Note
from hippo.notes.format.staleness import locate_anchor

_MAX_ANCHORS = 3
_MAX_NAMES = 8


def current_anchors(workspace: DreamWorkspace, evidence: Evidence, note: Note) -> dict[Anchor, Anchor | None]:
    """Map each of a note's anchors to the code that stands in its place today, or to None if its file is gone."""
    version = evidence.code.version
    tracer = AnchorTracer(workspace.commits, version, version, [])
    return {anchor: tracer.renew(tracer.pin(note, anchor)) for anchor in note.files}


def renew_anchors(
    workspace: DreamWorkspace, evidence: Evidence, note: Note, text: str, shown: Sequence[EvidencePassage]
) -> str:
    """Return a checked note's text without its doubts, and with each stale anchor whose code was shown renewed."""
    seen, renewed = {passage.id for passage in shown}, dict[Anchor, Anchor | None]()
    for old, new in current_anchors(workspace, evidence, note).items():
        if locate_anchor(old, evidence.code.version):
            continue
        if new and new.lines:
            if f"{CODE}{new.path}" in seen:
                renewed[old] = new
        # A lesson whose lines are gone is meant to lapse.
        elif not note.unowned:
            renewed[old] = new
    text = with_anchors(text, lambda anchor: renewed.get(anchor, anchor))
    return header.with_keys(text, {"doubtful": None}) if note.doubtful else text


def _checked(anchor: Anchor, evidence: Evidence) -> Anchor | None:
    """Return an anchor that a model gave, with its lines' hash, or None if there is no such code."""
    lines = evidence.code.version.lines(anchor.path) if anchor.lines else None
    if anchor.lines and lines and anchor.lines[1] <= len(lines):
        return anchor_to(anchor.path, lines, anchor.lines)
    return locate_anchor(Anchor(anchor.path), evidence.code.version)


def _files_of(note: Note, cited: Sequence[EvidencePassage], evidence: Evidence) -> list[str]:
    """Return the files that a note names or whose rare names it has, or else the few that its commits changed."""
    code = evidence.code
    paths = [path for path in map(code.find_path, paths_in(note.body)) if path]
    for name in sorted(names_in(note.body), key=lambda name: (-len(name), name))[:_MAX_NAMES]:
        holders = [path for path in code.files_with(name) if role_of(path) in (Role.CODE, Role.BUILD)]
        if len(holders) <= _MAX_ANCHORS:
            paths += holders
    if not paths:
        commits = filter(None, (evidence.find_commit(each.id) for each in cited))
        changed = {path for commit in commits for path in evidence.code_of(commit) if path in code.files}
        sources = sorted(path for path in changed if role_of(path) in (Role.CODE, Role.BUILD))
        paths = sources if len(sources) <= _MAX_ANCHORS else []
    return list(dict.fromkeys(paths))[:_MAX_ANCHORS]


def anchor_new_note(evidence: Evidence, note: Note, text: str, cited: Sequence[EvidencePassage]) -> str:
    """Return a new note's text with anchors to the code that it is about."""
    given = [found for anchor in note.files if (found := _checked(anchor, evidence))]
    anchors = given or map(Anchor, _files_of(note, cited, evidence))
    return header.with_keys(text, {"files": [anchor.stored() for anchor in anchors] or None})
