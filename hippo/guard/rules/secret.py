"""A brain file holds a credential."""

from collections.abc import Collection, Iterator, Sequence

from hippo.git import runner
from hippo.guard.change import GuardedChange
from hippo.guard.finding import Finding, Severity, join_message
from hippo.redact import WAIVER, find_credentials

NAME, LEVEL = "secret", Severity.ERROR


def examine(change: GuardedChange) -> Iterator[Finding]:
    """Report credentials in brain files, including those that only an earlier commit of the range holds."""
    named = set()
    # A vault's pictures and recordings are binary, and any run of their bytes may look like a credential.
    texts = {path: content for path, content in change.brain_files.items() if b"\0" not in content[:8000]}
    for path, content in texts.items():
        for line, kind in find_credentials(runner.decode_output(content)):
            named.add(path)
            text = join_message(
                f"This line holds a credential ({kind}).",
                f"Take it out, and revoke it if it was ever pushed. If it is no secret, add `{WAIVER}` to the line.",
            )
            yield Finding(NAME, LEVEL, path, line, text)
    waived = {
        line.partition(WAIVER)[0]
        for content in texts.values()
        for line in runner.decode_output(content).splitlines()
        if WAIVER in line
    }
    # Taken out by a later commit, it would still be merged as part of the history.
    for sha, diffs in change.steps.items():
        for diff in diffs:
            if change.in_brain(diff.path) and diff.path not in named:
                for kind in _unwaived_kinds(diff.added, waived)[:1]:
                    text = join_message(
                        f"Commit {sha[:12]} put a credential ({kind}) in this file, and stays in the history.",
                        "Revoke the credential, and squash or rewrite that commit.",
                    )
                    yield Finding(NAME, LEVEL, diff.path, 1, text, sha)


def _unwaived_kinds(lines: Sequence[str], waived: Collection[str]) -> list[str]:
    """Return the kinds of credential in these lines, except on those that a later commit waives."""
    return [
        kind
        for number, kind in find_credentials("\n".join(lines))
        if not any(start.startswith(lines[number - 1].rstrip()) for start in waived)
    ]
