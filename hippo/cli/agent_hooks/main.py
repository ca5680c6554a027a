"""Runs `hippo hook`. An agent is waiting on it, so it is quick, has a deadline and always exits 0.

It parses its own arguments. click would double its time, and exit 2 on misuse, which blocks a prompt.
"""

import json
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from hippo import agents
from hippo.agents import hosts, payload
from hippo.errors import HippoError

# Each is under the timeout that `templates/plugins/` asks of the agent, where the agent allows that.
_SECONDS = {"session-start": 8, "prompt": 4, "tool": 4, "stop": 20, "session-end": 5}
_INPUT_SECONDS = 2
_MAX_INPUT = 32_000_000


def _write(descriptor: int, text: str) -> None:
    with suppress(OSError), open(descriptor, "wb", closefd=False) as stream:
        stream.write(f"{text}\n".encode("utf-8", "replace"))


def _complain(problem: str) -> None:
    from hippo.safe_text import escape_for_terminal, one_line

    _write(2, escape_for_terminal(f"hippo hook: {one_line(problem, 500)}"))


def _give_up(problem: str) -> None:
    """Report the problem, stop this process's children and exit 0."""
    _complain(problem)
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGTERM)
    os._exit(0)


def _deadline(seconds: int, problem: str) -> threading.Timer:
    """Start a timer that gives up after so many seconds, unless it is cancelled."""
    timer = threading.Timer(seconds, _give_up, [f"{problem} within {seconds} s"])
    timer.daemon = True
    timer.start()
    return timer


def _own_group() -> None:
    """Move into a new process group.

    A git that hangs is then stopped with this process, and nothing else is.
    """
    if sys.platform != "win32":
        signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
        with suppress(OSError):
            os.setpgid(0, 0)


def _arguments(arguments: Sequence[str]) -> tuple[str, str]:
    """Return the event and the agent that the arguments name."""
    words = []
    for word in arguments:
        words += word.split("=", 1) if word.startswith("--agent=") else [word]
    agent = "claude"
    if "--agent" in words[:-1]:
        position = words.index("--agent")
        agent = agents.normalise_agent_name(words[position + 1])
        del words[position : position + 2]
    if len(words) != 1 or words[0] not in _SECONDS:
        raise HippoError(
            f"cannot run {' '.join(arguments)!r}", f"give one of {', '.join(_SECONDS)}, and --agent A"
        )
    if agent not in agents.NAMES:
        agents.get_agent(agent)  # Raises the error that lists the known agents.
    return words[0], agent


def _input() -> Any:
    """Read the agent's JSON from stdin.

    The agent may leave the pipe open, so a whole object ends the input too.
    """
    data = bytearray()
    while not os.isatty(0) and (chunk := os.read(0, 1 << 20)):
        data += chunk
        if len(data) > _MAX_INPUT:
            raise HippoError(f"the input is over {_MAX_INPUT // 10**6} MB", "nothing was done")
        if chunk.rstrip().endswith(b"}"):
            with suppress(ValueError):
                return json.loads(data.decode("utf-8-sig", "replace"))
    try:
        return json.loads(data.decode("utf-8-sig", "replace").strip() or "{}")
    except ValueError as error:
        raise HippoError(f"the input is not JSON: {error}", "let the agent run this command") from None


def _run(arguments: Sequence[str]) -> None:
    event, named = _arguments(arguments)
    _own_group()
    _deadline(_SECONDS[event], f"{event} did not finish")
    input_timer = _deadline(_INPUT_SECONDS, "the input did not end")
    sent = _input()
    input_timer.cancel()
    if not isinstance(sent, dict):
        raise HippoError("the input is not a JSON object", "let the agent run this command")
    agent = hosts.identify_agent(named, sent)
    if hosts.is_ignored(agent, event, sent):
        return
    given = payload.parse_payload(hosts.translate_input(agent, sent))
    from hippo.cli.agent_hooks import respond

    if answer := payload.format_hook_output(agent, event, given, respond(agent, event, given)):
        _write(1, answer)


def _report_crash(arguments: Sequence[str], error: BaseException) -> None:
    _complain(f"{type(error).__name__}: {error}")
    from hippo.config import home_folder
    from hippo.crash_log import log_crash

    event = next((word for word in arguments if word in _SECONDS), "")
    log_crash(home_folder(), f"hippo hook {event}", error)


def main(arguments: Sequence[str]) -> NoReturn:
    """Answer the hook and exit 0, reporting any failure on stderr."""
    try:
        # A model that hippo itself started gets no context, and its session is not recorded.
        if not os.environ.get("HIPPO_MODEL_ROLE"):
            _run(arguments)
    except HippoError as error:
        _complain(f"{error.message}; {error.hint}")
    except OSError as error:
        _complain(f"{error}; check the path, its permissions and the free space")
    except BaseException as error:
        _report_crash(arguments, error)
    finally:
        os._exit(0)
