"""Answers an agent's hooks.

Most calls have nothing to say, so each step imports what it needs only once the step before has found work to do.
"""

from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from hippo.agents.payload import Answer, Payload

if TYPE_CHECKING:
    from hippo.index.view import View
    from hippo.store import Store

_MODULES = {
    "session-start": "start",
    "prompt": "prompt",
    "tool": "tool",
    "stop": "stop",
    "session-end": "end",
}
_READ_NOTES_AT_ONCE = ("session-start", "prompt", "tool")


def respond(agent: str, event: str, payload: Payload) -> Answer:
    """Handle one hook event, and return the answer, whose text is empty if there is nothing to say."""
    if payload.cwd and not Path(payload.cwd).is_dir():
        return Answer("")
    from hippo.config import home_folder
    from hippo.store import Store

    store = Store(Path(payload.cwd).absolute() if payload.cwd else None, home_folder())
    if not _has_work(store, agent, event, payload):
        return Answer("")
    from hippo.index.early_check import checking_notes

    with checking_notes(store.repo) if event in _READ_NOTES_AT_ONCE else nullcontext():
        from hippo.index.view import run_with_view
        from hippo.progress import ignore_progress

        return run_with_view(store, ignore_progress, lambda view: _handle(view, agent, event, payload))


def _has_work(store: "Store", agent: str, event: str, payload: Payload) -> bool:
    """Tell whether the event needs the indexes: there is a brain, it may call for an answer, and none is on its way."""
    if not store.repo_if_any:
        return False
    if event == "tool":
        from hippo.cli.agent_hooks.quiet_calls import is_quiet

        if is_quiet(store, agent, payload):
            return False
    from hippo.cli.agent_hooks.duplicates import is_duplicate
    from hippo.private_files import protect_existing_files
    from hippo.sessions.format import lanes

    protect_existing_files(store)
    # A lane's work tree has no brain where that is not committed yet.
    if not (store.is_set_up or (event in ("session-start", "prompt") and lanes.ledger_root(store))):
        return False
    return not is_duplicate(store.repo.common_dir, agent, event, payload)


def _handle(view: "View", agent: str, event: str, payload: Payload) -> Answer:
    from hippo.cli.agent_hooks.hook_call import HookCall

    handler = import_module(f"{__name__}.{_MODULES[event]}").respond
    answer: Answer | str = handler(HookCall(view, agent, event, payload))
    return Answer(answer) if isinstance(answer, str) else answer
