"""Runs `hippo dream`: each pass over its window, then the scan for lessons, then the report."""

from collections.abc import Sequence
from datetime import datetime

from hippo import config, files
from hippo.dream import lessons
from hippo.dream.branch import lock_branch
from hippo.dream.mining import mine
from hippo.dream.pass_runner import run_pass
from hippo.dream.pipeline import ProposalPipeline
from hippo.dream.run_log import OMISSIONS, DreamResult
from hippo.dream.tidy import tidy
from hippo.dream.workspace import DreamWorkspace
from hippo.errors import HippoError
from hippo.git import objects
from hippo.index.view import View
from hippo.model import ModelError
from hippo.notes.format.folder import team_folder
from hippo.packs.format.passes import LEARN, LESSONS, TIDY, WORDING, Pass
from hippo.safe_text import pluralise
from hippo.sessions.ingest import ingest

_MINING = Pass(LEARN)


def _chosen(pipeline: ProposalPipeline, wanted: Sequence[str]) -> list[Pass]:
    """Return the named passes, or all that are switched on. Naming an unknown or disabled one is an error."""
    known = {each.name: each for each in pipeline.core.passes}
    # It goes last, so that no model is paid to check what was mined a moment ago.
    known.setdefault(LEARN, _MINING)
    off = [name.lower() for name in pipeline.desk.view.store.settings.passes_off]
    pipeline.desk.warnings += [
        f"passes_off names {n}, which is no pass" for n in off if n not in (*known, LESSONS, WORDING)
    ]
    for name in wanted:
        if name not in known:
            raise HippoError(f"there is no pass called {name!r}", f"choose from {', '.join(known)}")
        if name in off:
            raise HippoError(
                f"passes_off has switched {name} off", f"run `hippo config remove passes_off {name}`"
            )
    return [each for name, each in known.items() if name not in off and name in (wanted or known)]


def _unseen_notes(workspace: DreamWorkspace) -> list[str]:
    """Return a warning if the work tree has notes that the dream branch lacks."""
    committed = objects.tree_files(workspace.repo, workspace.tip, workspace.notes_dir)
    folder = team_folder(workspace.view.store)
    missing = sum(folder.prefix + name not in committed for name in folder.scan())
    if not missing:
        return []
    return [
        f"dreaming leaves out {pluralise(missing, 'note')} here that {workspace.branch.default} does not have yet"
    ]


def _why_no_model(user: config.UserSettings) -> str | None:
    """Return why there is no model, if the user has none. One that they named and that is missing is a failure."""
    if not user.model_command:
        return "model_command is empty"
    if user.model_command == config.DEFAULT_MODEL and not files.find_program(user.model_command[0]):
        return f"{user.model_command[0]} is not installed"
    return None


def run_dream(
    view: View,
    now: datetime,
    *,
    passes: Sequence[str] = (),
    dry_run: bool = False,
    with_lessons: bool = True,
    with_ingest: bool = True,
) -> DreamResult:
    """Run the passes, draft rules from recent sessions, and commit a report to the dream branch."""
    store = view.store
    with lock_branch(store):
        pipeline = ProposalPipeline(DreamWorkspace(view, dry_run=dry_run))
        workspace, chosen = pipeline.desk, _chosen(pipeline, passes)
        if with_ingest:
            workspace.warnings += ingest(view, now, derive=False).warnings
        workspace.warnings += [*store.warnings(), *workspace.commits.warnings(), *_unseen_notes(workspace)]
        for problem in workspace.notes.broken().values():
            pipeline.log.add(OMISSIONS, "every pass", problem)
        no_model = None if passes else _why_no_model(store.user)
        for pass_ in chosen:
            if pass_.name == TIDY:
                with workspace.transaction():
                    tidy(pass_, workspace, pipeline.evidence, pipeline.log)
            elif pass_ is _MINING:
                with workspace.transaction():
                    mine(workspace, pipeline.evidence, pipeline.log, now)
            elif no_model:
                pipeline.log.add(OMISSIONS, pass_.name, f"it needs a model, and {no_model}")
            else:
                run_pass(pipeline, pass_, now)
        drafts = 0
        if with_lessons and not (passes or dry_run or no_model or LESSONS in store.settings.passes_off):
            try:
                drafts = len(lessons.draft_rules(pipeline, now))
            except ModelError as error:
                pipeline.log.add_error(LESSONS, error)
        return pipeline.log.close(
            workspace,
            TIDY if passes and set(passes) <= {TIDY, LEARN} else "dream",
            now,
            pipeline.calls,
            drafts,
        )
