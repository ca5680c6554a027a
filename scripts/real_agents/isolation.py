"""Keeps the programs away from the network and from the caller's environment."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def run(module: str, *arguments: str | Path) -> int:
    """Runs a module in new namespaces, with an environment that only locates the tools."""
    tools = {name: shutil.which(name) for name in ("unshare", "git", "node")}
    if missing := [name for name, path in tools.items() if not path]:
        sys.exit(f"error: not on PATH: {', '.join(missing)}")
    folders = [*(os.path.dirname(path) for path in tools.values()), os.defpath]
    environment = {"PATH": os.pathsep.join(folders), "PYTHONPATH": str(Path(__file__).parents[1])}
    # Being root in a user namespace lets any user raise loopback. The PID namespace takes with it
    # whatever the agents leave running.
    unshare = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
    command = [*unshare, sys.executable, "-P", "-u", "-m", module, *arguments]
    return subprocess.run(command, env=environment, check=False).returncode


def raise_loopback() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("error: this network namespace has more than loopback")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
