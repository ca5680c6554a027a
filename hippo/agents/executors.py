"""Codex and Claude Code run headless: what their arguments choose, and what their output says was spent."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

COMMANDS = {"codex": ("codex", "exec"), "claude": ("claude", "-p")}
DEFAULT = "default"
_CLAUDE_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


class Spent(NamedTuple):
    tokens: int | None = None
    dollars: float | None = None


def option_values(arguments: Sequence[str], *names: str) -> Iterator[str]:
    """As `--name value`, `--name=value` or `-nvalue`, up to any `--`."""
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if argument == "--":
            return
        for name in names:
            if argument == name:
                yield following
            elif argument.startswith(f"{name}=" if name.startswith("--") else name):
                yield argument[len(name) :].removeprefix("=")


def label(executor: str, arguments: Sequence[str]) -> str:
    """`executor/model/effort`. What the arguments leave to the program's own settings is `default`."""
    if executor == "claude":
        models, efforts = (
            list(option_values(arguments, "--model")),
            list(option_values(arguments, "--effort")),
        )
    else:
        pairs = (each.partition("=") for each in option_values(arguments, "-c", "--config"))
        settings = {key.strip(): value for key, _, value in pairs}
        models = [settings.get("model", ""), *option_values(arguments, "-m", "--model")]
        efforts = [settings.get("model_reasoning_effort", "")]
    chosen = (["", *values][-1].strip(" '\"/") for values in (models, efforts))
    # A model may be named by a long path, of which the end tells most.
    return "/".join(
        [
            executor,
            *(
                re.sub("[^!-~]+|//+", "-", each)[-size:].lstrip("/") or DEFAULT
                for each, size in zip(chosen, (56, 14), strict=True)
            ),
        ]
    )


def _records(output: str) -> Iterator[dict[str, Any]]:
    for text in [output, *output.split("\n")] if "\n" in output.strip() else [output]:
        with suppress(ValueError, RecursionError):
            found = json.loads(text)
            yield from (
                each for each in (found if isinstance(found, list) else [found]) if isinstance(each, dict)
            )


def spent(out: str, err: str) -> Spent:
    """From the end of a run's two streams."""
    for record in reversed(list(_records(out))):
        if record.get("type") in ("result", "turn.completed") and isinstance(
            usage := record.get("usage"), dict
        ):
            cost = record.get("total_cost_usd")
            tokens = sum(max(value, 0) for key in _CLAUDE_TOKENS if type(value := usage.get(key)) is int)
            return Spent(min(tokens, 10**14), cost if isinstance(cost, int | float) else None)
    plain = re.sub(r"\x1b\[[\d;]*m", "", f"{out}\n{err}")
    said = re.findall(r"(?im)^(?:\[.*\] )?tokens used:?\s+(\d[\d,.'\u00a0\u202f]{0,14})\s*$", plain)
    return Spent(int(re.sub(r"\D", "", said[-1])) if said else None)
