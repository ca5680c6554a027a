"""Runs the tidy pass on a set's brain, and compares the notes with what the set says they should become."""

from datetime import datetime

from hippo.dream.branch import REF
from hippo.dream.scratch_repo import ScratchRepo
from hippo.git import runner
from hippo.notes.format.note import Note
from hippo.packs.format.passes import TIDY
from hippo.progress import ignore_progress
from hippo.reports.evaluation.cases import Tidied
from hippo.reports.evaluation.dreams import run_one_pass
from hippo.reports.evaluation.scores import Miss, Share, compute_share
from hippo.reports.evaluation.sets import EvalSet


def _problem(case: Tidied, note: Note) -> str | None:
    if case.status not in (None, note.status):
        return f"it is {note.status}, and should be {case.status}"
    if case.paths is not None and set(case.paths) != set(note.paths):
        return f"it cites {', '.join(note.paths) or 'no file'}, and should cite {', '.join(case.paths) or 'none'}"
    return None


def score_tidy(scratch: ScratchRepo, eval_set: EvalSet, now: datetime) -> tuple[Share, list[Miss]]:
    """Run the tidy pass, and return its score and misses.

    A change to a note that no case names counts as one more case, and a failed one.
    """
    paths = [eval_set.notes[case.note].path for case in eval_set.tidied]
    _, notes = run_one_pass(scratch, TIDY, paths, ignore_progress, now)
    outcomes = [(case.note, _problem(case, note)) for case, note in zip(eval_set.tidied, notes, strict=True)]
    changed = runner.run(scratch.repo, "diff-tree", "-r", "-z", "--name-only", "HEAD", REF).split("\0")
    unasked = set(changed) - set(paths)
    outcomes += [
        (note.id, "it was changed, and no case expects that")
        for note in eval_set.notes.values()
        if note.path in unasked
    ]
    misses = [Miss("tidy", name, problem) for name, problem in outcomes if problem]
    return compute_share(not problem for _, problem in outcomes), misses
