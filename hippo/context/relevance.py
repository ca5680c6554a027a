"""Chooses the notes that bear on a task. Unlike recall, it gives nothing when in doubt."""

import re
from collections.abc import Container
from contextlib import ExitStack
from typing import NamedTuple

from hippo import config, files
from hippo.git import worktree
from hippo.index import tokens
from hippo.index.database import read_transaction
from hippo.index.filters import SEARCHED, Filters
from hippo.index.view import View
from hippo.notes.format.note import Note
from hippo.notes.format.staleness import cites_here
from hippo.search.ranking import Match, matched_words
from hippo.search.relevance_filter import RelevanceFilter
from hippo.search.retrieve import retrieve
from hippo.search.sections import find_best_section, find_decision, split_sections
from hippo.search.standings import StatsLookup
from hippo.store import Store

_MAX_CHANGED = 200
_CONSIDERED = 25
_PAGES_READ = 6
_PATH = re.compile(r"(?<!\S)(?:[^\s/]*/)+([^\s/.]*)\.\w{1,5}\b")


class Topic(NamedTuple):
    """Holds the words and files that describe the work in hand."""

    text: str
    paths: tuple[str, ...]
    chatty: bool = False
    """Whether the text is whatever someone typed, which may name no task at all."""
    scope: str | None = None


def topic_of_task(task: str) -> Topic:
    """Return the topic of a typed task. A path's folders and suffix are too common to count as words."""
    task = task[: tokens.MAX_QUERY_CHARACTERS]
    named = (word.strip("`'\"(),;:@").rstrip(".?!") for word in task.split())
    paths = tuple(word.partition(":")[0] for word in named if "/" in word or "." in word)
    return Topic(_PATH.sub(r"\1", task), paths)


def topic_of_checkout(store: Store) -> Topic:
    """Return a topic made of the branch's name and the files that it and the work tree have changed."""
    repo = store.repo
    branch, default = worktree.current_branch(repo) or "", worktree.default_branch(repo)
    changed = [entry.path for entry in worktree.read_status(repo)]
    changed += worktree.changed_since(repo, default) if default else []
    brain = (config.BRAIN_DIR, store.settings.notes_dir)
    paths = [path for path in dict.fromkeys(changed) if not any(files.is_under(path, part) for part in brain)]
    shared = branch in ("main", "master", "trunk", "develop") or (default or "").endswith(f"/{branch}")
    return Topic("" if shared else branch, tuple(paths[:_MAX_CHANGED]))


def _is_page(note: Note) -> bool:
    return bool(note.section_starts) and not note.mined


def _is_foreign(view: View, note: Note) -> bool:
    """Return whether a note is an agent's own memory of another project, where "the database" is another one."""
    return note.personal and bool(note.imported_from) and note.project not in (None, view.store.project)


def _narrow(note: Note, match: Match) -> tuple[Note, Match]:
    """Return a long page with its matching section chosen, and the match of that section alone.

    A decision record's decision always comes too, since its other sections describe what was not chosen.
    """
    best = find_best_section(note, match) if _is_page(note) else None
    if best is None:
        return note, match
    section, match = best
    chosen = filter(None, [find_decision(split_sections(note)), section])
    starts = tuple(dict.fromkeys(section.start for section in chosen))
    return note._replace(sections=starts, matched=tuple(matched_words(match))), match


def _search_notes(view: View, topic: Topic, known: Container[Note]) -> tuple[list[Note], set[str]]:
    """Return the notes that are about the topic's words, and the paths of the best matches before the cut."""
    by_db = {index.db: index for index in view.notes}
    relevance = RelevanceFilter(chatty=topic.chatty, lesson_indexes=view.committed)
    with ExitStack() as stack:
        for db in by_db:
            stack.enter_context(read_transaction(db))
        corpora = [index.corpus(Filters(SEARCHED, scope=topic.scope)) for index in by_db.values()]
        found = retrieve(corpora, topic.text, relevance=relevance)
        # A long page holds some of any task's words somewhere, and a heading deep in it may name the task.
        # So each of the best pages stands or falls by its best section.
        best = found.before_cut[:_PAGES_READ]
        candidates = [*found.matches[:_CONSIDERED], *(match for match in best if match not in found.matches)]
        loaded = [(by_db[match.corpus.db].at(match.row), match) for match in candidates]
        pairs = [_narrow(note, match) for note, match in loaded if match in best or not _is_page(note)]
        matches = [match for _, match in pairs]
        has_pages = any(_is_page(note) for note, _ in loaded)
        passed = relevance.cut(corpora, matches, found.rarity) if has_pages else found.matches[:_CONSIDERED]
        notes = [pairs[matches.index(match)][0] for match in passed]
        nearest = found.before_cut[:_CONSIDERED] if topic.paths else []
        wanted = [
            note for note in notes if not (note in known or view.has_lapsed(note) or _is_foreign(view, note))
        ]
        return wanted, {by_db[match.corpus.db].at(match.row).path for match in nearest}


def in_scope(note: Note, scope: str | None) -> bool:
    """Return whether the note has the given scope. With no scope given, every note passes."""
    return not scope or (note.scope or "").casefold() == scope.casefold()


def find_relevant_notes(view: View, topic: Topic, limit: int, known: Container[Note] = ()) -> list[Note]:
    """Return the notes about the topic's words, then those anchored to its files.

    Stale and doubted notes come last, and `known` ones are left out. A rejected decision may be among them.
    """
    found, nearest = _search_notes(view, topic, known)
    anchored = [
        note
        for index in view.notes
        for note in index.anchored(topic.paths)
        if cites_here(note, view.code) and in_scope(note, topic.scope) and note not in known
    ]
    anchored.sort(
        key=lambda note: (not note.mined, len(set(topic.paths) & set(note.paths)), note.time or ""),
        reverse=True,
    )
    # Lessons pile up on a busy file, and most are about other parts of it.
    lessons = [note for note in anchored if note.mined and not view.has_lapsed(note)]
    if topic.text and len(lessons) > 2:
        lessons = [note for note in lessons if note.path in nearest and not found][:1]
    lessons = lessons[: 1 if found else 3]
    found += [note for note in anchored if not note.mined] + lessons
    own = {note.content_key for note in found if not (note.pack or note.shared)}
    found = [note for note in found if not ((note.pack or note.shared) and note.content_key in own)]
    first: dict[str, Note] = {}
    for note in found:
        first.setdefault(note.twin_key, note)
    distinct = list(first.values())
    if len(distinct) < 2:
        return distinct
    standings = StatsLookup(view)
    return sorted(distinct[: 2 * limit], key=lambda n: (view.is_stale(n), -standings.for_note(n).ceiling))[
        :limit
    ]
