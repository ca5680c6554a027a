"""Finds the session records that belong to the work that is checked out, on a branch or a detached HEAD."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

from hippo import config, times
from hippo.git import lineage, reflog, worktree
from hippo.git.lineage import Revision
from hippo.git.reflog import Move
from hippo.index.session_index import has_real_handoff
from hippo.index.view import View
from hippo.redact import redact
from hippo.sessions.format.journal import Journal, filter_by_type
from hippo.sessions.format.record import Record

_MAX_FOLLOWED = 10


def _moves_after(history: Sequence[Move], record: Record) -> Sequence[Move]:
    """Return the move that left HEAD where a record ended, and the next few."""
    ended = times.parse_time(record.ended).timestamp()
    found = [n for n, move in enumerate(history) if move.sha == record.head and move.time <= ended]
    return history[found[-1] : found[-1] + _MAX_FOLLOWED] if found else []


def _built_on(moves: Sequence[Move], revisions: dict[str, Revision]) -> list[Revision]:
    """Return the commits that were made on top of the first move's, until HEAD went elsewhere."""
    made = []
    for before, move in pairwise(moves):
        revision = revisions.get(move.sha)
        if not revision or move.reason.startswith(("checkout", "reset", "pull", "merge")):
            break
        if before.sha not in (move.sha, *revision.parents) and not move.reason.startswith("commit (amend)"):
            break
        made.append(revision)
    return made


class Checkout:
    """Matches records to one work tree. A record goes by its branch or, if it has none, by its commits."""

    def __init__(self, view: View) -> None:
        self._view, self._repo = view, view.store.repo
        self.branch = worktree.current_branch(self._repo)

    @cached_property
    def trunk(self) -> str | None:
        """Return the ref of the default branch."""
        return worktree.default_branch(self._repo)

    @cached_property
    def names(self) -> list[str]:
        """Return the current branch or, on a detached HEAD, those whose tip it is, as records spell them."""
        names = [self.branch] if self.branch else lineage.branches_at_head(self._repo)
        return list(map(redact, names))

    @cached_property
    def _line(self) -> list[Revision]:
        return lineage.read_line(self._repo, self.trunk)

    @property
    def is_trunk(self) -> bool:
        """Tell whether the default branch is checked out, or HEAD is detached at its tip."""
        return self.trunk is not None and lineage.branch_name(self.trunk) in self.names

    @cached_property
    def _added(self) -> set[str]:
        """Return the names of the records that this work's own commits added."""
        paths = lineage.added_files(self._repo, (each.sha for each in self._line), config.SESSIONS_DIR)
        return {path.removeprefix(f"{config.SESSIONS_DIR}/") for path in paths}

    def _of_branches_left(self) -> list[Record]:
        """Return the records that were committed with detached work, whichever branch that began on."""
        if self.branch or self.is_trunk or not self._added:
            return []
        return [record for record in self._view.sessions.records() if record.name in self._added]

    def _of_former_names(self) -> list[Record]:
        """Return the records that were written on this branch before it was renamed."""
        renames = lineage.former_names(self._repo, self.branch) if self.branch else {}
        return [
            record
            for name, time in renames.items()
            for record in self._view.sessions.records([redact(name)])
            if int(times.parse_time(record.started).timestamp()) <= time
        ]

    def _is_of_another_work_tree(self, record: Record) -> bool:
        """Tell whether a session ran in another of this clone's work trees, and left its work there."""
        if record.commits:
            return False
        entries = Journal(self._repo.common_dir, record.agent, record.session).entries
        roots = {Path(start["root"]) for start in filter_by_type(entries, "start")}
        return self._repo.root not in roots and any(root.is_dir() for root in roots)

    def _of_no_branch(self) -> list[Record]:
        """Return the records of detached sessions whose work is here.

        Such a record was committed with the work, or ended at one of its commits, or just before one was made.
        """
        records = self._view.sessions.records([""])
        if not (records and self._line):
            return []
        marks = {mark for each in self._line for mark in (each.sha, *each.marks)}
        history = reflog.read_moves(self._repo)
        heads = {move.sha for move in history}
        later = {record.id: _moves_after(history, record) for record in records if record.head in heads}
        shas = {move.sha for moves in later.values() for move in moves}
        revisions = {each.sha: each for each in lineage.read_revisions(self._repo, shas)}

        def is_here(record: Record) -> bool:
            if record.name in self._added:
                return True
            own = {record.head, *record.change}
            own.update(mark for each in _built_on(later.get(record.id, []), revisions) for mark in each.marks)
            return not marks.isdisjoint(own) and not self._is_of_another_work_tree(record)

        return list(filter(is_here, records))

    @cached_property
    def records(self) -> list[Record]:
        """Return the records of this work, newest first."""
        found = {
            *self._view.sessions.records(self.names),
            *self._of_former_names(),
            *self._of_branches_left(),
            *self._of_no_branch(),
        }
        return sorted(found, key=lambda record: (record.ended, record.id), reverse=True)

    def handoffs(self) -> list[Record]:
        """Return the latest record that has a handoff.

        If that is only the last reply of a session that changed nothing, the latest real handoff precedes it.
        """
        records = [record for record in self.records if record.handoff]
        real = filter(has_real_handoff, records)
        return list(dict.fromkeys([*islice(real, 1), *records[:1]]))
