"""Keeps a session's task and files in its journal, and gives them again after its context is compacted."""

from hippo.cli.agent_hooks.hook_call import HookCall
from hippo.cli.agent_hooks.quiet_calls import unseen_summary
from hippo.context.budget import Part
from hippo.safe_text import one_line
from hippo.sessions.format.journal import entry_text, filter_by_type

_MAX_REQUEST = 400
_MAX_FILES = 15


def keep_request(hook: HookCall) -> None:
    """Keep a prompt that states a task. Not every agent has a hook that fires just before it compacts."""
    hook.note_words("request", hook.payload.prompt, _MAX_REQUEST)


def _files_in_hand(hook: HookCall) -> list[str]:
    """Return the files that the session's edits named, latest first, and then others that it has changed."""
    from hippo.git import worktree
    from hippo.sessions.authorship import Authorship, opened_here

    repo, entries = hook.store.repo, hook.journal.entries
    paths = [path for entry in reversed(filter_by_type(entries, "edit")) for path in entry["files"]]
    if starts := filter_by_type(entries, "start"):
        started = starts[-1]["at"]
        authorship = Authorship(repo, hook.journal, opened_here(repo, started), started)
        changed = (entry.path for entry in worktree.read_status(repo))
        paths += [path for path in changed if authorship.is_written(path) and authorship.owns(path)]
    return list(dict.fromkeys(paths))


def work_in_hand_parts(hook: HookCall) -> list[Part]:
    """Return a part with the session's task, its latest requests and its files, if it has any."""
    from hippo.redact import redact

    entries = hook.journal.entries
    asked = filter_by_type(entries, "request") or filter_by_type(entries, "prompt")
    chosen = [
        *(("Task", entry) for entry in filter_by_type(entries, "task")[-1:]),
        *(("First request", entry) for entry in asked[:1]),
        *(("Later request", entry) for entry in asked[1:][-2:]),
    ]
    labels: dict[str, str] = {}
    for label, entry in chosen:
        labels.setdefault(one_line(entry_text(entry), _MAX_REQUEST), label)
    lines = [f"{label}: {text}" for text, label in labels.items() if text]
    if paths := _files_in_hand(hook):
        more = f" and {len(paths) - _MAX_FILES} more" if len(paths) > _MAX_FILES else ""
        lines.append(f"Files: {one_line(redact(', '.join(paths[:_MAX_FILES])), 800)}{more}")
    text = "\n".join(["## This session, before its context was compacted", *lines])
    return [Part("this session's task and files", text)] if lines else []


def note_new_summary(hook: HookCall) -> bool:
    """Record that Gemini's transcript shows a compaction not seen before, and tell whether it does."""
    if mark := unseen_summary(hook.journal, hook.payload.transcript):
        hook.record("compacted", mark=mark)
    return bool(mark)


def missed_start(hook: HookCall) -> str:
    """Return the start block after a compaction that fired no start hook, and otherwise nothing."""
    if not note_new_summary(hook):
        return ""
    from hippo.cli.agent_hooks.start import start_block

    return start_block(hook, is_compacted=True)
