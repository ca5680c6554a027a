"""Teammates write, undo and clean up in a random order. Set HIPPO_SEEDS to try more seeds.

Every note, task and handoff has a text of its own, so the end state is known exactly.
"""

import itertools
import os
import random

import pytest

from tests.sandbox import Clone

SEEDS = range(int(os.environ.get("HIPPO_SEEDS", "2")))


class Team:
    def __init__(self, origin, tmp_path, seed):
        self.random = random.Random(seed)
        self.folder = tmp_path
        self.clones = [origin.clone(tmp_path / name) for name in ("a", "b", "c")]
        origin.git("config", "receive.denyCurrentBranch", "updateInstead")
        self.numbers = itertools.count(1000)
        self.notes = {}
        """The id of each note that must be current at the end, and its author."""
        self.tasks = set()
        self.handoffs = set()

    def remember(self, clone, worktree=None):
        made = (worktree or clone).brain.remember(f"Service{next(self.numbers)} needs care")
        self.notes[made.id] = clone

    def add_task(self, clone, worktree=None):
        name = f"feat/t{next(self.numbers)}"
        (worktree or clone).brain.add_task(name, title="Do it")
        self.tasks.add(name)

    def hand_off(self, clone, worktree=None):
        text, brain = f"Next is step{next(self.numbers)}.", (worktree or clone).brain
        brain.start_session("aider", text[-9:-1])
        brain.end_session(handoff=text)
        self.handoffs.add(text)

    def own_note(self, clone):
        """Only a note's author changes it, so that no step conflicts with a teammate's."""
        here = {note.id for note in clone.brain.notes().notes}
        own = [note for note, author in self.notes.items() if author is clone and note in here]
        return self.random.choice(own) if own else None

    def forget(self, clone):
        if note := self.own_note(clone):
            clone.brain.forget(note)
            del self.notes[note]

    def forget_and_revert(self, clone):
        if note := self.own_note(clone):
            committed = self.random.random() < 0.5
            if committed:
                clone.brain.commit()
            clone.brain.forget(note, delete=self.random.random() < 0.5)
            if committed:
                clone.brain.commit()
            clone.brain.revert(note)
            assert note in {each.id for each in clone.brain.notes().notes}

    def revert_a_commit_twice(self, clone):
        self.bring_back(clone)
        clone.brain.commit()
        self.remember(clone)
        self.add_task(clone)
        clone.brain.commit()
        clone.brain.revert(clone.head())
        clone.brain.revert(clone.head())

    def clean(self, clone):
        clone.git("clean", "-fdq")
        if self.random.random() < 0.5:
            clone.git("reset", "-q", "--hard")

    def remove_worktree(self, clone):
        folder = self.folder / f"worktree{next(self.numbers)}"
        clone.git("worktree", "add", "-q", "--detach", str(folder))
        self.random.choice([self.remember, self.add_task, self.hand_off])(clone, Clone(folder))
        clone.git("worktree", "remove", "--force", str(folder))

    def bring_back(self, clone):
        if clone.brain.status().vanished:
            clone.brain.revert(vanished=True)
            assert clone.brain.status().vanished == ()

    def exchange(self, clone):
        clone.brain.commit()
        clone.git("fetch", "-q")
        how = self.random.choice(["merge", "rebase", "squash"])
        if how == "squash":
            ours = clone.head()
            clone.git("reset", "-q", "--hard", "origin/main")
            clone.git("merge", "-q", "--squash", ours)
            clone.git("commit", "-q", "--allow-empty", "-m", "Bring work together")
        else:
            clone.git("pull", "-q", "--no-edit", "--rebase" if how == "rebase" else "--no-rebase")
        clone.git("push", "-q")


@pytest.mark.parametrize("seed", SEEDS)
def test_whatever_was_acknowledged_reaches_the_team(repo, tmp_path, seed):
    team = Team(repo, tmp_path, seed)
    weights = {
        team.remember: 5,
        team.add_task: 2,
        team.hand_off: 2,
        team.forget: 2,
        team.forget_and_revert: 3,
        team.revert_a_commit_twice: 1,
        team.clean: 4,
        team.remove_worktree: 2,
        team.bring_back: 2,
        team.exchange: 3,
    }
    for step in team.random.choices(list(weights), list(weights.values()), k=30):
        step(team.random.choice(team.clones))
    for clone in team.clones:
        team.bring_back(clone)
        team.exchange(clone)

    fresh = repo.clone(tmp_path / "fresh")
    assert {note.id for note in fresh.brain.notes().notes} == set(team.notes)
    assert {task.id for task in fresh.brain.tasks().tasks} == team.tasks
    records = "".join(file.read_text() for file in (fresh.root / ".hippo/sessions").rglob("*.md"))
    assert [text for text in team.handoffs if text not in records] == []
    assert [clone.brain.status().vanished for clone in team.clones] == [(), (), ()]
