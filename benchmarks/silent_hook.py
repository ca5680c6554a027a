"""The tool hook when it has nothing to say, as a whole process, against the import floor.

Usage: python benchmarks/silent_hook.py REPO
"""

import json
import sys
from pathlib import Path

from harness import HIPPO, Case, against_floor, clone, commit_brain, cost, scratch

RUNS = 25
FILE = "silent.txt"


def call(agent: str, tool: str, arguments: dict[str, str], output: str | None = None) -> Case:
    given = {"session_id": "{n}", "tool_name": tool, "tool_input": arguments, "tool_response": output}
    return Case(["hook", "tool", "--agent", agent], json.dumps(given))


def main(source: Path) -> None:
    with scratch() as home:
        repo = clone(source, home)
        (repo / FILE).write_text("No note or fix concerns this line.\n", encoding="utf-8")
        edit = call("claude", "Edit", {"file_path": FILE, "old_string": "this", "new_string": "that"})
        against_floor({"an edit in a repository without hippo": edit}, repo, RUNS)
        cost([HIPPO, "init"], repo)
        cost([HIPPO, "remember", "Refunds are retried three times"], repo)
        commit_brain(repo)
        # This builds the indexes of the history, as the hooks would in the background.
        cost([sys.executable, "-m", "hippo.context", str(home / ".hippo")], repo)
        cases = {
            "a passing command": call("codex", "Bash", {"command": "make test"}, "12 passed\n"),
            "a read": call("copilot", "read_file", {"filePath": FILE}),
            "an edit outside the repository": call(
                "claude", "Write", {"file_path": "../plan.md", "content": ""}
            ),
            "a new file, for which the notes are checked": call(
                "claude", "Write", {"file_path": "new.txt", "content": ""}
            ),
            "a changed line, for which the notes and the fixes are checked": edit,
        }
        against_floor(cases, repo, RUNS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
