"""Builds the proposer's and the reviewer's prompts, quoting all text from the repository or a transcript."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from hippo import files, times
from hippo.dream.checks import CheckedChange, ShownToModel
from hippo.dream.evidence import Evidence, EvidencePassage
from hippo.dream.workspace import DreamWorkspace
from hippo.errors import Malformed
from hippo.model import quote_untrusted
from hippo.notes.format import patches
from hippo.packs.format.passes import CONFLICTS, PLACEHOLDER, READS, Pass
from hippo.redact import redact
from hippo.safe_text import escape_for_terminal, one_line, shorten

_HEADINGS = {
    "notes": "Notes",
    "human_confirmed": "What people have confirmed or refused",
    "commits": "Commits and code",
    "sessions": "Sessions",
    "turns": "Turns of those sessions",
}
# Several notes must leave room for the evidence.
_NOTES_SHARE = 0.5
_SHORTEST_CUT = 400
_REFUSED_CHARACTERS = 1500


class ModelJob(NamedTuple):
    """Lists the notes' paths and the passages for one model call, the most important first."""

    notes: Sequence[str]
    passages: Sequence[EvidencePassage]
    commits: Sequence[str] | None = None
    """For a check of one note, the commits whose net diff is added when the job is taken, with today's code."""
    marks: Sequence[str] = ()
    """What the job covers, in the form in which a report lists it."""


def passage_size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def format_block(passage: EvidencePassage) -> str:
    return quote_untrusted(passage.id, passage.shown)


def _sendable(path: str, workspace: DreamWorkspace) -> str:
    """Return a note's text, or raise Malformed with the reason why it must be left out of the prompt."""
    text = workspace.text(path)
    if text is None or not (note := workspace.parse(path, text)).status.active:
        raise Malformed("it has been retired")
    if note.has_credential:
        raise Malformed("it holds a credential")
    # Changing one of two copies would bring the other back as a note of its own.
    if not note.mined:
        for group in workspace.notes.with_key("name", [path]):
            if any(workspace.parse(twin, workspace.text(twin) or "").status.active for twin in group.twins):
                raise Malformed("it has a twin, which the pass tidy would retire")
    return text


def _note_block(path: str, text: str, workspace: DreamWorkspace) -> str:
    edits = workspace.commits.touching(path, 1)
    dated = f"Last edited {times.iso_from_epoch(edits[0].committed)}:\n" if edits else ""
    return dated + quote_untrusted(path, text)


def fit(
    job: ModelJob, pass_: Pass, workspace: DreamWorkspace, evidence: Evidence, omit: Callable[[str], None]
) -> ShownToModel:
    """Select as much of a job as the pass reads and its budget allows. A note is whole or is left out."""
    room, notes = pass_.input_budget_bytes, {}
    has_evidence = any(each.source != "notes" for each in job.passages)
    reserved = room * (1 - _NOTES_SHARE) if has_evidence and not pass_.per_note else 0
    for path in job.notes if "notes" in pass_.reads else ():
        try:
            text = _sendable(path, workspace)
            if (needed := passage_size(_note_block(path, text, workspace))) > room - reserved:
                raise Malformed("input_budget_bytes has no room for it")
            notes[path], room = text, room - needed
        except Malformed as error:
            omit(f"{path}: {error}")
    if pass_.per_note and not notes:
        return ShownToModel({}, ())
    confirmed = (
        [each for path in notes for each in evidence.confirmed(path)]
        if "human_confirmed" in pass_.reads
        else []
    )
    passages, left = [], []
    for passage in (each for each in (*confirmed, *job.passages) if each.source in pass_.reads):
        if (over := passage_size(format_block(passage)) - room) > 0:
            kept = (
                (passage_size(passage.text) - over - 3)
                * len(passage.text)
                // max(passage_size(passage.text), 1)
            )
            passage = passage._replace(text=shorten(passage.text, kept))
            if kept < _SHORTEST_CUT or passage_size(format_block(passage)) > room:
                left.append(passage.id)
                continue
            omit(f"the end of {passage.id}: over input_budget_bytes")
        passages.append(passage)
        room -= passage_size(format_block(passage))
    if left:
        omit(f"{len(left):,} passages over input_budget_bytes: {one_line(' '.join(left), 300)}")
    return ShownToModel(notes, passages)


def _filled(template: str, values: Mapping[str, str]) -> str:
    """Fill all placeholders in one sweep, so that a placeholder in quoted text stays text."""
    return PLACEHOLDER.sub(lambda match: values[match[1]], template).strip()


def _place_in_session(passage: EvidencePassage) -> tuple[str, int]:
    """Return a sort key that puts turns, which were chosen by score, back in their order."""
    session, _, ordinal = passage.id.rpartition(":")
    return (session, int(ordinal)) if passage.source == "turns" else ("", 0)


def build_proposer_prompt(shown: ShownToModel, pass_: Pass, workspace: DreamWorkspace) -> str:
    """Fill in a pass's prompt, adding the inputs that it has no placeholder for and the reply's format."""
    passages = sorted(shown.passages, key=_place_in_session)
    blocks = {source: [format_block(each) for each in passages if each.source == source] for source in READS}
    blocks["notes"][:0] = [_note_block(path, text, workspace) for path, text in shown.notes.items()]
    values = {
        name: "\n\n".join([f"# {_HEADINGS[name]}", *each]) if each else "" for name, each in blocks.items()
    }
    unplaced = [f"{{{{{name}}}}}" for name in READS if name not in PLACEHOLDER.findall(pass_.prompt)]
    core_reply = "prompts/compare.md" if pass_.name == CONFLICTS else "prompts/propose.md"
    reply = files.read_template("prompts/append.md" if pass_.pack else core_reply)
    parts = "\n\n".join([pass_.prompt, *unplaced, reply]).split("\n\n")
    filled = (_filled(part, {**values, "notes_dir": workspace.notes_dir}) for part in parts)
    return "\n\n".join(filter(None, filled)) + "\n"


def build_retry_prompt(prompt: str, refused: Sequence[tuple[Any, str]]) -> str:
    """Add to the proposer's prompt its items that code refused, each with the reason."""
    listed = (f"{shorten(json.dumps(item), _REFUSED_CHARACTERS)}\nRefused: {why}" for item, why in refused)
    quoted = quote_untrusted("refused proposals", escape_for_terminal(redact("\n\n".join(listed))))
    return "\n".join([prompt, files.read_template("prompts/retry.md"), quoted, ""])


def build_reviewer_prompt(checked: CheckedChange, confirmed: Sequence[EvidencePassage]) -> str:
    """Build the reviewer's prompt. The proposer's reason is left out, so that it cannot persuade."""
    change = checked.change
    parts = [
        "# The note",
        "It is new." if change.before is None else quote_untrusted(change.path, change.before),
    ]
    diff = patches.diff_texts(change.before or "", change.after or "")
    parts += [f"# The change, of the kind {change.kind}", quote_untrusted(f"change to {change.path}", diff)]
    parts += ["# The evidence", *map(format_block, checked.evidence)]
    if confirmed:
        parts += [f"# {_HEADINGS['human_confirmed']}", *map(format_block, confirmed)]
    return "\n\n".join([*parts, files.read_template("prompts/review.md")])
