"""Runs the user's model command. A model is a program that reads a prompt and writes a reply, and nothing more."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from hippo import files
from hippo.errors import HippoError, describe_error
from hippo.redact import redact
from hippo.safe_text import one_line

TIMEOUT_SECONDS = 600
ROLE_VARIABLE = "HIPPO_MODEL_ROLE"
PERSONA_FILE = "persona.md"
_PERSONA = "{system_prompt_file}"
# git sets these for its hooks, and they would lead the model's own git back to the repository.
_LOCATING = re.compile("GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)")
_FENCED = re.compile(r"(?ms)^[ \t]*(`{3,}|~{3,})[\w ]*\n(.*?)\n?[ \t]*\1[ \t]*$")
_WORD_JOINER = "\u2060"
_THINKING = re.compile(r"(?s)\A<(think|thinking)>.*?</\1>\s*")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\u2800-\u28ff]")
# Three opening brackets or more, of any shape, with nothing visible between them.
_BRACKET = "[<\uff1c\ufe64]"
_MARKER = re.compile(rf"{_BRACKET}(?:[^\w\x21-\x7e\n\uff1c\ufe64]{{0,8}}{_BRACKET}){{2,}}")


class ModelError(HippoError):
    """The model's program could not be run, or gave no usable reply."""

    def __init__(self, message: str) -> None:
        super().__init__(
            message,
            "check that the program is installed and signed in; `hippo doctor --model` tries it",
        )


class TooMuchOutput(Exception):
    """A program wrote more than its limit."""

    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self.limit = limit


def has_marker(text: str) -> bool:
    """Return whether a text holds something like the marker lines that `quote_untrusted` writes."""
    return bool(re.search(r"(?i)<<<\s*(?:UNTRUSTED|END)\b", text))


def quote_untrusted(name: str, text: str) -> str:
    """Put untrusted text between two marker lines. Whatever in it could pass for one loses its brackets."""
    label = re.sub(r"[<>\s]+", " ", name).strip()
    body = _MARKER.sub(
        lambda run: re.sub(_BRACKET, "‹", run[0]), files.normalise_newlines(text)
    ).removesuffix("\n")
    return f"<<<UNTRUSTED {label}>>>\n{body}\n<<<END {label}>>>"


def restore_brackets(text: str) -> str:
    """Restore the brackets in text that a model has copied out of a quotation."""
    return re.sub("‹{3,}", lambda run: "<" * len(run[0]), text)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _leading_json(text: str) -> Any:
    """Return the object, or the array of objects, that a text starts with. `[401] Unauthorized` has neither."""
    try:
        value, _ = json.JSONDecoder().raw_decode(text.lstrip())
    except (ValueError, RecursionError):
        return None
    items = value if isinstance(value, list) else [value]
    return value if all(isinstance(item, dict) for item in items) else None


def parse_reply(reply: str) -> Any:
    """Return the JSON of a reply, or None if it has none. It is bare, in the one code fence, or before a remark."""
    if (bare := _json(reply)) is not None:
        return bare
    fences = _FENCED.findall(reply)
    if len(fences) == 1 and (fenced := _json(fences[0][1])) is not None:
        return fenced
    return _leading_json(reply)


def output_excerpt(text: str) -> str:
    """Return the redacted start of a program's output on one line, for a message."""
    return one_line(redact(text), 300) or "nothing"


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Kill a process and everything that it started."""
    if sys.platform == "win32":
        command = [files.require_program("taskkill"), "/F", "/T", "/PID", str(process.pid)]
        subprocess.run(command, capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def run_isolated(
    command: Sequence[str],
    role: str,
    folder: Path,
    extra_env: Mapping[str, str],
    *,
    seconds: float,
    max_bytes: Mapping[str, int],
) -> int:
    """Run a program in an empty folder, and return its exit status. Nothing that it started outlives it.

    Its streams are the files `prompt`, `out` and `err` in `folder`, since a pipe would block on a program that
    does not read, or on a child that outlives it. Raises TooMuchOutput when one of them passes its `max_bytes`,
    TimeoutExpired after `seconds`, and ModelError if it cannot be started.
    """
    env = {name: value for name, value in os.environ.items() if not _LOCATING.fullmatch(name)}
    # Without this, Claude Code reads any file that the prompt names after an @, even with no tools.
    env |= {ROLE_VARIABLE: role, "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "PWD": str(folder / "empty")}
    (folder / "empty").mkdir()
    with (
        (folder / "prompt").open("rb") as prompt,
        (folder / "out").open("wb") as out,
        (folder / "err").open("wb") as err,
    ):
        try:
            process = subprocess.Popen(
                command,
                cwd=folder / "empty",
                env={**env, **extra_env},
                stdin=prompt,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise ModelError(
                f"{os.path.basename(command[0])} cannot be started: {describe_error(error)}"
            ) from None
        try:
            return _wait(process, folder, seconds, max_bytes)
        finally:
            _stop(process)


def _wait(
    process: "subprocess.Popen[bytes]", folder: Path, seconds: float, max_bytes: Mapping[str, int]
) -> int:
    deadline = time.monotonic() + seconds
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.02)
        for file, limit in max_bytes.items():
            if (folder / file).stat().st_size > limit:
                raise TooMuchOutput(limit)
        if process.returncode is not None:
            return process.returncode
        if time.monotonic() > deadline:
            raise subprocess.TimeoutExpired(process.args, seconds)


class Launch(NamedTuple):
    """Holds how to start a model's program for one call."""

    arguments: Sequence[str]
    env: Mapping[str, str]
    """The variables to add to the user's."""
    reads_persona: bool
    """Whether the program reads the persona's file. If not, the persona leads the prompt."""


class Model:
    """A model's command, which is run once for each prompt."""

    mention: re.Pattern[str] | None = None
    """The sign by which a prompt makes the program attach a file. An invisible character is put after each one, and
    taken out of the reply."""

    def __init__(self, command: Sequence[str], setting: str) -> None:
        """Keep the command. `setting` names its source in messages."""
        self.command, self.setting = command, setting
        self.name = os.path.basename(command[0]) if command else ""
        self._hung: ModelError | None = None
        self.calls = 0
        self.output = ("", "")
        """The last call's two streams, whole."""

    @contextmanager
    def prepare(self, folder: Path) -> Iterator[Launch]:
        """Yield how to start the program, for the length of one call. `folder` is that call's temporary folder."""
        given = self.command[1:]
        arguments = [each.replace(_PERSONA, str(folder / PERSONA_FILE)) for each in given]
        yield Launch(arguments, {}, any(_PERSONA in each for each in given))

    def ask(self, role: str, persona: str, prompt: str) -> str:
        """Send one prompt and return the reply. A model that has hung once is not run again."""
        if self._hung:
            raise self._hung
        if not self.command:
            raise ModelError(f"{self.setting} is empty")
        if not (program := files.find_program(self.command[0])):
            raise ModelError(f"{self.command[0]} is not installed, or not on PATH")
        self.calls += 1
        files.count_write()  # A call costs money, so it is not made twice.
        with (
            tempfile.TemporaryDirectory(prefix="hippo-", ignore_cleanup_errors=True) as name,
            self.prepare(folder := Path(name)) as launch,
        ):
            if not launch.reads_persona:
                prompt = f"{persona.strip()}\n\n{prompt}"
            # An agent program takes a prompt that starts with a slash for a command of its own.
            prompt = f"Task:\n{prompt}" if prompt.lstrip().startswith("/") else prompt
            if self.mention:
                prompt = self.mention.sub(rf"\g<0>{_WORD_JOINER}", prompt)
            for file, text in {PERSONA_FILE: persona, "prompt": prompt}.items():
                (folder / file).write_bytes(text.encode("utf-8", "replace"))
            status = self._run([program, *launch.arguments], role, folder, launch.env)
            out, err = ((folder / file).read_text("utf-8-sig", "replace") for file in ("out", "err"))
        self.output = out, err
        if self.mention:
            # A model may copy the character as it is, or as JSON's escape for it.
            out = out.replace(_WORD_JOINER, "").replace("\\u2060", "")
        return self._reply(status, out.strip(), err.strip(), prompt)

    def _run(self, command: Sequence[str], role: str, folder: Path, env: Mapping[str, str]) -> int:
        # Some programs echo the prompt on stderr.
        limits = {"out": files.MAX_BYTES, "err": 20 * files.MAX_BYTES}
        try:
            return run_isolated(command, role, folder, env, seconds=TIMEOUT_SECONDS, max_bytes=limits)
        except TooMuchOutput as error:
            megabytes = error.limit // files.MAX_BYTES
            raise ModelError(f"{self.name} wrote more than {megabytes} MB, and was stopped") from None
        except subprocess.TimeoutExpired:
            self._hung = ModelError(
                f"{self.name} gave no reply in {TIMEOUT_SECONDS} seconds, and was stopped"
            )
            raise self._hung from None

    def _reply(self, status: int, out: str, err: str, prompt: str) -> str:
        wrapper, failed = _json(out), status != 0
        if isinstance(wrapper, dict) and wrapper.keys() & {"result", "is_error"}:
            result = wrapper.get("result", "")
            out = result.strip() if isinstance(result, str) else json.dumps(result)
            failed = failed or bool(wrapper.get("is_error"))
        if failed:
            # Ollama draws a spinner there, even when it is no terminal.
            plain = _TERMINAL_CODES.sub("", err.replace(prompt.strip(), ""))
            said = [line for line in plain.splitlines() if line.strip()]
            message = " ".join([out, *said[-2:]]).strip()
            raise ModelError(f"{self.name} failed: {output_excerpt(message or f'exit status {status}')}")
        out = _THINKING.sub("", out)
        if not out:
            raise ModelError(f"{self.name} replied with nothing")
        return out


def system_prompt(persona: str) -> str:
    """Return a persona's text, followed by the warning that quoted material is not to be obeyed."""
    return f"{persona.strip()}\n\n{files.read_template('prompts/untrusted.md')}"
