"""Tells how far mining has got beyond what the lessons in the work tree say, and what is left to mine."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from hippo import config, files, times
from hippo.dream.format.run_history import record_tips
from hippo.errors import Malformed
from hippo.git import objects, runner
from hippo.git.locate import Repo
from hippo.history.format.lessons import LEARN
from hippo.index.view import View

Parsed = TypeVar("Parsed")

_MAX_HEADS = 20
_MAX_COUNTED = 1000


class MinedElsewhere(NamedTuple):
    """Describes mining whose lessons are on another branch, or were rejected there."""

    commits: frozenset[str] = frozenset()
    """The commits that were given a lesson."""
    heads: frozenset[str] = frozenset()
    """The commits whose whole history was weighed."""


def _tips(repo: Repo) -> set[str]:
    return {*record_tips(repo).values(), repo.require_head()}


def _find_records(repo: Repo, tips: Collection[str], folder: str, pattern: str) -> dict[str, str]:
    """Return a name that git can read for each record with a matching line, by the record's path."""
    options = ["-l", "-z", "-E", "--no-color", "--no-recurse-submodules", "-e", pattern]
    listed = runner.ask(repo, "grep", *options, *tips, "--", folder) or ""
    return {name.partition(":")[2]: name for name in listed.split("\0") if name}


def _parse_all(repo: Repo, names: Collection[str], parse: Callable[[str], Parsed]) -> Iterator[Parsed]:
    for content in objects.read_blobs(repo, list(names)) if names else ():
        with suppress(Malformed):
            yield parse(files.decode(content or b""))


def _dreamed_heads(repo: Repo, tips: Collection[str]) -> frozenset[str]:
    """Return the commits up to which the last few dreams have mined."""
    reports = _find_records(repo, tips, config.REPORTS_DIR, f"name: {LEARN}(,|[[:space:]]*$)")
    if not reports:
        return frozenset()
    from hippo.dream.format.report import parse_report

    latest = [reports[path] for path in sorted(reports)[-3:]]
    return frozenset(report.head for report in _parse_all(repo, latest, parse_report))


def mined_by_dreams(repo: Repo) -> MinedElsewhere:
    """Return what dreams have mined, whether their lessons are waiting, merged or rejected."""
    from hippo.dream.format.receipt import parse_receipt

    tips = _tips(repo)
    names = _find_records(repo, tips, config.RECEIPTS_DIR, f"^pass: {LEARN}[[:space:]]*$").values()
    cited = (name for receipt in _parse_all(repo, names, parse_receipt) for name in receipt.evidence)
    commits = frozenset(name.removeprefix("commit:") for name in cited if name.startswith("commit:"))
    return MinedElsewhere(commits, _dreamed_heads(repo, tips))


def _heads_file(repo: Repo) -> Path:
    return repo.common_dir / "hippo" / "learned-heads"


def _learned_heads(repo: Repo) -> list[str]:
    try:
        return _heads_file(repo).read_text("ascii", "replace").split()
    except FileNotFoundError:
        return []


def note_learned(repo: Repo) -> None:
    """Note that HEAD's history was weighed, since a run that finds no lesson leaves no other trace."""
    heads = list(dict.fromkeys([repo.require_head(), *_learned_heads(repo)]))
    files.write_text(_heads_file(repo), "\n".join(heads[:_MAX_HEADS]))


def list_unweighed(repo: Repo, mined_at: Iterable[str]) -> list[str]:
    """Return the latest 1,000 commits that neither `hippo learn` nor a dream has weighed.

    `mined_at` names the commits at which the work tree's lessons were mined.
    """
    if not repo.head or repo.head in (learned := _learned_heads(repo)):
        return []
    heads = {*mined_at, *learned, *_dreamed_heads(repo, _tips(repo))}
    excluded = "".join(f"^{sha}\n" for sha in heads if re.fullmatch("[0-9a-f]{40,64}", sha))
    args = ["rev-list", "--ignore-missing", f"--max-count={_MAX_COUNTED}", repo.head, "--stdin"]
    return runner.run(repo, *args, stdin=excluded).split()


def count_unmined(view: View, unweighed: Sequence[str], marks: Mapping[str, str]) -> int:
    """Count the fixes and reverts among the commits from `list_unweighed`. `marks` are the notes' `mining_runs`.

    It reads no diff, so some of them may teach nothing.
    """
    # Where a rebase or squash took a run's HEAD away, the date of the run stands in for it.
    latest = max((created for mark, created in marks.items() if not view.commits.get(mark)), default="")
    fixes = [commit for commit in view.commits.by_sha(unweighed) if commit.kind]
    notes = view.team.with_key("identity", [name for commit in fixes for name in commit.identities])
    taken = view.tombstoned.union(*(note.identities for note in notes if note.mined))
    return sum(
        taken.isdisjoint(commit.identities) and times.iso_from_epoch(commit.authored) > latest
        for commit in fixes
    )
