"""Finds the decision records and instruction files that a repository has, and that are not among its notes."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from hippo import config, files
from hippo.git.changes import list_files
from hippo.history.format.roles import Role, role_of
from hippo.index.view import View
from hippo.notes.exchange.instruction_files import AGENT_FOLDERS, is_instruction_file

DECISIONS, INSTRUCTIONS = "decisions", "instructions"
_DECISION_FOLDER = re.compile(r"(?i)adrs?|(?:\w+[-_])?decisions?(?:[-_](?:records?|log))?")
_NUMBERED = re.compile(r"(?i)(?:adr[-_ ]?)?\d+.*\.md")


@dataclass(frozen=True)
class Documents:
    """A file or folder that `hippo import` can bring in."""

    path: str
    kind: str
    """`decisions` or `instructions`."""
    files: int


def _place(path: PurePosixPath) -> tuple[str, str] | None:
    """Return what to import to get this file, and its kind, or None if it is no document of either kind."""
    if is_instruction_file(str(path)):
        folder = next((each for each in path.parents if each.name in AGENT_FOLDERS), None)
        if folder or (path.suffix != ".mdc" and not path.name.endswith(".instructions.md")):
            return str(folder or path), INSTRUCTIONS
    elif _NUMBERED.fullmatch(path.name) and _DECISION_FOLDER.fullmatch(path.parent.name):
        return str(path.parent), DECISIONS
    return None


def find_documents(view: View) -> list[Documents]:
    """Return the documents that are still to be brought in, those nearest to the root first."""
    store = view.store
    counts: Counter[tuple[str, str]] = Counter()
    for path in list_files(store.repo, "--cached", "--others"):
        if any(files.is_under(path, folder) for folder in (config.BRAIN_DIR, store.settings.notes_dir)):
            continue
        place = _place(PurePosixPath(path))
        if not place or role_of(path) in (Role.TEST, Role.GENERATED) or (store.repo.root / path).is_symlink():
            continue
        copy = "/".join(["imported", *PurePosixPath(path).parts[-2:]])
        if not (view.team.with_key("source", [path]) or view.team.with_key("name", [copy])):
            counts[place] += 1
    found = [Documents(path, kind, count) for (path, kind), count in counts.items()]
    return sorted(found, key=lambda each: (each.path.count("/"), each.path))
