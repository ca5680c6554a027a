"""One agent's scratch home and repository, and the commands run in them."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

# An agent's run can take 100 seconds on a busy machine.
TIMEOUT = 240


class Sandbox:
    def __init__(self, root: Path, program: Path) -> None:
        self.root, self.home, self.repo = root, root / "home", root / "shop"
        tools, temporary = root / "bin", root / "tmp"
        for folder in (self.home, self.repo, tools, temporary):
            folder.mkdir(parents=True)
        # Links, because the folders of these tools may also hold the caller's own agents.
        hippo = Path(sys.executable).with_name("hippo")
        for tool in (
            program,
            hippo,
            hippo.with_name("git-hippo"),
            Path(shutil.which("git")),
            Path(shutil.which("node")),
        ):
            (tools / tool.name).symlink_to(tool)
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(temporary),
            "PATH": f"{tools}{os.pathsep}{os.defpath}",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }

    def remove_hippo(self) -> None:
        """Takes hippo off PATH, as on the machine of a teammate who has not installed it."""
        for name in ("hippo", "git-hippo"):
            (self.root / "bin" / name).unlink()

    def run(self, *command: str, check: bool = False) -> subprocess.CompletedProcess[str]:
        """Runs a command in the repository, and adds what it printed to commands.log."""
        # Files, since a hook that outlives its agent would hold a pipe open.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            process = subprocess.Popen(
                command,
                cwd=self.repo,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            try:
                process.wait(TIMEOUT)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
            stdout.seek(0)
            stderr.seek(0)
            out, err = (stream.read().decode(errors="replace") for stream in (stdout, stderr))
        status = process.wait()
        with (self.root / "commands.log").open("a", encoding="utf-8") as log:
            log.write(f"$ {shlex.join(command)}\n{out}{err}[exit {status}]\n\n")
        if check and status:
            sys.exit(f"error: {shlex.join(command)} exited {status}\n{err}")
        return subprocess.CompletedProcess(command, status, out, err)
