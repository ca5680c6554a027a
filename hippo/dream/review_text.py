"""Words what waits on the dream branch, for the terminal and as the body of a pull request."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hippo import config
from hippo.dream.change_details import ShownProposal
from hippo.dream.format.anchor_message import AnchorUpdate
from hippo.dream.format.excerpts import pick_excerpts
from hippo.dream.format.fences import fence_code, inline_code
from hippo.dream.format.word_diff import Piece, diff_words
from hippo.dream.waiting import ChangedNote, ReviewResult
from hippo.safe_text import escape_for_terminal, one_line, pluralise, shorten

MAX_LISTED = 10
# GitHub takes 65,536 characters. The lists after the changes get what these leave of that.
_MAX_BYTES, _MAX_LIST_BYTES = 50_000, 5_000
_MAX_DIFF, _MAX_REASON, _COLUMNS = 4_000, 500, 100


def changes_of(note: ChangedNote, result: ReviewResult) -> list[ShownProposal]:
    return [change for change in result.changes if change.id in note.receipts]


def describe_anchors(updates: Sequence[AnchorUpdate]) -> str:
    """Return one line for all of the anchor updates."""
    checked = sum(update.checked for update in updates)
    sentences = []
    if checked:
        sentences.append(f"{pluralise(checked, 'note')} checked and still true.")
    if moved := len(updates) - checked:
        sentences.append(f"Anchors follow moved code in {pluralise(moved, 'note')}.")
    return " ".join(sentences)


def _code(text: str, limit: int = 200) -> str:
    return inline_code(one_line(text, limit) or "-")


def _marked_up(pieces: Sequence[Piece]) -> str:
    """Return a word diff as a `pre` block, in which a forge makes no link or mention. It does not wrap lines."""
    marked, column, room = [], 0, _MAX_DIFF
    for sign, text in pieces:
        words = []
        for word in re.findall(r"\n|[^\S\n]+|\S+", shorten(text, room)):
            if column and column + len(word) > _COLUMNS and not word.isspace():
                words.append("\n")
                column = 0
            words.append(word)
            column = 0 if word == "\n" else column + len(word)
        # GitLab obeys a line that starts with a slash.
        escaped = re.sub(r"(?m)^/", "&#47;", html.escape("".join(words), quote=False))
        marked.append({"-": "<del>{}</del>", "+": "<ins><b>{}</b></ins>"}.get(sign, "{}").format(escaped))
        if (room := room - len(text)) <= 0:
            marked.append(" (cut short here)")
            break
    return f"<pre>\n{''.join(marked).rstrip()}\n</pre>"


def _note_blocks(note: ChangedNote, changes: Sequence[ShownProposal]) -> Iterator[str]:
    pieces = diff_words(note.before, note.after)
    yield f"### {_code(note.path.removeprefix(f'{config.BRAIN_DIR}/'))}"
    yield _marked_up(pieces)
    for change in changes:
        reason = _code(change.reason, _MAX_REASON) if change.reason else "No reason is published."
        yield f"**Why:** {reason} ({_code(change.kind)}, receipt {_code(change.id)})"
        # On its owner's machine, such evidence is filled in from the transcript.
        public = [
            replace(c, text=None) if c.id.startswith(("turn:", "session:")) else c for c in change.evidence
        ]
        excerpts, lines = pick_excerpts(public, pieces), list[str]()
        for excerpt in excerpts:
            lines += [one_line(f"# {excerpt.source} {excerpt.title}"), *excerpt.lines]
        if lines:
            yield fence_code("\n".join(lines), "diff")


def _fitting(blocks: Sequence[str], limit: int) -> list[str]:
    """Return as many of the first blocks as fit in this number of bytes."""
    kept = []
    for block in map(escape_for_terminal, blocks):
        if (limit := limit - len(block.encode(errors="replace")) - 2) < 0:
            break
        kept.append(block)
    return kept


def _listed(heading: str, items: Sequence[str]) -> list[str]:
    lines = _fitting([f"- {item}" for item in items[:MAX_LISTED]], _MAX_LIST_BYTES)
    if len(lines) < len(items):
        lines.append(f"- and {len(items) - len(lines)} more")
    return [f"## {heading}", "\n".join(lines)] if items else []


def format_pull_request(result: ReviewResult) -> str:
    """Return a pull request's body in markdown, or nothing if nothing is waiting. Held changes are left out."""
    notes = ["\n\n".join(_note_blocks(note, changes_of(note, result))) for note in result.notes]
    shown = _fitting(notes, _MAX_BYTES)
    blocks = [f"## {pluralise(len(notes), 'note')} changed", *shown] if notes else []
    if len(shown) < len(notes):
        blocks.append(f"`hippo review` shows the other {len(notes) - len(shown)}, which do not fit here.")
    blocks += _listed(
        f"{pluralise(len(result.other_commits), 'commit')} with no receipt",
        [f"{each.commit[:12]} {_code(each.title)}, by {_code(each.author)}" for each in result.other_commits],
    )
    blocks += _listed(
        f"{pluralise(len(result.lessons), 'lesson')} mined from the history",
        [f"{_code(each.id)} {_code(each.title, 100)}" for each in result.lessons],
    )
    if result.anchors:
        blocks.append(describe_anchors(result.anchors))
    if not blocks:
        return ""
    # The error itself may repeat a transcript's words.
    if result.error:
        blocks.append(f"**The last dream failed.** Its report is in `{config.REPORTS_DIR}/`.")
    if notes or result.lessons:
        blocks.append(
            "To drop one change or lesson, run `hippo sync`, `hippo review --reject ID` and `hippo sync` again."
        )
    return "\n\n".join(blocks)
