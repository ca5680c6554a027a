"""Checks the two settings files, and what they name."""

import shlex

from hippo import files, settings_editor
from hippo.config import KEYS
from hippo.context.block import build_context
from hippo.context.budget import OverBudget
from hippo.errors import HippoError, describe_error
from hippo.git import objects
from hippo.notes.format.folder import NoteFolder
from hippo.reports.doctor.context import DoctorContext
from hippo.reports.doctor.verdict import Verdict, join_verdicts, list_first_few, ok, problem, unset, warn
from hippo.safe_text import one_line, pluralise
from hippo.search.budget import MAX_BUDGET
from hippo.store import Store

START = "`hippo start` sets hippo up here"


def check_settings(store: Store, *, in_repository: bool) -> Verdict:
    """Check that the user's settings load and, in a repository, the team's."""
    faults, warnings = [], list[str]()
    for team in (True, False) if in_repository else (False,):
        try:
            warnings += store.settings.warnings if team else store.user.warnings
        except HippoError as error:
            faults.append(problem(error.message, error.hint))
        except OSError as error:
            fix = "make it a file that you can read"
            faults.append(problem(f"{error.filename} does not load: {describe_error(error)}", fix))
    if warnings:
        faults.append(
            warn(list_first_few(warnings), "correct the line, or remove it with `hippo config unset KEY`")
        )
    if not in_repository:
        return join_verdicts(faults, unset("the team's settings are in a repository; your own load"))
    return join_verdicts(faults, ok("the settings load") if faults or store.is_set_up else unset(START))


def _stranded(store: Store) -> str | None:
    """Return a message if notes are left in the default folder. Changing notes_dir moves no note."""
    usual, directory = KEYS["notes_dir"].default, store.settings.notes_dir
    if files.is_under(usual, directory):
        return None
    names = NoteFolder(store.repo.root, usual, "").scan()
    left = [name for name in names if not files.is_under(f"{usual}/{name}", directory)]
    return f"{usual}/ has {pluralise(len(left), 'note')} that hippo no longer reads" if left else None


def _notes_folder(store: Store) -> Verdict:
    directory, repo = store.settings.notes_dir, store.repo
    if gap := store.sparse_gap:
        return problem(f"this sparse checkout leaves out {gap}/", f"run `git sparse-checkout add {gap}`")
    if brain := store.borrowed:
        return ok(f"{directory}/ on {brain.tip.name}, since this branch is from before hippo")
    folder, stranded = store.path(directory), _stranded(store)
    move = f"`git mv` each to {directory}/, or go back with `hippo config unset notes_dir`"
    if folder.is_dir():
        return warn(stranded, move) if stranded else ok(f"{directory}/")
    another = "or name another with `hippo config set notes_dir FOLDER`"
    if folder.exists():
        return problem(
            f"notes_dir is {directory}, which is a file", f"move it and run `hippo init`, {another}"
        )
    if repo.head and store.is_set_up and objects.tree_files(repo, repo.head, directory):
        restore = f"git restore --source HEAD -- {shlex.quote(f':/{directory}')}"
        return problem(f"{directory}/ is missing", f"bring it back with `{restore}`, {another}")
    if stranded:
        return problem(f"{directory}/ is missing, and {stranded}", f"run `hippo init` and {move}")
    if settings_editor.show_settings(store, "notes_dir").settings[0].source != "default":
        return problem(f"{directory}/ is missing", f"`hippo init` makes it, {another}")
    # git keeps no empty folder, so a teammate's clone of a new brain lacks it.
    return unset(
        "there are no notes; `hippo learn` and `hippo remember` write them" if store.is_set_up else START
    )


def check_folders(ctx: DoctorContext) -> Verdict:
    """Check the notes folder, the transcript roots and hippo's home.

    `exclude_roots` is not checked: a folder that is gone still keeps out the sessions that ran there.
    """
    store = ctx.store
    faults = [
        problem(
            f"transcript_roots names {root}, which is missing",
            "make it, or run `hippo config remove transcript_roots FOLDER`",
        )
        for root in store.user.transcript_roots
        if not root.exists()
    ]
    if store.home.exists() and not store.home.is_dir():
        faults.append(problem(f"{store.home} is a file", "move it, or set HIPPO_HOME to a folder"))
    notes = _notes_folder(store) if not ctx.refusal else unset("there is no repository here")
    if notes.status != "ok":
        faults.insert(0, notes)
    return join_verdicts(faults, notes)


def check_sample_tasks(ctx: DoctorContext) -> Verdict:
    """Check that each sample task's context fits the budget with nothing omitted."""
    store = ctx.store
    tasks, budget = (
        settings_editor.show_settings(store, "sample_tasks").settings[0].value,
        store.settings.budget_bytes,
    )
    if not tasks:
        try:
            build_context(ctx.view, None, None, ctx.now)
        except OverBudget as error:
            fault = f"no context can be given, because {error.message}"
            return problem(fault, f"{error.hint} with `hippo config set budget_bytes BYTES`")
        return unset("`hippo config add sample_tasks TASK` has that task's context held against the budget")
    needs = {task: build_context(ctx.view, task, MAX_BUDGET, ctx.now).bytes for task in tasks}
    most = max(needs.values())
    if over := [
        f'"{one_line(task, 60)}" needs {size:,} bytes' for task, size in needs.items() if size > budget
    ]:
        fix = f"shorten or unpin notes that `hippo context --task TASK` gives, or run `hippo config set budget_bytes {most}`"
        return problem(f"{list_first_few(over)}, and budget_bytes is {budget:,}", fix)
    return ok(f"{pluralise(len(needs), 'task')}, needing at most {most:,} of {budget:,} bytes")
