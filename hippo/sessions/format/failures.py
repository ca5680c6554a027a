"""Extracts what went wrong from the output of a failed command."""

import re

_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
_TROUBLE = (
    r"(?i)error\b|exception\b|\bfatal\b|\bpanic|\bfail(?:ed|ure)?\b|not found|no such |denied|refused|timed out"
    r"|\bcannot\b|can't|could not|couldn't|unable to|undefined|segmentation fault|\bERR!|(?-i:\bE[A-Z]{4,}\b)"
)
# Lines that appear in any failure, and so do not help to tell one from another.
_FRAME = (
    r"(?i)\[?(?:process exited with code|exit code|process group|wall time|chunk id|original token)|traceback \("
    r"|</?untrusted_context>|(?:raise|at|except|catch|throw) |file \"|=+ |_+ |make(?:\[\d+\])?: \*\*\* \[|\W*$"
    r"|.*\b(?:0|no) (?:errors?|fail\w+)\b|\d+ (?:failed|errors?)\b|.*complete log of this run"
)
_REPORTED = r"(?m)^(?:Traceback \(|FAILED |--- FAIL|E {3}|npm (?:ERR!|error)|panic: |fatal: |make.*\*\*\* )|^\S{0,80} ?(?:\w*(?:Error|Exception)|error(?:\[\w+\])?|ERROR): |: (?:command )?not found$"
_ONLY_READS = r"\s*(?:cd \S+ && )?(?:cat|head|tail|sed|nl|less|grep|rg|ag|awk|find|ls|jq|git (?:log|show|diff|grep|blame))\b"


def error_lines(output: str) -> list[str]:
    """Return the few lines that name the error, the most telling first, or else the last line."""
    plain = re.sub(_COLOUR, "", output if len(output) < 40_000 else f"{output[:20_000]}\n{output[-20_000:]}")
    lines = [" ".join(line.removeprefix("Output: ").split())[:300] for line in plain.splitlines()]
    lines = [line.removeprefix("E ") for line in lines if not re.match(_FRAME, line)]
    named = list(dict.fromkeys(line for line in lines if re.search(_TROUBLE, line)))
    # A compiler's first complaint is the cause, and a traceback's last.
    ends = [*named[-1:], *named[:2]] if "Traceback (" in plain else [*named[:2], *named[-1:]]
    return list(dict.fromkeys(ends)) or lines[-1:]


def failure_signature(output: str) -> str:
    """Return a text that is equal for failures that differ only in numbers, such as lines, ports or times."""
    return re.sub(r"0x[0-9a-f]+|\d+", "0", "".join(error_lines(output)[:1]))


def only_reads(command: str) -> bool:
    """Return whether a shell command starts with a program that is used to read or search files."""
    return bool(re.match(_ONLY_READS, command))


def looks_failed(command: str, output: str) -> bool:
    """Guess from its output whether a command failed, for agents that do not tell hooks its status."""
    return not only_reads(command) and bool(re.search(_REPORTED, re.sub(_COLOUR, "", output[-4000:])))
