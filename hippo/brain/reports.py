"""The methods of `Brain` that report on the brain: status, doctor, dashboard and eval."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, cast

from hippo import times
from hippo.brain.base import Base

if TYPE_CHECKING:
    from hippo.reports.dashboard.page import Dashboard
    from hippo.reports.doctor.run import Diagnosis
    from hippo.reports.evaluation.planted import DreamScore
    from hippo.reports.evaluation.queries import EvaluatedBrain
    from hippo.reports.evaluation.run import Evaluation
    from hippo.reports.replay.report import HistoryReport
    from hippo.reports.status import BrainStatus


class ReportMethods(Base):
    """Adds the report methods to `Brain`."""

    def status(self) -> BrainStatus:
        from hippo.reports.status import build_status

        return self._run(lambda view: build_status(view, times.now()))

    def doctor(self, *, model: bool = False) -> Diagnosis:
        """With `model`, the model is asked for one word. Unlike other methods, it repairs no index."""
        from hippo.install.survey import Survey
        from hippo.reports.doctor.run import run_checks
        from hippo.store import Store

        store = Store(self._workspace.start, self._workspace.home, self._access, caches=False)
        return run_checks(store, Survey(store), self._workspace.progress, times.now(), ping=model)

    def dashboard(self, out: str | os.PathLike[str] | None = None) -> Dashboard:
        """With no `out`, the page is written where git does not see it."""
        from hippo.reports.dashboard.page import PUBLIC, build_dashboard
        from hippo.sessions.show import show_turn

        def read_turn(id: str) -> str:
            return self._run(lambda view: show_turn(view, id)).text

        path = None if out is None else Path(os.path.expanduser(out))
        public_brain = Base(self._workspace.start, self._workspace.home, self._workspace.progress, PUBLIC)
        return public_brain._run(lambda view: build_dashboard(view, path, times.now(), read_turn))

    def eval(
        self, path: str | os.PathLike[str] | None = None, *, with_model: bool = False, meaning: bool = False
    ) -> Evaluation:
        """`path` is a set's file or folder, by default the built-in one. A model's failure is `model.error`."""
        from hippo.reports.evaluation.run import evaluate
        from hippo.store import Access

        def open_read_only(root: Path, home: Path) -> EvaluatedBrain:
            return cast(
                "EvaluatedBrain", type(self)(root, home, self._workspace.progress, Access(writes=False))
            )

        return self._run(
            lambda view: evaluate(
                view, path, open_read_only, times.now(), with_model=with_model, meaning=meaning
            )
        )

    def eval_dream(self) -> DreamScore:
        from hippo.reports.evaluation.planted import score_model
        from hippo.reports.evaluation.sets import load_built_in

        return self._run(lambda view: score_model(view, load_built_in().planted, times.now()))

    def eval_history(self, *, fixes: int = 100, commits: int = 500) -> HistoryReport:
        from hippo.reports.replay.report import replay_history

        return self._run(lambda view: replay_history(view, fixes, commits))
