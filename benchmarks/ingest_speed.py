"""`hippo ingest` against `bare_ingest.py`, on transcripts made of REPO's files and commit messages.

No tool output is long enough to be cut, so the two index the same text.
Usage: python benchmarks/ingest_speed.py REPO [MEGABYTES]
"""

import random
import sys
from pathlib import Path

from harness import HIPPO, claude_line, cost, git, scratch

SESSION_BYTES = 5_000_000


def write_session(
    path: Path, source: Path, names: list[str], messages: list[str], dice: random.Random
) -> None:
    def say(role: str, content: object, **more: object) -> None:
        file.write(claude_line(path.stem, source, "2026-01-05T10:00:00Z", role, content, **more))

    with path.open("w", encoding="utf-8") as file:
        while file.tell() < SESSION_BYTES:
            say("user", dice.choice(messages))
            for name in dice.sample(names, 8):
                text = (source / name).read_text(encoding="utf-8", errors="replace")
                start, call = dice.randrange(len(text) // 2 + 1), f"toolu_{dice.getrandbits(96):x}"
                output = text[start : start + dice.randrange(200, 7500)]
                say("assistant", [{"type": "thinking", "thinking": dice.choice(messages)}])
                say(
                    "assistant",
                    [
                        {
                            "type": "tool_use",
                            "id": call,
                            "name": "Read",
                            "input": {"file_path": str(source / name)},
                        }
                    ],
                )
                say(
                    "user",
                    [{"type": "tool_result", "tool_use_id": call, "content": output}],
                    toolUseResult=output,
                )
            say("assistant", [{"type": "text", "text": dice.choice(messages)}])


def main(source: Path, megabytes: int) -> None:
    names = [name for name in git(source, "ls-files", "-z").split("\0") if (source / name).is_file()]
    messages = git(source, "log", "-z", "-20000", "--format=%B").strip("\0").split("\0")
    with scratch() as home:
        folder, dice = home / ".claude/projects/project", random.Random(0)
        folder.mkdir(parents=True)
        for n in range(megabytes * 1_000_000 // SESSION_BYTES):
            write_session(folder / f"session-{n}.jsonl", source, names, messages, dice)
        script = Path(__file__).resolve().with_name("bare_ingest.py")
        bare = cost([sys.executable, str(script), str(folder), "bare.sqlite"], home)
        first, again = cost([HIPPO, "ingest"], home), cost([HIPPO, "ingest"], home)
        print(
            f"{megabytes} MB: {first.seconds:.1f} s, {first.seconds / bare.seconds:.2f}x the bare script's {bare.seconds:.1f} s, "
            f"{first.megabytes:.0f} MB of memory; index {(home / '.hippo/index.sqlite').stat().st_size / 1e6:.0f} MB; "
            f"with nothing new {again.seconds:.2f} s"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 1000)
