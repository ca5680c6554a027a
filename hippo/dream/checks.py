"""Checks a model's proposal in code, before any reviewer sees it."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hippo import files, header
from hippo.dream import edits, quotations
from hippo.dream.anchoring import anchor_new_note
from hippo.dream.conflict_changes import conflict_key, record_conflict
from hippo.dream.evidence import CODE, SEARCH, Evidence, EvidencePassage
from hippo.dream.facts import find_unsupported
from hippo.dream.format.receipt import ReceiptKind
from hippo.dream.proposed import ProposalRefused, ProposalRepeated, ProposedChange
from hippo.dream.terms import paths_in
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import PlannedChange, change_key
from hippo.errors import Malformed
from hippo.notes.format import patches
from hippo.notes.format.folder import explain_bad_name, is_note, normalise_file_name
from hippo.notes.format.note import Note, Status, rejection_keys, text_key
from hippo.packs.format.passes import CONFLICTS, Pass
from hippo.redact import find_credentials
from hippo.safe_text import shorten

MAX_OUTSIDE_BYTES = 2048


class ShownToModel(NamedTuple):
    """Holds the notes (by path) and the passages that a prompt contained."""

    notes: Mapping[str, str]
    passages: Sequence[EvidencePassage]

    @property
    def is_private(self) -> bool:
        return any(passage.private for passage in self.passages)


class CheckedChange(NamedTuple):
    """Holds a change that passed the checks, with the evidence that it cites."""

    change: PlannedChange
    evidence: tuple[EvidencePassage, ...]


def _path(typed: str, workspace: DreamWorkspace) -> str:
    """Return a proposed path in normal form, refusing any that cannot be a note's."""
    try:
        path = files.relative_path(typed)
    except Malformed:
        raise ProposalRefused("its path leaves the repository") from None
    if not files.is_under(path, workspace.notes_dir):
        raise ProposalRefused(f"its path is not inside {workspace.notes_dir}/")
    if not is_note(path, workspace.notes_dir) or not path.lower().endswith(".md"):
        raise ProposalRefused("its path is not that of a visible .md file")
    if workspace.view.store.settings.excludes_note(path):
        raise ProposalRefused("notes_exclude names its path")
    entry = workspace.builder.entry(workspace.tip, path)
    linked = os.path.realpath(workspace.repo.root / path) != str(workspace.repo.root / path)
    if linked or workspace.builder.obstacle(workspace.tip, path) or (entry and not entry.is_file):
        raise ProposalRefused(
            "its path leads through a symbolic link, or through something else that is not a folder"
        )
    return path


def _require_new(path: str, workspace: DreamWorkspace) -> None:
    """Refuse a new note's path if it is not a valid name, or is taken, even in another case."""
    if problem := explain_bad_name(workspace.name_of(path)):
        raise ProposalRefused(problem)
    parts = path.split("/")
    for depth, part in enumerate(parts):
        names = workspace.builder.names_in(workspace.tip, "/".join(parts[:depth]))
        if part not in names and any(
            normalise_file_name(name) == normalise_file_name(part) for name in names
        ):
            raise ProposalRefused("its path differs from another only by case")
    if workspace.builder.entry(workspace.tip, path) or os.path.lexists(workspace.repo.root / path):
        raise ProposalRefused("there is a note with its path already")


def _edited(
    given: ProposedChange,
    note: Note,
    before: str,
    cited: Sequence[EvidencePassage],
    workspace: DreamWorkspace,
) -> str:
    """Return an existing note's text with the proposal applied, refusing an edit that breaks a rule."""
    if given.kind is ReceiptKind.RETIRE:
        if workspace.is_required(note):
            raise ProposalRefused("hippo.toml requires that note")
        kept = [each.id for each in cited if each.source == "notes"]
        keys = {"status": Status.RETIRED.value}
        if kept:
            keys["superseded_by"] = kept[0]
        return header.with_keys(before, keys)
    after = (
        edits.append_to_note(before, given.new)
        if given.kind is ReceiptKind.APPEND
        else edits.replace_in_note(before, given.old, given.new)
    )
    if header.split(after)[:3] != header.split(before)[:3]:
        raise ProposalRefused("it changes the note's frontmatter")
    if after == before:
        raise ProposalRefused("it changes nothing")
    if not header.split(after).body.strip():
        raise ProposalRefused("it leaves the note empty")
    return after


def _require_facts(
    given: ProposedChange, before: str, cited: Sequence[EvidencePassage], evidence: Evidence
) -> None:
    """Refuse a change that brings in a number or a name which its evidence lacks. A real file's path is no such name."""
    new = header.split(given.new).body if given.kind is ReceiptKind.CREATE else given.new
    for path in sorted(filter(evidence.code.find_path, paths_in(new)), key=len, reverse=True):
        new = new.replace(path, " ")
    if missing := find_unsupported(new, before, cited, corrects=given.kind is ReceiptKind.REPLACE):
        raise ProposalRefused(f"the evidence that it cites does not show {shorten(', '.join(missing), 200)}")


def require_news(change: PlannedChange, workspace: DreamWorkspace) -> None:
    """Refuse a change that has already been made, rejected, reverted or held.

    A rewording of a change that a person undid counts as the same change, unless there is new evidence.
    """
    if refusal := workspace.trail.refusal(change.key):
        raise ProposalRepeated(
            f"it was {'reverted' if refusal.kind == ReceiptKind.REVERT else 'rejected'} before, in {refusal.id}"
        )
    # Today's code is there to be cited on any day, so it is no new evidence.
    cited = {each.id for each in change.evidence if not each.id.startswith((CODE, SEARCH))}
    if cited and (made := workspace.trail.find_same_change(change.key, cited)):
        raise ProposalRepeated(f"it was made before on the same evidence, in {made.id}")
    if change.drawn_from:
        for held in workspace.held.pending():
            if held.receipt.change == change.key:
                raise ProposalRepeated(f"it is held for your approval already, as {held.receipt.id}")
    removed, _ = patches.sentence_difference(change.before or "", change.after or "")
    for earlier in workspace.trail.by_id.values():
        alike = earlier.kind == change.kind and (
            earlier.note == change.path or change.kind is ReceiptKind.CREATE
        )
        if alike and cited <= set(earlier.evidence) and (revert := workspace.trail.reverted_by(earlier)):
            proposal = workspace.proposal(earlier)
            undone, added = patches.changed_sentences(proposal.diff if proposal else "")
            if set(undone) & set(removed) or (not removed and _says_much_the_same(" ".join(added), change)):
                raise ProposalRepeated(
                    f"a change to the same effect, on the same evidence, was reverted in {revert.id}"
                )


def _says_much_the_same(earlier: str, change: PlannedChange) -> bool:
    """Tell whether more than half of the keywords that the change adds occur in `earlier`."""
    added = quotations.leading_words(
        " ".join(patches.sentence_difference(change.before or "", change.after or "")[1])
    )
    return 2 * len(added & quotations.leading_words(earlier)) > len(added)


def _cited(
    given: ProposedChange, note: Note | None, shown: ShownToModel, pass_: Pass, evidence: Evidence
) -> list[EvidencePassage]:
    """Return the passages that a proposal cites, refusing unknown ones and those the pass may not cite."""
    found = {}
    for name in given.evidence:
        if (passage := evidence.find(name, shown.passages, pass_.reads, note)) is None:
            raise ProposalRefused(f"its evidence {shorten(name, 80)} does not exist in this repository")
        shown_note = (
            passage.source == "notes" and getattr(evidence.find_note(name), "path", "") in shown.notes
        )
        if pass_.pack and passage not in shown.passages and not shown_note:
            raise ProposalRefused(f"its evidence {shorten(name, 80)} was not in the prompt")
        found[passage.id] = passage
    found.pop(note.id if note else "", None)
    if not found:
        raise ProposalRefused("its only evidence is the note itself")
    return list(found.values())


def _check_conflict(
    given: ProposedChange, path: str, shown: ShownToModel, workspace: DreamWorkspace, evidence: Evidence
) -> CheckedChange:
    """Return the change that records a conflict between two notes which the prompt had, whole or in part."""
    excerpts = {each.id: each for each in shown.passages}
    found = {note for name in (path, *given.evidence) if (note := evidence.find_note(name))}
    sides = [note for note in found if note.path in shown.notes or note.id in excerpts]
    if len(sides) != 2 or path not in (side.path for side in sides):
        raise ProposalRefused("a conflict must name one note of the prompt, and cite one other")
    note, other = sorted(sides, key=lambda side: side.path != path)
    before, cited = workspace.text(path) or "", excerpts.get(other.id) or evidence.note(other)
    try:
        after = record_conflict(given, path, before, other, workspace)
    except Malformed as error:
        raise ProposalRefused(f"the note would not be readable: {error}") from None
    key, reason = conflict_key(note, workspace.parse(path, after)), evidence.clean(given.reason)
    change = PlannedChange(given.kind, path, before, after, key, CONFLICTS, reason, (cited.to_citation(),))
    require_news(change, workspace)
    return CheckedChange(change, (cited,))


def check_proposal(
    given: ProposedChange, shown: ShownToModel, pass_: Pass, workspace: DreamWorkspace, evidence: Evidence
) -> CheckedChange:
    """Run every check on a proposal and return its change, or raise ProposalRefused."""
    if pass_.pack and given.kind is not ReceiptKind.APPEND:
        raise ProposalRefused("a pass from outside the core may only append")
    if pass_.pack and len(given.new.encode("utf-8", "replace")) > MAX_OUTSIDE_BYTES:
        raise ProposalRefused(f"a pass from outside the core may append at most {MAX_OUTSIDE_BYTES:,} bytes")
    path = _path(given.note, workspace)
    if given.kind is ReceiptKind.CONFLICT:
        if pass_.name != CONFLICTS:
            raise ProposalRefused(f"only the pass {CONFLICTS} records a conflict")
        return _check_conflict(given, path, shown, workspace, evidence)
    if pass_.name == CONFLICTS and given.kind in (ReceiptKind.REPLACE, ReceiptKind.CREATE):
        raise ProposalRefused("this pass may only record a conflict, append or retire")
    if given.kind is not ReceiptKind.CREATE and path not in shown.notes:
        raise ProposalRefused("its note was not in the prompt")
    before = None if given.kind is ReceiptKind.CREATE else shown.notes[path]
    try:
        note = None if before is None else workspace.parse(path, before)
        cited = _cited(given, note, shown, pass_, evidence)
        after = (
            _edited(given, note, before, cited, workspace)
            if note and before
            else edits.create_note_text(given.new)
        )
        result = workspace.parse(path, files.decode(after.encode()))
    except Malformed as error:
        raise ProposalRefused(f"the note would not be readable: {error}") from None
    if result.has_credential or find_credentials(patches.diff_texts(before or "", after)):
        raise ProposalRefused("the note would hold a credential")
    addition = workspace.parse(path, f"\n{given.new}") if given.kind is ReceiptKind.APPEND else result
    for parsed in (result, addition):
        if given.kind is not ReceiptKind.RETIRE and not rejection_keys(parsed).isdisjoint(
            workspace.view.tombstoned
        ):
            raise ProposalRepeated("the team has rejected that text")
    if not pass_.covers(workspace.name_of(path), result.type):
        raise ProposalRefused(f"the pass {pass_.name} does not cover that note")
    if not pass_.pack and given.kind is not ReceiptKind.RETIRE:
        _require_facts(given, note.body if note else "", cited, evidence)
    change = PlannedChange(
        given.kind,
        path,
        before,
        after,
        change_key(note.id, before or "", after) if note else change_key("", "", result.body),
        pass_.name,
        evidence.clean(given.reason),
        tuple(each.to_citation() for each in cited),
        drawn_from=tuple(dict.fromkeys(each.id for each in (*shown.passages, *cited) if each.private)),
    )
    require_news(change, workspace)
    if before is None:
        _require_new(path, workspace)
        if workspace.notes.with_key("identity", [text_key(result.body)]):
            raise ProposalRepeated("a note with that text is there already")
        change = change._replace(after=anchor_new_note(evidence, result, after, cited))
    return CheckedChange(change, tuple(cited))


def join_changes(
    first: CheckedChange, given: ProposedChange, second: CheckedChange, workspace: DreamWorkspace
) -> CheckedChange:
    """Return the one change that makes two checked edits to a note. `given` is the proposal of the second."""
    change, kinds = first.change, {first.change.kind, given.kind}
    are_conflicts = kinds == {ReceiptKind.CONFLICT}
    if not (
        change.before
        and change.after
        and (are_conflicts or kinds <= {ReceiptKind.REPLACE, ReceiptKind.APPEND})
    ):
        raise ProposalRepeated("a note that is created, retired or found in conflict takes no other change")
    try:
        note = workspace.parse(change.path, change.before)
        if are_conflicts:
            other = workspace.notes.with_key("id", [second.evidence[0].id])[0]
            after = record_conflict(given, change.path, change.after, other, workspace)
        else:
            after = _edited(given, note, change.after, second.evidence, workspace)
        result = workspace.parse(change.path, after)
    except Malformed as error:
        raise ProposalRefused(f"the note would not be readable: {error}") from None
    if result.has_credential:
        raise ProposalRefused("the note would hold a credential")
    if not rejection_keys(result).isdisjoint(workspace.view.tombstoned):
        raise ProposalRepeated("the team has rejected that text")
    cited = tuple(dict.fromkeys([*first.evidence, *second.evidence]))
    change = change._replace(
        kind=ReceiptKind.REPLACE if ReceiptKind.REPLACE in kinds else given.kind,
        after=after,
        key=conflict_key(note, result) if are_conflicts else change_key(note.id, change.before, after),
        reason=" ".join(filter(None, dict.fromkeys([change.reason, second.change.reason]))),
        evidence=tuple(each.to_citation() for each in cited),
        drawn_from=tuple(dict.fromkeys([*change.drawn_from, *second.change.drawn_from])),
    )
    return CheckedChange(change, cited)
