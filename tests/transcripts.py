"""Transcripts to test on: the real agents' samples, and Claude Code sessions written a turn at a time."""

import json
import re
import sqlite3
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import zstandard

SAMPLES = Path(__file__).parent / "samples"
HOMES = {
    "claude": ".claude",
    "codex": ".codex",
    "copilot": ".copilot",
    "cursor": ".cursor",
    "dsh": ".dsh",
    "gemini": ".gemini",
    "opencode": ".local/share/opencode",
}


def copy_samples(agent, to=None, changes=None):
    """By default into the agent's own folder. `changes` replaces text inside JSON strings, in any container."""
    to = to or Path.home() / HOMES[agent]
    pairs = [(old, json.dumps(str(new))[1:-1]) for old, new in (changes or {}).items()]
    for source in (path for path in (SAMPLES / agent).rglob("*") if path.is_file()):
        copy, data = to / source.relative_to(SAMPLES / agent), source.read_bytes()
        copy.parent.mkdir(parents=True, exist_ok=True)
        packed = source.suffix in (".zst", ".zstd")
        if packed:
            data = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read()
        for old, new in pairs if source.suffix != ".db" else ():
            data = data.replace(old.encode(), new.encode())
        copy.write_bytes(b"".join(map(zstandard.compress, data.splitlines(True))) if packed else data)
        if source.suffix == ".db":
            with closing(sqlite3.connect(copy)) as db, db:
                for table, column in (("session", "directory"), ("message", "data"), ("part", "data")):
                    db.executemany(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", pairs)
    if agent == "cursor" and (root := (changes or {}).get("/home/dev/shop")):
        # Only this name says which folder the session ran in.
        (to / "projects/home-dev-shop").rename(to / "projects" / re.sub(r"\W", "-", str(root)[1:]))
    return to


def stored_bytes(*folders):
    return b"".join(path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file())


class Transcript:
    def __init__(self, cwd, id="one", ago=0, branch="main"):
        self.id, self.ago = id, ago
        self.facts = {"sessionId": id, "cwd": str(cwd), "gitBranch": branch}
        self.path = Path.home() / ".claude/projects/p" / f"{id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def line(self, role, content, **more):
        when = datetime.fromtimestamp(time.time() - self.ago, UTC).isoformat()
        message = {"role": role, "content": content, "id": uuid.uuid4().hex, "usage": {"output_tokens": 100}}
        return (
            json.dumps(
                {
                    "type": role,
                    "uuid": uuid.uuid4().hex,
                    "timestamp": when,
                    "message": message,
                    **self.facts,
                    **more,
                }
            )
            + "\n"
        )

    def append(self, text):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(text)
        return self

    def ask(self, text):
        return self.append(self.line("user", text))

    def queue(self, prompt, **more):
        """A prompt that is typed while the agent works."""
        record = json.loads(self.line("attachment", None))
        del record["message"]
        record["attachment"] = {"type": "queued_command", "commandMode": "prompt", "prompt": prompt, **more}
        return self.append(json.dumps(record) + "\n")

    def reply(self, text, **more):
        return self.append(self.line("assistant", [{"type": "text", "text": text}], **more))

    def tool(self, name, given, output="", failed=False):
        call = uuid.uuid4().hex
        self.append(self.line("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}]))
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.append(self.line("user", [result]))

    def run(self, command, output="", failed=False):
        return self.tool("Bash", {"command": command}, output, failed)

    def edit(self, path, new="new"):
        return self.tool(
            "Edit", {"file_path": f"{self.facts['cwd']}/{path}", "old_string": "old", "new_string": new}
        )


def hook_answer(repo, event, agent="claude", session="one", env=None, **payload):
    """The JSON that the agent is given, which is empty where the hook is silent."""
    given = json.dumps({"session_id": session, "cwd": str(repo.root), **payload})
    done = repo.hippo("hook", event, "--agent", agent, stdin=given, env=env)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def hook(*args, **payload):
    """What the model is given."""
    answer = hook_answer(*args, **payload) or {"reason": ""}
    return answer["reason"] if "reason" in answer else answer["hookSpecificOutput"]["additionalContext"]


def records(repo):
    """The records that the team sees or may see: those in the work tree, and those that wait in the clone."""
    folders = [repo.root / ".hippo/sessions", repo.root / ".git/hippo/sessions/waiting"]
    paths = [path for folder in folders for path in folder.rglob("*.md")]
    return [path.read_text() for path in sorted(paths, key=lambda path: path.name)]
