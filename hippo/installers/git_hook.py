"""The commit-msg hook. Another's shell script stays where it is and gains a marked block."""

import os
import re
import shlex
import sys
from pathlib import Path

from hippo import files
from hippo.errors import HippoError
from hippo.git import runner
from hippo.git.locate import Repo
from hippo.installers.managers import PRE_COMMIT, manager_of, script
from hippo.installers.state import Fitness, Hook, missing

_BLOCK = re.compile(rb"(?ms)^# >>> hippo:.*?^# <<< hippo\n")
_PYTHON = re.compile(r"(?m)^if \[ -x (.+) \]; then$")
_SHELL = re.compile(rb"#!.*\b(?:ba|da|z|k|a)?sh(?: +-\w+)*[ \t]*\n")
_OURS = b"#!/bin/sh\n# hippo wrote this file.\n"
_ASIDE = "commit-msg.before-hippo"
_CHAIN = f'if [ -x "$(dirname "$0")/{_ASIDE}" ]; then exec "$(dirname "$0")/{_ASIDE}" "$@"; fi\n'.encode()
_READS_OWN_NAME = re.compile(r"basename\W+(?:0|__file__|sys)|\$\{0##|argv\[0\]|PROGRAM_NAME")


def _hook_file(repo: Repo) -> Path:
    """git applies core.hooksPath."""
    return (
        Path(os.path.normpath(repo.root / runner.run(repo, "rev-parse", "--git-path", "hooks")))
        / "commit-msg"
    )


def _copies(repo: Repo) -> list[Path]:
    """Where hippo's block may be. core.hooksPath may have been set since it was installed."""
    hooks = dict.fromkeys([_hook_file(repo), repo.common_dir / "hooks/commit-msg"])
    return [each for file in hooks for each in (file, file.with_suffix(".legacy"))]


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


def _write(file: Path, content: bytes) -> None:
    files.write_bytes(file, content)
    file.chmod(file.stat().st_mode | (0 if os.access(file, os.X_OK) else 0o111))


def status(repo: Repo) -> Hook:
    file = _hook_file(repo)
    shown = file.relative_to(repo.root).as_posix() if file.is_relative_to(repo.root) else str(file)
    # pre-commit renames the hook that it finds, and goes on running it.
    if any(
        _BLOCK.search(_content(each)) and os.access(each, os.X_OK)
        for each in (file, file.with_suffix(".legacy"))
    ):
        return Hook("git", "installed", shown)
    if manager := manager_of(repo.root, file.parent):
        if manager.runs_hippo(repo.root) and manager.name != "husky" and manager.name not in script(file):
            advice = f"{manager.name} has no commit-msg hook in this clone. Run: {manager.name} install"
            stage = " --hook-type commit-msg" * (manager is PRE_COMMIT)
            return Hook("git", "manual", manager.settings, advice=advice + stage)
        if manager.runs_hippo(repo.root):
            return Hook("git", "installed", manager.settings, advice=f"{manager.name} runs it.")
        return Hook("git", "manual", manager.settings, advice=manager.advice())
    if not _takes_block(file) and _READS_OWN_NAME.search(script(file)):
        advice = f"{shown} depends on its own name, so hippo cannot wrap it. Have it run: hippo hooks run MESSAGE_FILE"
        return Hook("git", "manual", shown, advice=advice)
    return Hook("git", "absent", shown)


def _passed_over(repo: Repo) -> Fitness | None:
    if not (file := next((each for each in _copies(repo) if _BLOCK.search(_content(each))), None)):
        return None
    why = (
        "it is not executable"
        if file.parent == _hook_file(repo).parent
        else "core.hooksPath names another folder"
    )
    return Fitness("git", str(file), hindrance=f"{why}, so run `hippo hooks install --git`")


def fitness(repo: Repo) -> Fitness | None:
    """None where it is not installed. A hook that is shared, or that a manager runs, names no path of this machine."""
    if (hook := status(repo)).state != "installed":
        return _passed_over(repo)
    block = _BLOCK.search(_content(_hook_file(repo)))
    python = _PYTHON.search(os.fsdecode(block[0])) if block else None
    if python and "HIPPO_PYTHON" not in python[1]:
        return Fitness("git", hook.path, missing(shlex.split(python[1])))
    chosen = python and os.access(os.environ.get("HIPPO_PYTHON", ""), os.X_OK)
    # pre-commit installs hippo in an environment of its own.
    provided = chosen or hook.path == PRE_COMMIT.settings
    return Fitness("git", hook.path, () if provided else missing(["hippo"]), named=False)


def _takes_block(file: Path) -> bool:
    return not file.is_symlink() and os.access(file, os.X_OK) and bool(_SHELL.match(_content(file)))


def install(repo: Repo) -> Hook:
    before, file = status(repo), _hook_file(repo)
    old = _content(file)
    if before.state != "absent" and not _BLOCK.search(old):
        return before
    if file.parent.exists() and not file.parent.is_dir():
        raise HippoError(
            f"core.hooksPath is {file.parent}, which switches hooks off", "set it to a folder, or unset it"
        )
    # A hook in the work tree may be committed, and must not name a place on one machine.
    local = file.is_relative_to(repo.common_dir) or not file.is_relative_to(repo.root)
    python = shlex.quote(Path(sys.executable).as_posix()) if local else '"${HIPPO_PYTHON:-}"'
    block = files.template("hooks/commit-msg.sh").replace("@PYTHON@", python).encode()
    if _BLOCK.search(old):
        new = _BLOCK.sub(lambda _: block, old)
    elif _takes_block(file):
        new = old.replace(b"\n", b"\n" + block, 1)
    elif os.path.lexists(file):
        if os.path.lexists(file.with_name(_ASIDE)):
            raise HippoError(
                f"{file.with_name(_ASIDE)} is in the way", "remove it, or merge it into commit-msg"
            )
        file.rename(file.with_name(_ASIDE))
        new = _OURS + block + _CHAIN
    else:
        new = _OURS + block
    if changed := new != old or before.state != "installed":
        _write(file.resolve(), new)
    advice = ""
    if local and not file.is_relative_to(repo.common_dir):
        advice = (
            "core.hooksPath is outside this repository, so the hook runs in every repository that shares it."
        )
    elif (repo.root / PRE_COMMIT.settings).is_file() and not PRE_COMMIT.runs_hippo(repo.root):
        advice = PRE_COMMIT.advice().replace(
            "pre-commit owns this repository's hooks.", "Teammates may use pre-commit."
        )
    return Hook("git", "installed", before.path, changed, advice)


def uninstall(repo: Repo) -> Hook:
    changed = False
    for file in _copies(repo):
        rest, blocks = _BLOCK.subn(b"", _content(file))
        if blocks and rest in (_OURS, _OURS + _CHAIN):
            file.unlink()
            if rest != _OURS and os.path.lexists(file.with_name(_ASIDE)):
                file.with_name(_ASIDE).rename(file)
        elif blocks:
            files.write_bytes(file.resolve(), rest)
        changed |= bool(blocks)
    after = status(repo)
    if after.state == "installed":
        return Hook("git", "manual", after.path, changed, f"Take hippo out of {after.path} yourself.")
    return Hook("git", "absent", after.path, changed)
