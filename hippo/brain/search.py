"""The methods of `Brain` that search the brain and show what was found."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hippo.brain.base import Base, as_tuple

if TYPE_CHECKING:
    from hippo.index.view import View
    from hippo.search.browse import ShownCommit, ShownHandoff, ShownNote
    from hippo.search.recall import Recalled
    from hippo.search.semantic.embed import Embedded
    from hippo.sessions.show import ShownTurn


class SearchMethods(Base):
    """Adds the search methods to `Brain`."""

    def recall(
        self,
        query: str,
        *,
        sources: Sequence[str] | None = None,
        statuses: Sequence[str] = ("current", "planned", "rejected"),
        tags: Sequence[str] = (),
        scope: str | None = None,
        file: str | None = None,
        since: str | None = None,
        limit: int = 10,
        budget: int = 4000,
        raw: bool = False,
        at: str | None = None,
        branches: bool = False,
        agent: str | None = None,
        all_projects: bool = False,
        why: bool = False,
        meaning: bool | None = None,
    ) -> Recalled:
        """`sources` are by default notes, history and handoffs; with `agent` or `all_projects`, sessions.

        `meaning` insists on search by meaning, or declines it. By default it is used once `embed` has run.
        """
        from hippo.index.filters import parse_filters
        from hippo.search.recall import RecallRequest, recall

        chosen = None if sources is None else as_tuple(sources)
        request = RecallRequest(
            query, chosen, limit, budget, raw, at, branches, agent, all_projects, why, meaning=meaning
        )

        def operation(view: View) -> Recalled:
            filters = parse_filters(view.store, as_tuple(statuses), as_tuple(tags), scope, file, since)
            return recall(view, request, filters)

        return self._run(operation)

    def show(self, id: str) -> ShownNote | ShownCommit | ShownTurn | ShownHandoff:
        if id.startswith("turn:"):
            from hippo.sessions.show import show_turn

            return self._run(lambda view: show_turn(view, id))
        from hippo.search.browse import show

        return self._run(lambda view: show(view, id))

    def embed(
        self,
        *,
        download: bool = False,
        model: str | os.PathLike[str] | None = None,
        sources: Sequence[str] | None = None,
        all_projects: bool = False,
        status: bool = False,
        off: bool = False,
    ) -> Embedded:
        """Switches search by meaning on here, and brings the vectors up to date. `model` is a folder."""
        from hippo.search.semantic.embed import embed

        folder = None if model is None else Path(model).expanduser()
        chosen = None if sources is None else as_tuple(sources)
        return self._run(
            lambda view: embed(
                view,
                download=download,
                model=folder,
                sources=chosen,
                all_projects=all_projects,
                status=status,
                off=off,
            ),
            anywhere=True,
        )
