"""Commits updates to notes' anchors. They change nothing that a note says, so they leave no records."""

from collections.abc import Mapping

from hippo.dream.format.anchor_message import ANCHORS_TRAILER, AnchorUpdate, format_updates
from hippo.dream.rebase import read_anchor_updates
from hippo.dream.workspace import DreamWorkspace
from hippo.git import series
from hippo.git.series import SeriesCommit
from hippo.notes.format.note import new_id


def _latest_commits(workspace: DreamWorkspace) -> list[SeriesCommit]:
    """Return the branch's commits since its base or its last merge commit, oldest first."""
    by_sha = {step.sha: step for step in series.read_series(workspace.repo, workspace.tip, [workspace.base])}
    steps, sha = [], workspace.tip
    while step := by_sha.get(sha):
        steps.append(step)
        sha = step.parent
    return steps[::-1]


def _take_off_earlier(workspace: DreamWorkspace) -> dict[str, tuple[AnchorUpdate, str]]:
    """Take the anchor commits off the branch, and return each update that is to be made again, with its text.

    The other commits give their files the same contents as before, so none can conflict. A later change to a
    note thereby takes that note's update with it.
    """
    builder, steps = workspace.builder, _latest_commits(workspace)
    updates: dict[str, AnchorUpdate] = {}
    tip = steps[0].parent if steps else workspace.tip
    for step in steps:
        if earlier := read_anchor_updates(builder, step):
            updates |= {path: _combined(updates.get(path), update) for path, update in earlier.items()}
            continue
        updates = {path: update for path, update in updates.items() if path not in step.changes}
        contents = {path: new for path, (_, new) in step.changes.items()}
        tip = step.sha if step.parent == tip else builder.commit(tip, contents, step.message, step.author)
    found = {path: (update, workspace.text(path) or "") for path, update in updates.items()}
    workspace.tip = tip
    return found


def _combined(earlier: AnchorUpdate | None, later: AnchorUpdate) -> AnchorUpdate:
    """Return what to say of two updates to one note. A note that was checked stays so when its code moves."""
    return earlier if earlier and earlier.checked and not later.checked else later


def commit_anchor_updates(
    workspace: DreamWorkspace, texts: Mapping[str, str], reasons: Mapping[str, str], *, checked: bool = False
) -> None:
    """Commit notes in which only the keys `files` and `doubtful` differ. The caller publishes the workspace.

    `texts` and `reasons` are by the note's path, and a reason is published in the commit's message. With
    `checked`, a model found the notes still true; otherwise their code has only moved. The commit takes the
    place of the branch's earlier anchor commits.
    """
    changed = {
        path: text
        for path, text in texts.items()
        if workspace.builder.entry(workspace.tip, path) and text != workspace.text(path)
    }
    if not changed:
        return
    wanted = _take_off_earlier(workspace)
    for path, text in changed.items():
        earlier = wanted[path][0] if path in wanted else None
        wanted[path] = (_combined(earlier, AnchorUpdate(path, checked, reasons[path])), text)
    if contents := {path: text for path, (_, text) in wanted.items() if text != workspace.text(path)}:
        subject, lines = format_updates(wanted[path][0] for path in contents)
        workspace.commit(contents, subject, lines, [f"{ANCHORS_TRAILER}: {new_id()}"])
