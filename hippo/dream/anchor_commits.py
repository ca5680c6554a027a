"""Commits updates to notes' anchors. They change nothing that a note says, so they leave no records."""

from collections.abc import Mapping

from hippo.dream.workspace import DreamWorkspace
from hippo.safe_text import one_line, pluralise


def commit_anchor_updates(
    workspace: DreamWorkspace, texts: Mapping[str, str], reasons: Mapping[str, str], *, checked: bool = False
) -> None:
    """Commit notes in which only the keys `files` and `doubtful` differ. The caller publishes the workspace.

    `texts` and `reasons` are by the note's path, and a reason is published in the commit's message. With
    `checked`, a model found the notes still true; otherwise their code has only moved.
    """
    changed = {
        path: text
        for path, text in texts.items()
        if workspace.builder.entry(workspace.tip, path) and text != workspace.text(path)
    }
    if changed:
        verb = "checked" if checked else "moved"
        lines = [one_line(f"{verb} {path}: {reasons[path]}") for path in sorted(changed)]
        workspace.commit(changed, f"hippo: update the anchors of {pluralise(len(changed), 'note')}", lines)
