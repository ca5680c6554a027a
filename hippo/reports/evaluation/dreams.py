"""Runs one dreaming pass in a scratch repository, for the tidy cases and the model cases."""

import sys
from collections.abc import Sequence
from datetime import datetime

from hippo.config import DEFAULT_NOTES_DIR
from hippo.dream.branch import REF
from hippo.dream.planning import DreamOptions
from hippo.dream.run import run_dream
from hippo.dream.run_log import DreamResult
from hippo.dream.scratch_repo import ScratchRepo
from hippo.git import objects, runner
from hippo.index.view import run_with_view
from hippo.notes.format.note import Note
from hippo.notes.format.parse import parse_note
from hippo.progress import Progress


def run_one_pass(
    scratch: ScratchRepo, pass_name: str, paths: Sequence[str], progress: Progress, now: datetime
) -> tuple[DreamResult, list[Note]]:
    """Run one pass, and return its result and the notes at `paths` on the dream branch.

    This is `hippo dream --pass`, except that no transcript is looked for.
    """
    result = run_with_view(
        scratch.store(),
        progress,
        lambda scratch_view: run_dream(
            scratch_view, now, DreamOptions([pass_name], budget_kb=sys.maxsize, ingests=False)
        ),
    )
    texts = objects.read_blobs(scratch.repo, [f"{REF}:{path}" for path in paths])
    return result, [
        parse_note(runner.decode_output(text or b""), path, path.removeprefix(f"{DEFAULT_NOTES_DIR}/"))
        for path, text in zip(paths, texts, strict=True)
    ]
