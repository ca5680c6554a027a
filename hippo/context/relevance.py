"""Which notes and commits bear on a task. Recall ranks whatever matches; this says nothing when in doubt."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from hippo import config, files
from hippo.git import worktree
from hippo.notes.note import Note
from hippo.search import ranking, tokens
from hippo.search.commit_index import Commit
from hippo.search.database import reading
from hippo.search.filters import Filters
from hippo.search.indexes import Indexes
from hippo.search.ranking import Corpus, Match
from hippo.search.tokens import Term
from hippo.store import Store

# Words that any task may hold, whatever it is about.
_GENERIC = frozenset(
    """add added adding ahead better bug bugs bugfix change changes changed check chore code continue create
    done feat feature file files fix fixed fixes fixing get go good handle help hotfix implement improve
    instead issue let like look looks make makes need needs new next now ok okay one please problem refactor
    remove see something sure task thank thanks thing things try update updated use used uses using want way
    wip work works working write wrong yes""".split()  # noqa: SIM905
)
_MAX_CHANGED = 200


class Topic(NamedTuple):
    text: str
    paths: tuple[str, ...]


def topic_of_task(task: str) -> Topic:
    named = (word.strip("`'\"(),;:").rstrip(".") for word in task[: tokens.MAX_QUERY_CHARACTERS].split())
    return Topic(task, tuple(word.partition(":")[0] for word in named if "/" in word or "." in word))


def topic_of_checkout(store: Store) -> Topic:
    """The branch's name, and the files that it and the work tree have changed."""
    repo = store.repo
    branch, default = worktree.branch(repo) or "", worktree.default_branch(repo)
    changed = [entry.path for entry in worktree.pending(repo)]
    changed += worktree.changed_since(repo, default) if default else []
    brain = (config.BRAIN_DIR, store.settings.notes_dir)
    paths = [path for path in dict.fromkeys(changed) if not any(files.is_under(path, part) for part in brain)]
    shared = branch in ("main", "master", "trunk", "develop") or (default or "").endswith(f"/{branch}")
    return Topic("" if shared else branch, tuple(paths[:_MAX_CHANGED]))


def _is_about(match: Match, rarity: Mapping[Term, float], headline: str) -> bool:
    """Enough of the task's weight is in the text; a lone word must be in its title, tags or paths."""
    share = sum(match.terms.values()) / sum(rarity.values())
    if len(match.terms) >= 2:
        return share >= 0.25 or len(match.terms) >= 4 or (share >= 0.12 and _named_in(match, headline) >= 2)
    return share >= 0.6 or (len(rarity) <= 4 and _named_in(match, headline) >= 1 and _is_rare(match))


def _named_in(match: Match, headline: str) -> int:
    return len(set(ranking.matched_words(match)) & set(tokens.words(headline)))


def _is_rare(match: Match) -> bool:
    """In at most a tenth of the texts, or in just a few."""
    return match.corpus.size < 30 or max(match.terms.values()) >= 2.3


def _ranked(corpora: Sequence[Corpus], text: str) -> ranking.Ranking:
    terms = [
        t for t in tokens.query_terms(text) if t.word not in _GENERIC and t.word not in tokens.STOP_WORDS
    ]
    ranked = ranking.rank(corpora, terms)
    # What scores under half of the best is only keeping it company.
    return ranked._replace(matches=[m for m in ranked.matches[:20] if m.score >= ranked.matches[0].score / 2])


def relevant_notes(indexes: Indexes, topic: Topic, limit: int) -> list[Note]:
    """Those that match the words first, then those anchored to the files."""
    found = []
    with ExitStack() as stack:
        by_db = {index.db: index for index in indexes.notes}
        for db in by_db:
            stack.enter_context(reading(db))
        ranked = _ranked([index.corpus(Filters()) for index in by_db.values()], topic.text)
        for match in ranked.matches:
            note = by_db[match.corpus.db].at(match.row)
            if _is_about(match, ranked.rarity, " ".join([note.title, *note.tags, *note.paths])):
                found.append(note)
    places = {path.rsplit("/", depth)[0] for path in topic.paths for depth in range(path.count("/") + 1)}
    anchored = [
        note
        for index in indexes.notes
        for note in index.with_key("file", places, Filters())
        if not note.personal or note.project == indexes.store.repo.root.name
    ]
    anchored.sort(
        key=lambda note: (not note.mined, len(places & set(note.paths)), note.time or ""), reverse=True
    )
    # Lessons pile up on a busy file, and most are about other parts of it.
    lessons = [note for note in anchored if note.mined][: 1 if found else 3]
    found += [note for note in anchored if not note.mined] + lessons
    return list({note.text_key: note for note in found}.values())[:limit]


def related_commits(indexes: Indexes, topic: Topic, limit: int) -> list[Commit]:
    commits = indexes.commits
    found: dict[str, Commit] = {}
    with reading(commits.db):
        ranked = _ranked([commits.corpus(Filters())], topic.text)
        for match in ranked.matches:
            commit = commits.at(match.row)
            if not commit.bot and _is_about(match, ranked.rarity, commit.title):
                found.setdefault(commit.title.partition(" (#")[0], commit)
    return list(found.values())[:limit]
