"""Three teammates work and exchange commits in a random order. Set HIPPO_SEEDS to try more seeds."""

import os
import random

import pytest

SEEDS = range(int(os.environ.get("HIPPO_SEEDS", "2")))
TEXTS = [f"The {thing} service needs care" for thing in ("mail", "tax", "search", "label", "audit", "image")]


class Team:
    def __init__(self, origin, tmp_path, seed):
        self.random = random.Random(seed)
        self.clones = [origin.clone(tmp_path / name) for name in ("a", "b", "c")]
        origin.git("config", "receive.denyCurrentBranch", "updateInstead")
        self.modules = 0
        self.notes = {}
        """Every note file that was written, and its text or commit."""
        self.forgotten = set()
        self.changed_by = {}
        self.deleted = set()

    def touch(self, clone, note_id):
        shown = clone.brain.show(note_id)
        for path in (shown.path, *shown.twins):
            self.changed_by.setdefault(path, set()).add(clone.root)
        return {shown.path, *shown.twins}

    def remember(self, clone):
        text = self.random.choice(TEXTS)
        made = clone.brain.remember(text)
        self.notes[made.path] = text
        if made.updated:
            self.touch(clone, made.id)
            self.forgotten.discard(made.path)

    def learn(self, clone):
        for lesson in clone.brain.learn(limit=self.random.choice([1, 2, 25])).lessons:
            self.notes[lesson.path] = lesson.files

    def fix(self, clone):
        self.modules += 1
        clone.fix(f"module{self.modules}")

    def forget(self, clone):
        if notes := sorted(clone.brain.notes().notes, key=lambda note: note.title):
            note = self.random.choice(notes)
            paths, delete = self.touch(clone, note.id), self.random.random() < 0.3
            self.forgotten |= paths
            self.deleted |= paths if delete else set()
            clone.brain.forget(note.id, delete=delete)

    def read(self, clone):
        before = clone.status()
        clone.brain.recall("service leak")
        clone.brain.context(task="mail service")
        clone.brain.status()
        assert clone.status() == before

    def exchange(self, clone):
        clone.brain.commit()
        clone.git("fetch", "-q")
        how = self.random.choice(["merge", "rebase", "squash"])
        if how == "squash":
            ours = clone.head()
            clone.git("reset", "-q", "--hard", "origin/main")
        command = {"merge": ["merge", "--no-edit", "origin/main"], "rebase": ["rebase", "origin/main"]}.get(
            how
        )
        done = clone.run("git", *(command or ["merge", "--squash", ours]))
        while done.returncode:
            self.settle(clone, done)
            done = clone.run(
                "git",
                *(["rebase", "--continue"] if how == "rebase" else ["status"]),
                env={"GIT_EDITOR": "true"},
            )
        if how != "rebase":
            clone.git("commit", "-q", "--allow-empty", "-m", "Bring work together")
        clone.git("push", "-q")

    def contested(self):
        return any(len(self.changed_by[path]) > 1 for path in self.deleted)

    def settle(self, clone, done):
        conflicts = clone.git("diff", "--name-only", "--diff-filter=U").split()
        assert conflicts, done.stderr
        for path in conflicts:
            # git may take a new note for a deleted one renamed, and report that one's conflict in it.
            if len(self.changed_by.get(path, ())) < 2:
                assert self.contested(), f"{path} conflicts, though two did not change it"
                self.changed_by[path] = {each.root for each in self.clones}
            clone.git("rm", "-qf", path)
            self.forgotten.add(path)


def answers(clone):
    return (
        clone.brain.notes().notes,
        clone.brain.recall("service leak", limit=50).hits,
        clone.brain.context(task="mail service"),
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_no_conflict_nothing_lost_and_the_same_answers(repo, tmp_path, seed):
    for name in ("cart", "stock", "coupon"):
        repo.fix(name)
    team = Team(repo, tmp_path, seed)
    steps = [team.remember, team.learn, team.fix, team.forget, team.read, team.exchange]
    for step in team.random.choices(steps, weights=[4, 3, 1, 2, 2, 4], k=40):
        step(team.random.choice(team.clones))
    for clone in team.clones:
        team.exchange(clone)
    for clone in team.clones:
        clone.git("pull", "-q", "--ff-only")

    fresh = repo.clone(tmp_path / "fresh")
    assert all(answers(clone) == answers(fresh) for clone in team.clones)
    listed = [team.notes[note.path] for note in fresh.brain.notes().notes]
    kept = {what for path, what in team.notes.items() if path not in team.forgotten}
    forgotten_lessons = {team.notes[path] for path in team.forgotten if "/lessons/" in path}
    assert len(listed) == len(set(listed))
    assert set(listed) >= kept - forgotten_lessons
    assert not set(listed) & forgotten_lessons
    # A text that one teammate forgot while another said it again may end either way.
    assert set(listed) <= kept | {team.notes[path] for path, who in team.changed_by.items() if len(who) > 1}
    assert not {lesson.files for lesson in fresh.brain.learn(all=True).lessons} & set(team.notes.values())


def test_retiring_a_note_that_a_teammate_replaced_never_retires_the_replacement(repo, tmp_path):
    same = {"tags": ["payments", "gateway"], "files": ["src/app.py:2-3"]}
    old = repo.brain.remember("Retry twice", **same).id
    repo.brain.commit()
    teammate = repo.clone(tmp_path / "teammate")
    teammate.brain.forget(old)
    teammate.brain.commit()
    repo.brain.forget(old, delete=True)
    new = repo.brain.remember("Never retry", **same).path
    repo.brain.commit()
    assert teammate.run("git", "pull", "--no-rebase", "--no-edit").returncode == 1
    assert teammate.git("diff", "--name-only", "--diff-filter=U") == new
