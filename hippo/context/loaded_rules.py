"""Recognises the imported rules that an agent already has, from the instruction files that it loads itself."""

import posixpath
import re
from contextlib import suppress
from pathlib import Path

from hippo import agents, files
from hippo.errors import Malformed
from hippo.notes.format.note import Note
from hippo.store import Store

MEMORY_INDEX = "MEMORY.md"
"""The one file among an agent's own memories that it reads at every start."""

# Of each group, an agent loads the first file that a folder has.
_LOADED = {
    "claude": (("CLAUDE.md",), (".claude/CLAUDE.md",), ("CLAUDE.local.md",)),
    "codex": (("AGENTS.override.md", "AGENTS.md"),),
    "opencode": (("AGENTS.md", "CLAUDE.md"),),
    "dsh": (("AGENTS.md",),),
    "gemini": (("GEMINI.md",),),
    "cursor": (("AGENTS.md",), ("CLAUDE.md",), (".cursorrules",)),
    # The CLI also loads CLAUDE.md and GEMINI.md, which VS Code need not.
    "copilot": (("AGENTS.md",), (".github/copilot-instructions.md",)),
}
_RULE_FOLDERS = {"claude": ".claude/rules/", "cursor": ".cursor/rules/", "copilot": ".github/instructions/"}
# These agents load a rule unasked only if its header says when it applies.
_RULE_CONDITIONS = {
    "cursor": r"(?m)^(?:alwaysApply: *true|globs: *[^\s\[]|globs: *\[[^\]])",
    "copilot": r"(?m)^applyTo:",
}
_FOLLOW_INCLUDES = ("claude", "gemini")
_INCLUDE = re.compile(r"(?<!\S)@([\w./-]+\w)")
_MAX_FILES = 50


def _words(text: str) -> str:
    """Return a text's words with a space round each, so that markup and line breaks make no difference."""
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])


def _is_among(rule: Note, words: str) -> bool:
    # An import puts a rule's headings before it, joined by commas and a colon.
    return all(_words(piece) in words for piece in re.split(r"[:,\n]", rule.body))


def has_left_source(store: Store, note: Note) -> bool:
    """Return whether a team's rule came from a file that is still here, and no longer says it."""
    text = _read(store.repo.root, note.imported_from) if note.imported_from and not note.personal else ""
    return bool(text) and not note.pack and not _is_among(note, _words(text))


class LoadedRules:
    """Tells whether one agent already has a note's text.

    The files are read as they are now, so a rule is given again once it has left them, or if the note was edited.
    """

    def __init__(self, store: Store, agent: str) -> None:
        self._store, self._agent = store, agent
        self._words_by_source: dict[str, str] = {}

    def __contains__(self, note: object) -> bool:
        if not (isinstance(note, Note) and (source := note.imported_from)):
            return False
        if source not in self._words_by_source:
            self._words_by_source[source] = _words("\n".join(self._read_loaded(source)))
        return _is_among(note, self._words_by_source[source])

    def _read_loaded(self, source: str) -> list[str]:
        """Return the text of each file that the agent loads, of those where a rule from `source` could be."""
        if source.startswith(f"{self._agent}:"):
            memories = agents.get_agent(self._agent).memory_files(self._store.repo)
            return [_read(path.parent, path.name) for path in memories if path.name == MEMORY_INDEX]
        root = self._store.repo.root
        is_own_rule = self._agent in _RULE_FOLDERS and _RULE_FOLDERS[self._agent] in source
        if is_own_rule and self._agent in _RULE_CONDITIONS:
            is_own_rule = bool(re.search(_RULE_CONDITIONS[self._agent], _read(root, source)))
        waiting = [source] if is_own_rule else []
        for folder in {"", posixpath.dirname(re.sub(r"(?<![^/])\.[^/]+/.*", "", source))}:
            for group in _LOADED.get(self._agent, ()):
                paths = (posixpath.join(folder, name) for name in group)
                waiting += [path for path in paths if (root / path).is_file()][:1]
        texts: dict[str, str] = {}
        while waiting and len(texts) < _MAX_FILES:
            path = posixpath.normpath(waiting.pop())
            if path not in texts:
                texts[path] = _read(root, path)
                included = _INCLUDE.findall(texts[path]) if self._agent in _FOLLOW_INCLUDES else []
                named = (posixpath.join(posixpath.dirname(path), name) for name in included)
                waiting += [each for each in named if (root / each).is_file()]
        return list(texts.values())


def _read(root: Path, path: str) -> str:
    """Return the text of a file inside `root`, or "" if it cannot be read."""
    with suppress(Malformed, OSError, ValueError):
        return files.read_text(files.resolve_inside(root, path))
    return ""
