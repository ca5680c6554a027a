"""Knows where coding agents keep their instructions in a repository."""

import re
from itertools import takewhile
from pathlib import PurePath

PERSONAL = ("claude.local.md", "agents.override.md")
"""The instruction files that, by custom, are not committed."""
NAMES = (
    *("claude.md", "agents.md", "agent.md", "gemini.md", "qwen.md", "copilot-instructions.md"),
    *(".cursorrules", ".windsurfrules", ".clinerules", ".roorules", ".goosehints", ".rules"),
    *PERSONAL,
)
"""The names of the files that hold instructions in any folder."""
_RULE_FOLDERS = (
    *(
        ".claude/rules",
        ".cursor/rules",
        ".github/instructions",
        ".windsurf/rules",
        ".clinerules",
        ".roo/rules",
    ),
    *(".kilocode/rules", ".kiro/steering", ".amazonq/rules", ".continue/rules", ".augment/rules"),
    *(".agents/rules", ".agent/rules", ".aiassistant/rules", ".trae/rules"),
)
_OTHER_FILES = (".junie/guidelines.md", ".gemini/styleguide.md")
AGENT_FOLDERS = frozenset(place.partition("/")[0] for place in (*_RULE_FOLDERS, *_OTHER_FILES))
"""The hidden folders that may hold instructions, beside commands, skills and much else that is no rule."""
_RULE_FILE = re.compile(
    rf"(?i)\.mdc$|\.instructions\.md$|(?:^|/)(?:(?:{'|'.join(map(re.escape, _RULE_FOLDERS))})/.*\.md"
    rf"|{'|'.join(map(re.escape, _OTHER_FILES))})$"
)


def is_instruction_file(path: str) -> bool:
    """Return whether agents read the file at this path for their instructions."""
    folders, name = PurePath(path).parts[:-1], PurePath(path).name
    # Deeper in an agent's folder are its skills, and whole work trees.
    is_nested = not AGENT_FOLDERS.isdisjoint(folders[:-1])
    return bool(_RULE_FILE.search(path)) or (name.lower() in NAMES and not is_nested)


def may_hold_instructions(folder: str) -> bool:
    """Return whether a folder inside one of `AGENT_FOLDERS` is, or leads to, a place for instructions."""
    return PurePath(folder).name in AGENT_FOLDERS or bool(_RULE_FILE.search(f"{folder}/a.md"))


def scope_of(folder: str) -> str:
    """Return the folder that the rules in a folder are for. Those in `api/.claude` are for `api`."""
    return "/".join(takewhile(lambda part: not part.startswith("."), PurePath(folder).parts))
