"""Reads Gemini CLI's transcripts and describes how to install hippo in it.

A transcript is a log of changes to messages, so a later line replaces an earlier line's turns.
"""

import mmap
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from hippo import files
from hippo.agents.interface import Agent, AgentSetup, dream_skill, folder_from_env
from hippo.agents.reader import MAX_RECORD_BYTES, ODD_SHAPE, LineReader, join_text_blocks, parse_json
from hippo.agents.sources import hash_folder
from hippo.agents.turns import Turn, TurnKind
from hippo.errors import Malformed
from hippo.git.locate import Repo

_AFTER_SUMMARY = ("Got it. Thanks for the additional context!", "Got it. Thanks for the context!")


def _summary_id(line: bytes) -> str | None:
    """Return the id of the last message in a record that acknowledges a summary, if there is one."""
    with suppress(*ODD_SHAPE):
        record = parse_json(line)
        for message in reversed(record.get("$set", {}).get("messages") or [record]):
            if message.get("type") == "gemini" and join_text_blocks(message.get("content")) in _AFTER_SUMMARY:
                return str(message["id"])
    return None


def last_compaction(transcript: Path) -> str | None:
    """Return a mark of the latest compaction that a transcript shows, or None.

    `PreCompress` fires before every request. Only a real compaction writes the fixed reply to its summary.
    """
    if not transcript.is_file():
        return None
    with (
        suppress(OSError, ValueError),
        transcript.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        end = len(data)
        while (found := data.rfind(b"Got it. Thanks for the ", 0, end)) >= 0:
            end = data.rfind(b"\n", 0, found) + 1
            data.seek(end)
            if mark := _summary_id(data.readline()):
                return mark
    return None


def _project_folder(path: Path) -> Path | None:
    """Return the folder of `tmp/` that holds a transcript."""
    return next((folder.parent for folder in path.parents if folder.name == "chats"), None)


def _project_root(project: Path) -> str | None:
    """Return the project that a folder of `tmp/` is for, if Gemini's own files say.

    Older releases name the folder by the hash of the project's path, and write no `.project_root`.
    """
    with suppress(OSError, Malformed):
        return files.normalise_newlines(files.read_text(project / ".project_root")).strip()
    with suppress(OSError, *ODD_SHAPE):
        for root, name in parse_json(files.read_bytes(project.parents[1] / "projects.json"))[
            "projects"
        ].items():
            if project.name in (name, hash_folder(root)):
                return str(root)
    with suppress(OSError, *ODD_SHAPE):
        for root in parse_json(files.read_bytes(project.parents[1] / "trustedFolders.json")):
            if project.name == hash_folder(root):
                return str(root)
    return None


class _GeminiReader(LineReader):
    def read(self) -> Iterator[list[Turn]]:
        """Read a file of JSON lines, or a `.json` file that holds the whole session as one object."""
        if project := _project_folder(self.path):
            self.set_session(cwd=_project_root(project))
        if self.path.suffix == ".jsonl":
            yield from super().read()
            return
        if self.path.stat().st_size > MAX_RECORD_BYTES:
            raise Malformed(f"it is one record of over {MAX_RECORD_BYTES // 10**6} MB")
        try:
            whole = parse_json(self.path.read_bytes())
            messages = list(whole.pop("messages"))
        except ODD_SHAPE:
            raise Malformed("it is not a JSON object with messages") from None
        yield from (self.read_record(partial(self.turns, record)) for record in (whole, *messages))

    def turns(self, record: dict[str, Any]) -> Iterator[Turn]:
        """Yield the turns that one record adds, revises or rewinds.

        What compaction removes or replaces was still said, so only a rewind takes turns away.
        """
        # For each message id: the message's type, followed by the keys of its turns.
        made: dict[str, list[Any]] = self.memo.setdefault("made", {})
        if "sessionId" in record and "type" not in record:
            parent = self.path.parent.name if record.get("kind") == "subagent" else None
            self.set_session(id=record["sessionId"], parent=parent)
            self.set_time(record.get("startTime"))
        elif "$rewindTo" in record and record["$rewindTo"] in made:
            for name in list(made)[list(made).index(record["$rewindTo"]) :]:
                yield from (
                    Turn(key, self.session, TurnKind.REWOUND, self.time) for key in made.pop(name)[1:]
                )
        elif "$set" in record:
            for message in record["$set"].get("messages") or ():
                yield from self.turns(message)
        elif "$patch" in record:
            for update in record["$patch"].get("updates") or ():
                # Only a reply is revised. Patches to other messages shorten what the model is shown.
                if made.get(update["id"], [None])[0] == "gemini" and "content" in update:
                    key = f"{self.session.id}:{update['id']}"
                    turn = self.text_turn(key, TurnKind.REPLY, join_text_blocks(update["content"]))
                    if key in made[update["id"]]:
                        yield turn
        elif "id" in record:
            turns = [turn for turn in self._message(record) if turn.text or turn.kind is not TurnKind.REPLY]
            made[record["id"]] = [
                record["type"],
                *(turn.key for turn in turns if turn.kind is not TurnKind.USAGE),
            ]
            yield from turns

    def _message(self, message: dict[str, Any]) -> Iterator[Turn]:
        self.set_time(message.get("timestamp"))
        key, kind = f"{self.session.id}:{message['id']}", message["type"]
        if kind == "user" and not self.session.parent:
            # An @file in the prompt is expanded in `content` alone.
            yield self.prompt_turn(key, join_text_blocks(message.get("displayContent") or message["content"]))
        elif kind == "error":
            yield self.text_turn(key, TurnKind.ERROR, join_text_blocks(message["content"]))
        elif kind == "gemini" and (text := join_text_blocks(message.get("content"))) not in _AFTER_SUMMARY:
            self.set_session(model=message.get("model"))
            yield self.text_turn(key, TurnKind.REPLY, text)
            if message.get("tokens"):
                yield self.usage_turn(key, message["tokens"]["total"])
            for n, call in enumerate(message.get("toolCalls") or ()):
                call_id = call.get("id") or str(n)
                yield self.call(f"{key}:{call_id}", call_id, call["name"], call.get("args"))
                if call.get("status") in ("success", "error", "cancelled"):
                    self.set_time(call.get("timestamp"))
                    yield self.result(
                        call_id,
                        _output(call.get("result")),
                        failed=call["status"] == "error",
                        status_in_text=True,
                    )


def _output(result: Any) -> str:
    if not isinstance(result, list):
        return join_text_blocks(result)
    responses = [part["functionResponse"]["response"] for part in result if "functionResponse" in part]
    text = "\n".join(str(each.get("output") or each.get("error") or "") for each in responses)
    return re.sub(r"</?untrusted_context>\n?", "", text or join_text_blocks(result))


class _Gemini(Agent):
    name, title, reader, resume = "gemini", "Gemini CLI", _GeminiReader, ("gemini", "--resume")
    allows_comments = True

    def home(self) -> Path:
        return folder_from_env("GEMINI_CLI_HOME", "~") / ".gemini"

    def transcripts(self) -> Iterable[Path]:
        return (self.home() / "tmp").glob("*/chats/**/*.json*")

    def is_transcript_name(self, path: Path) -> bool:
        main = path.parent.name == "chats" and path.name.startswith("session-")
        return (main or path.parent.parent.name == "chats") and path.suffix in (".json", ".jsonl")

    def may_hold_session(self, path: Path, session: str) -> bool:
        return path.stem.endswith(session[:8])

    def folder_hash(self, path: Path) -> str | None:
        project = _project_folder(path)
        return project.name if project and re.fullmatch("[0-9a-f]{64}", project.name) else None

    def memory_files(self, repo: Repo) -> list[Path]:
        """Return the private project memory of each work tree, without the drafts in its subfolders."""
        roots = set(map(str, repo.work_trees()))
        found = (self.home() / "tmp").glob("*/memory/*.md")
        return sorted(path for path in found if path.is_file() and _project_root(path.parents[1]) in roots)

    def setup(self) -> AgentSetup:
        return AgentSetup(self.home() / "settings.json", dream_skill(self.home()), hooks="gemini/hooks.json")

    def hook_blocker(self, settings: Mapping[str, object], root: Path | None) -> str:
        """Return a message if hooks are turned off or the folder is distrusted.

        Gemini asks about a folder that it has no rule for, so only a refusal goes unnoticed.
        """
        if isinstance(switches := settings.get("hooksConfig"), dict) and switches.get("enabled") is False:
            return "hooksConfig.enabled is false there, so no hook runs; remove it."
        listed = folder_from_env("GEMINI_CLI_TRUSTED_FOLDERS_PATH", str(self.home() / "trustedFolders.json"))
        with suppress(OSError, *ODD_SHAPE):
            rules = parse_json(files.read_bytes(listed))
            nearest = max((path for path in rules if root and root.is_relative_to(path)), key=len)
            if rules[nearest] == "DO_NOT_TRUST":
                return f"Gemini skips hooks, since {listed} distrusts {nearest}; make that TRUST_FOLDER."
        return ""

    def advice(self, settings: Mapping[str, object]) -> str:
        return super().advice(settings) or "Gemini runs hooks only in a folder that you trust."


AGENT = _Gemini()
