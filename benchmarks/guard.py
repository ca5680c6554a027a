"""The guard and `where` on a real history: `hippo eval history`, in a clone and with default settings.

Usage: python benchmarks/guard.py REPO [--fixes N] [--commits N]
"""

import subprocess
import sys
from pathlib import Path

from harness import HIPPO, clone, scratch


def main(source: Path, options: list[str]) -> None:
    with scratch() as home:
        subprocess.run([HIPPO, "eval", "history", *options], cwd=clone(source, home), check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
