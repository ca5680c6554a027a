"""Implements `hippo why`, which lists the notes and commits that explain a file or some of its lines."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from hippo import times
from hippo.errors import HippoError, Malformed
from hippo.git import log
from hippo.git.diffs import download_file_history
from hippo.git.versions import Version
from hippo.history import prose
from hippo.history.format import kinds
from hippo.index.commit_index import Commit, CommitIndex
from hippo.index.filters import Filters
from hippo.index.view import View
from hippo.notes.format import staleness
from hippo.notes.format.anchors import Span, format_span, split_place
from hippo.notes.format.note import Note
from hippo.safe_text import one_line, pluralise
from hippo.serialise import OMIT_IF_EMPTY

_IGNORE_REVS = ".git-blame-ignore-revs"
_TEXT_CHARACTERS = 400


@dataclass(frozen=True)
class WhyEntry:
    """One note or commit in the result of `hippo why`."""

    id: str
    kind: str
    """note, fix, revert, refactor or commit."""
    title: str
    text: str
    time: str | None
    commit: str | None = None
    note: str | None = None
    """For a commit, the lesson that was mined from it."""
    reverted_by: str | None = None
    stale: bool = False
    pack: str | None = field(default=None, metadata=OMIT_IF_EMPTY)


@dataclass(frozen=True)
class WhyResult:
    """The result of `hippo why`, with the newest entry first."""

    path: str
    lines: str | None
    entries: tuple[WhyEntry, ...]
    omitted: int
    warnings: tuple[str, ...]


def _formatting_commits(view: View) -> set[str]:
    """Return the commits that .git-blame-ignore-revs lists."""
    listed = re.findall(r"(?m)^\s*([0-9a-fA-F]{7,64})\b", "\n".join(view.code.lines(_IGNORE_REVS) or []))
    return {commit.sha for prefix in listed for commit in view.commits.find_by_prefix(prefix.lower())}


def _line_commits(view: View, names: Sequence[str], span: Span, reformats: Collection[str]) -> list[Commit]:
    """Return the commits that changed these lines, newest first, leaving out the `reformats`.

    git would follow all that a reformat rewrote around the lines, so they are mapped across each one here.
    """
    commits, repo = view.commits, view.store.repo
    lines = view.code.lines(names[0]) or []
    found: list[str] = []
    start, current = repo.head, span
    while start:
        version = Version(repo, start)
        name = next((name for name in names if version.read(name) is not None), names[0])
        older = version.lines(name) or []
        if not (carried := staleness.map_span(current, lines, older)):
            break
        lines, current = older, carried
        download_file_history(repo, start, name)
        shas = log.line_history(repo, start, name, current)
        reformat = next((commits.get(sha) for sha in shas if sha in reformats), None)
        later = set(log.rev_list(repo, start, f"^{reformat.sha}") if reformat else shas)
        found += [sha for sha in shas if sha in later]
        start = reformat.parents[0] if reformat and reformat.parents else None
    return [commit for sha in dict.fromkeys(found) if (commit := commits.get(sha))]


def _cites(view: View, note: Note, names: Sequence[str], span: Span | None) -> bool:
    """Tell whether a note is about these lines, or with no span about the file. `names` are its paths."""
    if not staleness.cites_here(note, view.code):
        return False
    if span is None:
        return True
    for anchor in note.files:
        if anchor.path in names and anchor.lines:
            lines = (staleness.locate_anchor(anchor._replace(path=names[0]), view.code) or anchor).lines
            if lines and lines[0] <= span[1] and span[0] <= lines[1]:
                return True
        elif not note.mined and any(map(anchor.covers, names)):
            return True
    return False


def _commit_entry(commits: CommitIndex, commit: Commit) -> WhyEntry:
    revert = commits.reverted_by(commit.sha)
    return WhyEntry(
        id=f"commit:{commit.sha}",
        kind=commit.kind or "commit",
        title=one_line(commit.title),
        text=prose.extract_reason(commit.title, commit.body, _TEXT_CHARACTERS),
        time=times.iso_from_epoch(commit.authored),
        commit=commit.sha,
        reverted_by=revert.sha if revert else None,
    )


def _place(view: View, location: str) -> tuple[str, Span | None]:
    """Parse `PATH` or `PATH:FIRST-LAST`, and check that the file and lines exist."""
    try:
        name, span = (location, None) if (view.store.cwd / location).exists() else split_place(location)
    except Malformed as error:
        raise HippoError(str(error), "write PATH or PATH:FIRST-LAST") from None
    path = view.store.repo_path(name)
    if not (view.code.has(path) or view.commits.touching(path, 1)):
        raise HippoError(f"there is no file {path} here or in the history", "check the path")
    if span and span[1] > (length := len(view.code.lines(path) or [])):
        raise HippoError(
            f"{path} has {pluralise(length, 'line')}, not {span[1]}", "give lines that are in the file"
        )
    return path, span


def why(view: View, location: str, limit: int) -> WhyResult:
    """Return the notes and commits that explain a file or some of its lines.

    Over the limit, the notes, the first commit and the latest commits that explain themselves are kept.
    """
    if limit < 1:
        raise HippoError(f"a limit of {limit} leaves room for nothing", "give a limit of 1 or more")
    path, span = _place(view, location)
    commits, reformats = view.commits, _formatting_commits(view)
    names = commits.earlier_names(path)
    found = _line_commits(view, names, span, reformats) if span else commits.touching(path)
    titles = {commit.title.partition(" (#")[0] for commit in found if not commit.is_merge}
    relevant = [
        commit
        for commit in found
        if commit.sha not in reformats
        and (not commit.is_merge or (commit.body and commit.title.partition(" (#")[0] not in titles))
    ]
    notes = {
        note.path: note
        for index in view.notes
        for note in (*index.anchored(names), *index.select(Filters(file=path)))
        if _cites(view, note, names, span)
    }
    shas = {commit.sha for commit in relevant}
    entries = [
        WhyEntry(
            note.id,
            "note",
            note.title,
            one_line(note.text, _TEXT_CHARACTERS),
            note.time,
            stale=view.is_stale(note),
            pack=note.pack,
        )
        for note in notes.values()
        if not (note.mined and note.commits[0] in shas) and not view.has_lapsed(note)
    ]

    def keep_order(commit: Commit) -> int:
        if commit is relevant[-1]:
            return 0
        explains = commit.kind or prose.extract_reason(commit.title, commit.body, 80)
        if kinds.is_noise(commit):
            return 3
        return 1 if explains else 2

    kept = set(sorted(relevant, key=keep_order)[: max(limit - len(entries), limit // 2, 1)])
    omitted = len(relevant) - len(kept) + max(len(entries) + len(kept) - limit, 0)
    entries = sorted(entries, key=lambda entry: entry.time or "~", reverse=True)[: limit - len(kept)]
    for commit in filter(kept.__contains__, relevant):
        lessons = view.team.with_key("identity", commit.identities, Filters())
        lesson = next((note for note in lessons if not view.has_lapsed(note)), None)
        entries.append(replace(_commit_entry(commits, commit), note=lesson.id if lesson else None))
    entries.sort(key=lambda entry: entry.time or "~", reverse=True)
    warnings = (*view.warnings(), *commits.warnings())
    return WhyResult(path, format_span(span) if span else None, tuple(entries), omitted, warnings)
