"""Prints proposed changes, for `hippo review` and `hippo show`."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import indent
from typing import TYPE_CHECKING

import click

from hippo.cli import output
from hippo.safe_text import one_line

if TYPE_CHECKING:
    from hippo.dream.change_details import ShownProposal
    from hippo.dream.waiting import ChangedNote
    from hippo.packs.format.theme import Role
    from hippo.undo.note_history import NoteHistory

_ROLES: dict[str, Role] = {"+": "good", "-": "bad", "@": "accent"}
_MARKS = {"-": "[-{}-]", "+": "{{+{}+}}", "": "{}"}


def _state(shown: ShownProposal) -> str:
    """Return the proposal's state, or "held" for an applied change that waits for its owner's approval."""
    return "held" if shown.held and shown.state == "applied" and not shown.of else shown.state


def render_proposal(shown: ShownProposal, evidence_lines: int | None = None) -> None:
    """Print a proposal's state, diff, verdict and evidence. `evidence_lines` limits each passage's length."""
    output.say(f"{shown.id}  {shown.kind}  {shown.note}", bold=True)
    facts = [_state(shown) + (f" by {shown.reverted_by}" if shown.reverted_by else "")]
    if shown.held:
        facts.append("only in this clone")
    else:
        facts.append("landed" if shown.landed else "waiting")
    if shown.of:
        facts.append(f"undoes {shown.of}")
    if shown.pass_name:
        facts.append(f"pass {shown.pass_name}")
    facts.append(f"{shown.by}, {output.format_local_time(shown.at)}")
    if shown.approved_by:
        facts.append(", ".join(f"approved by {name}" for name in shown.approved_by))
    if shown.withdrawn:
        facts.append(shown.withdrawn)
    output.say("; ".join(facts), dim=True)
    if _state(shown) == "held":
        output.say(
            "Held: the model was shown words from your transcripts, and this text may repeat them.",
            role="accent",
        )
    for line in shown.diff.splitlines():
        output.say(line, role=_ROLES.get(line[:1]))
    if shown.reason:
        output.say(f"Reason: {' '.join(shown.reason.split())}")
    output.say(f"Verdict: {shown.verdict}, by {shown.reviewer}. {' '.join(shown.notes.split())}".rstrip())
    for cited in shown.evidence:
        output.say(f"Evidence: {cited.id}", role="accent")
        lines = (cited.text or "Its words are in a transcript on another machine.").splitlines()
        output.say(indent("\n".join(lines[:evidence_lines]), "  | ", lambda line: True))
        if evidence_lines and len(lines) > evidence_lines:
            output.say(f"  `hippo show proposal {shown.id}` prints the rest.", dim=True)


def render_changed_note(note: ChangedNote, changes: Sequence[ShownProposal]) -> None:
    """Print a note's word diff, and then each change's reason with the lines of evidence that bear on it."""
    from hippo.dream.format.excerpts import pick_excerpts
    from hippo.dream.format.word_diff import diff_words

    output.say(one_line(note.path, 1000), bold=True)
    pieces = diff_words(note.before, note.after)
    styled = (output.style_text(_MARKS[sign].format(text), role=_ROLES.get(sign)) for sign, text in pieces)
    click.echo(indent("".join(styled).rstrip(), "    "))
    for change in changes:
        approvals = "".join(f", approved by {name}" for name in change.approved_by)
        output.say(f"  {change.id} ({change.kind}{approvals}): {one_line(change.reason, 500)}".rstrip(": "))
        for excerpt in pick_excerpts(change.evidence, pieces):
            output.say(f"  {excerpt.source} {excerpt.title}".rstrip(), dim=True)
            for line in excerpt.lines:
                output.say(f"  | {line}", role=_ROLES.get(line[:1]))


def render_trail(trail: NoteHistory) -> None:
    """Print a note's text, the changes that were made to it, and a table of those that dreams proposed."""
    output.say(trail.path, role="accent")
    output.say(f"\n{trail.text or 'It is not in the work tree.'}\n")
    for step in trail.history:
        by = f"a dream (receipt {step.receipt})" if step.receipt else step.by
        details = f": {', '.join(step.details)}" if step.details else ""
        place = f"{step.commit[:12]} {output.format_local_time(step.at)}" if step.commit else "Not committed:"
        output.say(f"{place} {step.change} by {by}{details}")
        for sentence in step.removed:
            output.say(f"  - {sentence}", role="bad")
        for sentence in step.added if step.change != "added" else ():
            output.say(f"  + {sentence}", role="good")
    if trail.receipts:
        output.say("\nProposed by dreams:", bold=True)
    rows = []
    for each in trail.receipts:
        state = f"{_state(each)}{'' if each.landed or each.held else ', waiting'}"
        rows.append(
            (each.id, output.format_local_time(each.at), each.kind, state, each.pass_name or "", each.by)
        )
    output.print_table(rows)
