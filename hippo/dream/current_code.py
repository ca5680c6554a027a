"""Quotes today's code of what a note is about, and says which of its names are in the code no more."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from hippo.dream.anchoring import current_anchors
from hippo.dream.diff_parts import DiffPart
from hippo.dream.evidence import Evidence, EvidencePassage, is_key_file
from hippo.dream.terms import is_path, names_in, paths_in, tokens_in, words_in
from hippo.dream.workspace import DreamWorkspace
from hippo.history.format.roles import Role, role_of
from hippo.history.format.symbols import defined_name
from hippo.notes.format.anchors import Span
from hippo.notes.format.note import Note
from hippo.redact import redact_lines
from hippo.safe_text import shorten

_MAX_FILES = 2
_BEFORE, _AFTER = 6, 14
_WHOLE_ANCHOR = 40
_SIMILAR_PATHS = 6
_LINE_CHARACTERS = 200
_MAX_NAMES = 10


def _best_span(lines: Sequence[str], within: Span, note: Note, evidence: Evidence) -> Span:
    """Return the lines around the one `within` a range that has most of the note's rare terms. A definition counts double."""
    names, words = names_in(note.body), words_in(note.body)

    def score(at: int) -> float:
        line = lines[at][:_LINE_CHARACTERS]
        if not any(term in line for term in names) and not any(word in line.lower() for word in words):
            return 0.0
        shared = [*sorted(names & tokens_in(line)) * 2, *sorted(words & words_in(line))]
        return sum(map(evidence.code.rarity, shared)) * (2 if defined_name(line) in names else 1)

    best = max(range(within[0] - 1, within[1]), key=score) + 1
    return max(best - _BEFORE, 1), min(best + _AFTER, len(lines))


def _is_in_diff(path: str, span: Span, parts: Sequence[DiffPart]) -> bool:
    """Tell whether the quoted parts of the diff show most of these lines already."""
    shown = {
        part.region.new_start + offset
        for part in parts
        if part.diff.path == path
        for offset in range(len(part.lines("+ ")))
    }
    return 2 * len(shown.intersection(range(span[0], span[1] + 1))) > span[1] - span[0]


def _missing(note: Note, evidence: Evidence, parts: Sequence[DiffPart]) -> Iterator[str]:
    """Yield a sentence for each of the note's names and paths that the diff or an earlier one took out of the code."""
    code = evidence.code
    removed = tokens_in("\n".join(line for part in parts for line in part.lines("-")))
    added = tokens_in("\n".join(line for part in parts for line in part.lines("+ ")))
    old_paths = [f"/{part.diff.old_path}" for part in parts]
    paths = (path for path in paths_in(note.body) if any(old.endswith(f"/{path}") for old in old_paths))
    for name in sorted((names_in(note.body) & (removed - added)).union(note.doubts, paths))[:_MAX_NAMES]:
        if code.has(name):
            continue
        if is_path(name):
            similar = [path for path in code.files if PurePosixPath(name).stem in path][:_SIMILAR_PATHS]
            yield f"There is no file {name}." + (f" Similar paths: {', '.join(similar)}" if similar else "")
        else:
            yield f"No file has {name}."


def quote_current_code(
    workspace: DreamWorkspace, evidence: Evidence, note: Note, parts: Sequence[DiffPart]
) -> list[EvidencePassage]:
    """Return the note's anchored lines, or else the best place in the files that it and the diff lead to."""
    code, spans = evidence.code, dict[str, list[Span]]()
    anchors = [each for each in current_anchors(workspace, evidence, note).values() if each]
    for anchor in anchors:
        if anchor.lines:
            is_short = anchor.lines[1] - anchor.lines[0] < _WHOLE_ANCHOR
            lines = code.version.lines(anchor.path) or []
            span = anchor.lines if is_short else _best_span(lines, anchor.lines, note, evidence)
            spans.setdefault(anchor.path, []).append(span)
    others = [part.diff.path for part in parts if role_of(part.diff.path) in (Role.CODE, Role.BUILD)]
    others += [*(anchor.path for anchor in anchors), *filter(None, map(code.find_path, paths_in(note.body)))]
    for path in dict.fromkeys(each for each in others if each in code.files and each not in spans):
        if len(spans) < _MAX_FILES and not note.unowned and (lines := code.version.lines(path) or []):
            span = _best_span(lines, (1, len(lines)), note, evidence)
            is_own = any(anchor.path == path for anchor in anchors)
            spans[path] = [span] if is_own or not _is_in_diff(path, span, parts) else []
    passages = []
    for path, chosen in spans.items():
        if chosen and not is_key_file(path):
            lines = [shorten(line, _LINE_CHARACTERS) for line in redact_lines(code.version.lines(path) or [])]
            text = "\n[…]\n".join("\n".join(lines[first - 1 : last]) for first, last in sorted(set(chosen)))
            passages.append(evidence.quote_code(path, text))
    if gone := list(_missing(note, evidence, parts)):
        passages.append(evidence.quote_search(gone))
    return passages
