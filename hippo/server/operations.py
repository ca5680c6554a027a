"""Defines the operations that clients can call.

The names and arguments are those of hippo-memory, so that its clients keep working.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from hippo import times
from hippo.brain import Brain
from hippo.errors import HippoError, Malformed
from hippo.git.changes import list_files
from hippo.index.filters import SEARCHED, Filters
from hippo.notes.format.anchors import split_place
from hippo.search.recall import RecallRequest
from hippo.server.arguments import Argument
from hippo.server.client_check import check_uncommitted
from hippo.server.client_recall import Extras, recall_with_extras
from hippo.store import Store

Values = dict[str, Any]

_BUDGET = 4000
_HITS = 20
_MAX_WINDOW = 1000


class Operation(NamedTuple):
    """Describes one operation, which is both an MCP tool and an HTTP route."""

    about: str
    arguments: tuple[Argument, ...]
    run: Callable[[Brain, Values], object]
    writes: bool = False
    destructive: bool = False
    when_shared: bool = True
    """Whether `hippo serve --shared` offers it."""
    needs_history: bool = False
    """Whether it needs a real repository, so that the store in `$HIPPO_HOME` cannot stand in."""
    needs_work_tree: bool = False
    """Whether it reads uncommitted work, which makes sense only where the served clone is the caller's own."""


def _given(values: Values, **names: str) -> Values:
    """Return only the arguments that were given, under the library's names, so that its defaults apply."""
    return {ours: values[theirs] for ours, theirs in names.items() if values[theirs] is not None}


def _recall(brain: Brain, v: Values) -> object:
    window = min(v["scorer_window"], _MAX_WINDOW) if v["scorer_window"] else None
    request = RecallRequest(
        v["query"], limit=_HITS, budget=v["budget"] or _BUDGET, window=window, session=v["session_id"]
    )
    extras = Extras(
        **_given(
            v,
            continuity="include_continuity",
            tail="fresh_tail_count",
            tail_session="fresh_tail_session_id",
            overflow="summarize_overflow",
        )
    )
    return brain._run(
        lambda view: recall_with_extras(
            view, request, Filters(SEARCHED, scope=v["scope"]), extras, times.now()
        )
    )


def _require_citable(store: Store, location: str) -> None:
    """Refuse a file that this caller may not tie a note to.

    An anchor holds a hash of its lines, so only the clone's owner may cite a file that git does not track.
    """
    if store.at_home:
        raise HippoError("there is no repository here for the file to be in", "leave out file")
    if store.access.private:
        return
    try:
        typed, _ = split_place(location)
    except Malformed as error:
        raise HippoError(str(error), "write file as PATH or PATH:FIRST-LAST") from None
    path = store.repo_path(typed)
    if not list_files(store.repo, "--cached", folders=[path]):
        raise HippoError(
            f"git does not track {path} in the server's clone", "name a committed file, or leave out file"
        )


def _remember(brain: Brain, v: Values) -> object:
    if v["file"]:
        brain._run(lambda view: _require_citable(view.store, v["file"]))
    return brain.remember(
        v["text"], **_given(v, files="file", error="error", pin="pin", tags="tag", personal="personal")
    )


def _context(brain: Brain, v: Values) -> object:
    """Return the brief for a task or, with no task, the checkout's context and its recent sessions."""
    return brain.context(task=v["task"], budget=v["budget"], scope=v["scope"], trail=v["task"] is None)


def _required(name: str, about: str = "") -> Argument:
    return Argument(name, str, about, required=True)


_budget = Argument("budget", int, "Most tokens")
_scope = Argument("scope", str, "Only this part of the project")

OPERATIONS = {
    "recall": Operation(
        "Search the team's notes, handoffs and commit history. Use it before unfamiliar work, or on an error.",
        (
            _required("query"),
            _budget,
            Argument("include_continuity", bool, "Add the task and handoff"),
            _scope,
            Argument("fresh_tail_count", int, "Add this many newest turns", least=0),
            Argument("fresh_tail_session_id", str, "Session of those turns"),
            Argument("summarize_overflow", bool, "List hits over budget"),
            Argument("scorer_window", int, "Candidates ranked"),
            Argument("session_id", str, "Your session"),
        ),
        _recall,
    ),
    "assemble": Operation(
        "Read a session in time order: recent turns whole, older ones summarised.",
        (
            _required("session_id"),
            _budget,
            Argument("fresh_tail_count", int, "Most turns kept whole", least=0),
            Argument("summarize_older", bool, "Default true"),
            _scope,
        ),
        lambda brain, v: brain.assemble(
            v["session_id"],
            **_given(v, budget="budget", tail="fresh_tail_count", summarize="summarize_older", scope="scope"),
        ),
    ),
    "drill": Operation(
        "Expand a summary, or read a note, commit, handoff or turn whole, by id.",
        (
            _required("summary_id"),
            Argument("limit", int, "Most items"),
            _budget,
            Argument("depth", int, "Levels, default 1"),
        ),
        lambda brain, v: brain.drill(
            v["summary_id"], **_given(v, limit="limit", budget="budget", depth="depth")
        ),
    ),
    "remember": Operation(
        "Save one lasting fact, decision or trap for the team. Not progress, and no secrets.",
        (
            _required("text"),
            Argument("file", str, "The code it is about: PATH or PATH:A-B"),
            Argument("error", bool, "It records a failure"),
            Argument("pin", bool, "Show in every context"),
            Argument("tag", str),
            Argument("personal", bool, "For this user only"),
        ),
        _remember,
        writes=True,
    ),
    "outcome": Operation(
        "Say whether the notes of your last recall helped.",
        (Argument("good", bool, required=True),),
        lambda brain, v: brain.outcome(v["good"]),
        writes=True,
    ),
    "context": Operation(
        "Call this at the start of every task. It gives the team's notes on the task, what was tried and"
        " reverted, similar fixes, the likely files and tests, and the handoff.",
        (Argument("task", str, "The task, in the user's words"), _budget, _scope),
        _context,
    ),
    "check": Operation(
        "Check the uncommitted change for undone fixes and repeated reverts. Call it before you finish.",
        (),
        lambda brain, v: brain._run(lambda view: check_uncommitted(view, times.now())),
        needs_history=True,
        needs_work_tree=True,
    ),
    "status": Operation(
        "Counts, strengths, fading notes and open conflicts.", (), lambda brain, v: brain.status()
    ),
    "learn": Operation(
        "Mine lessons from the commit history.",
        (Argument("days", int, "Only recent commits"),),
        lambda brain, v: brain.learn(days=v["days"]),
        writes=True,
        when_shared=False,
        needs_history=True,
    ),
    "conflicts": Operation("List notes that contradict each other.", (), lambda brain, v: brain.conflicts()),
    "resolve": Operation(
        "Settle a conflict. The other note is weakened.",
        (
            Argument("conflict_id", int, required=True),
            _required("keep", "Id of the right note"),
            Argument("forget", bool, "Retire the other"),
            Argument("rejectLoser", bool, "Also refuse its text from now on"),
            Argument("reason", str),
        ),
        lambda brain, v: brain.resolve(
            v["conflict_id"],
            **_given(v, keep="keep", forget="forget", reject_loser="rejectLoser", reason="reason"),
        ),
        writes=True,
        destructive=True,
        when_shared=False,
    ),
    "share": Operation(
        "Copy a note to the user's other projects.",
        (_required("id"), Argument("force", bool, "Even if specific to this one")),
        lambda brain, v: brain.share(v["id"], force=bool(v["force"])),
        writes=True,
        when_shared=False,
    ),
    "peers": Operation(
        "List the projects that shared notes.", (), lambda brain, v: brain.peers(), when_shared=False
    ),
    "predict_baserate": Operation(
        "How past estimates of a class compared with actuals. Use it before estimating.",
        (_required("class_tag"),),
        lambda brain, v: brain.base_rate(v["class_tag"]),
    ),
    "why": Operation(
        "The fixes, reverts and notes behind a file or its lines.",
        (_required("path", "PATH or PATH:A-B"), Argument("limit", int)),
        lambda brain, v: brain.why(v["path"], **_given(v, limit="limit")),
        needs_history=True,
    ),
    "where": Operation(
        "The files, functions and tests where a bug or task most likely lives.",
        (
            _required("query"),
            Argument("limit", int),
            Argument("since", str, "Last good release, to get suspects"),
        ),
        lambda brain, v: brain.where(v["query"], since=v["since"], **_given(v, limit="limit")),
        needs_history=True,
    ),
    "ask": Operation(
        "Sources for a question, from notes, history and past sessions. Cite their ids.",
        (_required("question"), _budget),
        lambda brain, v: brain.sources(v["question"], **_given(v, budget="budget")),
    ),
    "day": Operation(
        "What agents did on one day.",
        (Argument("date", str, "YYYY-MM-DD, today or yesterday"), _budget),
        lambda brain, v: brain.show_day(**_given(v, date="date", budget="budget")),
    ),
}
