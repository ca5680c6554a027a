"""Answers an agent's hooks. Each event has its own module, which is imported only when that event fires."""

from importlib import import_module
from pathlib import Path

from hippo.agents.payload import Answer, Payload
from hippo.brain.base import home_folder
from hippo.cli.agent_hooks.duplicates import is_duplicate
from hippo.cli.agent_hooks.hook_call import HookCall
from hippo.index.view import View
from hippo.index.workspace import Workspace
from hippo.private_files import protect_existing_files
from hippo.sessions.format import lanes

_MODULES = {
    "session-start": "start",
    "prompt": "prompt",
    "tool": "tool",
    "stop": "stop",
    "session-end": "end",
}


def respond(agent: str, event: str, payload: Payload) -> Answer:
    """Handle one hook event, and return the answer, whose text is empty if there is nothing to say."""
    if payload.cwd and not Path(payload.cwd).is_dir():
        return Answer("")
    workspace = Workspace(Path(payload.cwd).absolute() if payload.cwd else None, home_folder())
    return workspace.run(lambda view: _respond(view, agent, event, payload))


def _respond(view: View, agent: str, event: str, payload: Payload) -> Answer:
    store = view.store
    protect_existing_files(store)
    # A lane's work tree has no brain where that is not committed yet.
    if not (
        store.repo_if_any
        and (store.is_set_up or (event in ("session-start", "prompt") and lanes.ledger_root(store)))
    ):
        return Answer("")
    if is_duplicate(store.repo.common_dir, agent, event, payload):
        return Answer("")
    handler = import_module(f"{__name__}.{_MODULES[event]}").respond
    answer: Answer | str = handler(HookCall(view, agent, event, payload))
    return Answer(answer) if isinstance(answer, str) else answer
