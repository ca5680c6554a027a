"""Runs `hippo packs test`. Each case goes through real dreaming, and only the model is scripted."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from hippo import config, files, times
from hippo.config import DEFAULT_NOTES_DIR
from hippo.dream.branch import REF
from hippo.dream.planning import DreamOptions
from hippo.dream.run import run_dream
from hippo.dream.run_log import DreamResult
from hippo.dream.scratch_repo import ScratchRepo, open_scratch_repo
from hippo.git import objects, runner
from hippo.index.view import run_with_view
from hippo.packs.format.cases import Case, CaseSession
from hippo.packs.format.installed import folder_of
from hippo.packs.format.pack import Pack
from hippo.progress import Progress, ignore_progress
from hippo.sessions.format.record import Record, format_record


@dataclass(frozen=True)
class CaseResult:
    """Holds the expected and the actual outcome of one test case."""

    name: str
    expected: str
    result: str
    passed: bool
    problems: tuple[str, ...]


@dataclass(frozen=True)
class PackTests:
    """Holds the results of all of a pack's test cases."""

    name: str
    passed: bool
    cases: tuple[CaseResult, ...]
    warnings: tuple[str, ...]


def _session(scratch: ScratchRepo, name: str, session: CaseSession, at: str) -> None:
    """Add a case's session to the repository, as a record and a transcript."""
    record = Record(f"case{name}", name, "claude", at, at, branch="main", turns=len(session.turns))
    record = record._replace(task=session.task, handoff=session.handoff, files=session.files)
    files.write_text(scratch.repo.root / config.SESSIONS_DIR / record.name, format_record(record))
    scratch.write_transcript(name, session.turns, at)


def _script(home: Path, case: Case, commits: Mapping[str, str]) -> None:
    """Write the case's replies, and a user config whose model is the program that prints them."""
    reply = [
        {
            **each,
            "note": f"{DEFAULT_NOTES_DIR}/{each['note']}",
            "evidence": [commits.get(e, e) for e in each.get("evidence", ())],
        }
        for each in case.reply
    ]
    command = [sys.executable, "-IS", str(Path(__file__).with_name("scripted_model.py")), str(home)]
    written = {
        "proposer": json.dumps(reply),
        "proposer.prompts": "",
        "reviewer": json.dumps({"verdict": case.review, "notes": "The case says so."}),
        config.USER_FILE: f"model_command = {json.dumps(command, ensure_ascii=False)}\nshare_transcript_words = true\n",
    }
    for name, text in written.items():
        files.write_text(home / name, text)


def _dreamed(scratch: ScratchRepo, pack: Pack, case: Case, now: datetime) -> DreamResult:
    """Set up a case's files, commits and sessions, and run its pass on them."""
    notes = {f"{DEFAULT_NOTES_DIR}/{name}": text for name, text in case.notes.items()}
    scratch.start(
        {
            **case.files,
            **notes,
            **{f"{folder_of(pack.name)}/{name}": text for name, text in pack.texts.items()},
        }
    )
    commits = {
        f"commit:{n}": f"commit:{scratch.commit(each.files, each.message, (120 - n) / 1440)}"
        for n, each in enumerate(case.commits, 1)
    }
    store = scratch.store()
    _script(store.home, case, commits)
    for n, session in enumerate(case.sessions, 1):
        _session(scratch, str(n), session, times.iso(now - timedelta(minutes=60 - n), "milliseconds"))
    return run_with_view(
        store,
        ignore_progress,
        lambda view: run_dream(view, now, DreamOptions([case.pass_name], ingests=False)),
    )


def _missing(wanted: Sequence[str], text: str, where: str) -> Iterator[str]:
    """Yield a problem for each wanted string that the text lacks, ignoring differences in whitespace."""
    return (
        f"{where} does not hold {each!r}"
        for each in wanted
        if " ".join(each.split()) not in " ".join(text.split())
    )


def _run(pack: Pack, case: Case, now: datetime) -> CaseResult:
    with open_scratch_repo(now) as scratch:
        outcome = _dreamed(scratch, pack, case, now)
        notes = objects.read_blobs(scratch.repo, [f"{REF}:{DEFAULT_NOTES_DIR}/{name}" for name in case.notes])
        problems = list(
            _missing(
                case.note_contains, "\n".join(runner.decode_output(each or b"") for each in notes), "a note"
            )
        )
        prompts = runner.decode_output((scratch.folder / "home" / "proposer.prompts").read_bytes())
    if any(receipt.changes_note for receipt in outcome.receipts):
        result = "accepted"
    elif outcome.receipts:
        result = "rejected"
    elif outcome.failures:
        result = "refused"
    else:
        result = "nothing"
    problems += [*_missing(case.prompt_contains, prompts, "the prompt"), *filter(None, [outcome.error])]
    if result != case.expect:
        problems += [f"the result is {result}, not {case.expect}", *outcome.failures, *outcome.omissions]
        if not outcome.calls:
            problems.append(
                "the pass made no call: no commit or session of the case concerns a note that it covers"
            )
    return CaseResult(case.name, case.expect, result, not problems, tuple(problems))


def run_cases(pack: Pack, progress: Progress, now: datetime) -> PackTests:
    """Run each of a pack's test cases in a temporary repository of its own."""
    results = []
    for done, case in enumerate(pack.cases):
        progress("Running the cases", done, len(pack.cases))
        results.append(_run(pack, case, now))
    progress("", 1, 1)
    warnings = list(pack.summary.warnings)
    if not results:
        warnings.append("the pack has no case in tests/")
    return PackTests(pack.name, all(each.passed for each in results), tuple(results), tuple(warnings))
