"""Turns commits, sessions, turns and notes into the passages that a model is shown, and finds them by id."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from hippo import config, files, times
from hippo.dream import quotations
from hippo.dream.code_base import CodeBase
from hippo.dream.format.proposal import Citation
from hippo.dream.format.receipt import ReceiptKind
from hippo.dream.workspace import DreamWorkspace
from hippo.git.diffs import commit_diffs
from hippo.history.redacted_diffs import redact_diffs
from hippo.index.commit_index import Commit
from hippo.index.turns.database import rows_of
from hippo.index.turns.index import IndexedSession, IndexedTurn
from hippo.notes.format import patches
from hippo.notes.format.note import Note
from hippo.redact import redact, redact_ends
from hippo.safe_text import escape_for_terminal
from hippo.sessions.format.record import Record
from hippo.sessions.record_writer import make_cleaner

CODE, SEARCH = "code:", "search:names"
_MESSAGE_CHARACTERS = 2500
_DIFF_CHARACTERS = 5000
_TURN_CHARACTERS = 2000
_MAX_NAMED = 20
_LAST = 10


class EvidencePassage(NamedTuple):
    """Holds one piece of evidence as a model is shown it."""

    id: str
    source: str
    """The input that a pass must list in `reads` to be shown this passage."""
    about: str
    """Its date and origin. Quoting this is not quoting evidence."""
    text: str
    private: bool = False
    """Whether its words must not be committed."""

    @property
    def shown(self) -> str:
        return f"{self.about}\n{self.text}"

    def to_citation(self) -> Citation:
        """Return the passage as a proposal stores it, without its text if it is private."""
        return Citation(self.id, None if self.private else self.shown)


class Evidence:
    """Builds redacted passages from this repository's commits, sessions, turns and notes."""

    def __init__(self, workspace: DreamWorkspace) -> None:
        self._workspace, store = workspace, workspace.view.store
        self._records_shared = store.settings.share_sessions
        self._words_shared = self._records_shared and store.user.share_transcript_words
        self._regions: dict[str, list[tuple[str, str]]] = {}
        self.code = CodeBase(workspace.repo, workspace.base, self.is_code)
        self.clean = make_cleaner(workspace.view)

    @cached_property
    def sessions(self) -> dict[str, IndexedSession]:
        """Return the indexed sessions of this repository, and of no other project, by id."""
        return {session.id: session for session in self._workspace.view.turns.sessions(self._workspace.repo)}

    def is_code(self, path: str) -> bool:
        """Tell whether a path is outside both the brain and the notes folder."""
        return not (files.is_under(path, config.BRAIN_DIR) or files.is_under(path, self._workspace.notes_dir))

    def code_of(self, commit: Commit) -> list[str]:
        """Return the code paths that a commit changed. hippo's own commits have none, as they are never
        evidence.
        """
        return [] if commit.own else list(filter(self.is_code, self._workspace.commits.paths(commit)))

    def _diff(self, commit: Commit) -> list[tuple[str, str]]:
        """Return the path and redacted text of each part of a commit's diff to code, with a cache."""
        if commit.sha not in self._regions:
            self._regions = {commit.sha: []} | dict(list(self._regions.items())[:200])
            for _, diffs in commit_diffs(self._workspace.repo, [commit.sha], context=3):
                code = [diff for diff in diffs if self.is_code(diff.path)]
                for diff in redact_diffs(self._workspace.repo, commit.sha, code):
                    texts = ["\n".join(region.lines) for region in diff.regions] or [""]
                    if is_key_file(diff.path):
                        texts = [""]
                    self._regions[commit.sha] += [(diff.path, f"@@ {diff.title}\n{text}") for text in texts]
        return self._regions[commit.sha]

    def commit(self, commit: Commit, note: Note | None = None, *, diff: bool = True) -> EvidencePassage:
        """Return a commit's message and diff as a passage.

        A long diff is cut, keeping first the parts in the note's files and then those with most of its words.
        """
        regions = self._diff(commit) if diff and commit.sha not in self._workspace.commits.cut else []
        wanted, paths = (quotations.leading_words(note.body), note.paths) if note else (set(), ())

        def distance(at: int) -> tuple[bool, int]:
            path, text = regions[at]
            in_other_file = not any(files.is_under(path, each) for each in paths)
            return in_other_file, -len(wanted & quotations.leading_words(text))

        kept, room = {}, _DIFF_CHARACTERS
        for at in sorted(range(len(regions)), key=distance):
            if room > 200:
                kept[at] = redact_ends(regions[at][1], room)
                room -= len(kept[at])
        parts = [kept[at] for at in sorted(kept)]
        if len(kept) < len(regions):
            parts.append(f"[{len(regions) - len(kept)} more parts of the diff are left out]")
        return self.quote_commit(commit, parts, _MESSAGE_CHARACTERS)

    def quote_commit(self, commit: Commit, parts: Sequence[str], message_characters: int) -> EvidencePassage:
        """Return a commit's message, cut to that length, and these redacted parts of a diff as a passage."""
        message = redact_ends(f"{commit.title}\n\n{commit.body}".strip(), message_characters)
        revert = self._workspace.commits.reverted_by(commit.sha)
        about = f"Committed {times.iso_from_epoch(commit.committed)}"
        if revert:
            about += f"; reverted by {revert.sha[:12]}"
        text = "\n".join([message, "", *parts]).strip()
        return EvidencePassage(f"commit:{commit.sha}", "commits", about, _plain(redact(text)))

    def quote_code(self, path: str, text: str) -> EvidencePassage:
        """Return redacted lines of a file, as the default branch has it, as a passage."""
        return EvidencePassage(f"{CODE}{_plain(path)}", "commits", "Today's code", _plain(redact(text)))

    def quote_search(self, findings: Sequence[str]) -> EvidencePassage:
        """Return what a search of the default branch did not find, as a passage."""
        text = _plain(redact("\n".join(findings)))
        return EvidencePassage(SEARCH, "commits", "A search of today's code, documents apart", text)

    def turn(self, turn: IndexedTurn) -> EvidencePassage:
        """Return a turn as a passage, which is private unless transcripts' words are shared."""
        session = self.sessions[turn.session]
        if session.parent:
            who = "a subagent's"
        else:
            who = "the user's" if turn.kind.role == "user" else "the agent's"
        about = (
            f"{times.iso_from_epoch(turn.time)}, {who} {turn.label}, on branch {session.branch or 'unknown'}"
        )
        text = self.clean(redact_ends(turn.text, _TURN_CHARACTERS))
        return EvidencePassage(
            turn.id, "turns", _plain(self.clean(about)), _plain(text), not self._words_shared
        )

    def _team_has_words(self, record: Record) -> bool:
        """Tell whether the record that the team has says all that this one does."""
        if self._records_shared and not (record.task or record.handoff):
            return True
        return self._team_words.get(record.id) == (record.task, record.handoff)

    @cached_property
    def _team_words(self) -> dict[str, tuple[str | None, str]]:
        """Return the task and the handoff of each record in the work tree, by its id."""
        rows = map(json.loads, self._workspace.view.sessions.shared.data(None))
        return {record.id: (record.task, record.handoff) for record in map(Record._make, rows)}

    def session(self, records: Sequence[Record]) -> EvidencePassage:
        """Return one session's records, given oldest first, as a passage."""
        last = records[-1]
        lines = [f"Task: {task}" for task in dict.fromkeys(record.task for record in records) if task]
        touched = list(dict.fromkeys(path for record in records for path in record.files))
        if touched:
            lines.append(f"Files: {', '.join(touched[:_MAX_NAMED])}")
        lines += [f"Handoff: {record.handoff}" for record in records[-3:] if record.handoff]
        about = f"Ended {last.ended[:19]}Z, {last.agent}, on branch {last.branch or 'unknown'}"
        private = not (self._words_shared or all(map(self._team_has_words, records)))
        text = self.clean("\n".join(lines))
        return EvidencePassage(
            f"session:{last.session}", "sessions", _plain(self.clean(about)), _plain(text), private
        )

    def note(self, note: Note) -> EvidencePassage:
        """Return a note's body as a passage."""
        return EvidencePassage(
            note.id, "notes", f"The note {note.path}", _plain(redact_ends(note.body, 4 * _DIFF_CHARACTERS))
        )

    def confirmed(self, path: str) -> list[EvidencePassage]:
        """Return the text that people last confirmed or refused in a note, by approvals and reverts."""
        trail, found = self._workspace.trail, []
        for receipt in trail.in_order():
            if receipt.note != path or not (original := trail.by_id.get(receipt.of or "")):
                continue
            approved = receipt.kind == ReceiptKind.APPROVE and trail.is_in_effect(original)
            if not (approved or (receipt.kind == ReceiptKind.REVERT and trail.is_in_effect(receipt))):
                continue
            # Only committed proposals are read, so a held change's text is never shown.
            proposal = self._workspace.records.proposal(original if approved else receipt)
            removed, added = patches.changed_sentences(proposal.diff if proposal else "")
            lines = [f"Confirmed by a person: {text}" for text in added]
            lines += [f"Refused by a person: {text}" for text in removed]
            if lines:
                text = _plain(redact_ends("\n".join(lines), _TURN_CHARACTERS))
                about = f"{receipt.at[:19]}Z, in {path}"
                found.append(EvidencePassage(f"confirmed:{receipt.id}", "human_confirmed", about, text))
        return found[-_LAST:]

    def find_commit(self, typed: str) -> Commit | None:
        """Return the one commit whose id starts with the given text, unless it is hippo's own."""
        prefix = typed.removeprefix("commit:").lower()
        found = (
            self._workspace.commits.find_by_prefix(prefix) if re.fullmatch("[0-9a-f]{7,64}", prefix) else []
        )
        return found[0] if len(found) == 1 and not found[0].own else None

    def find_note(self, typed: str) -> Note | None:
        """Return the one note with this id or path, if it is active and holds no credential."""
        notes = self._workspace.notes
        found = notes.with_key("id", [typed]) or notes.with_key("name", [typed.removeprefix("note:")])
        return (
            found[0] if len(found) == 1 and found[0].status.active and not found[0].has_credential else None
        )

    def find(
        self, typed: str, shown: Iterable[EvidencePassage], reads: Collection[str], about: Note | None
    ) -> EvidencePassage | None:
        """Return the passage with a given id, in the form that the prompt had if it was in `shown`.

        A turn or session is looked up only for a pass that reads them.
        """
        commit = self.find_commit(typed)
        name = f"commit:{commit.sha}" if commit else typed
        for passage in shown:
            if passage.id == name and passage.source != "human_confirmed":
                return passage
        if commit:
            return self.commit(commit, about)
        if (match := re.fullmatch(r"turn:(.+):([0-9]{1,7})", typed)) and "turns" in reads:
            session = self.sessions.get(match[1])
            if not session or int(match[2]) > session.turns:
                return None
            turn = self._workspace.view.turns.at(rows_of(session.s)[0] + int(match[2]))
            return self.turn(turn) if turn else None
        if typed.startswith("session:") and "sessions" in reads:
            wanted = typed.removeprefix("session:")
            records = [r for r in self._workspace.view.sessions.records() if wanted in (r.session, r.id)]
            return self.session(records[::-1]) if records else None
        note = self.find_note(typed)
        return self.note(note) if note else None


def is_key_file(path: str) -> bool:
    """Tell whether a file is never to be quoted. A key may have no first line that redaction recognises."""
    return bool(re.search(r"(?i)\.(?:pem|key|p8)$|(?:^|/)id_\w+$", path))


def _plain(text: str) -> str:
    """Return text with LF line endings, and with control characters and invalid Unicode made harmless."""
    return escape_for_terminal(files.normalise_newlines(text)).encode("utf-8", "replace").decode()
