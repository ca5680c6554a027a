"""Chooses what `hippo start` shows of a repository."""

from dataclasses import replace
from datetime import datetime

from hippo.context.block import build_context
from hippo.history.overview import Overview, summarise_history
from hippo.index.view import View


def take_first_look(view: View, now: datetime) -> Overview:
    """Return an overview of the history, with a task about which an agent would be told something."""
    overview, tasks = summarise_history(view)
    without_task = build_context(view, None, None, now, None).text
    telling = (
        task for task in tasks if len(build_context(view, task, None, now, None).text) > len(without_task)
    )
    return replace(overview, task=next(telling, None))
