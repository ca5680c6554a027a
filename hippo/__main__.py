"""The entry point of the `hippo` command."""

import gc
import sys

# These read the notes at once, and change none.
_READERS = ("recall", "context", "brief", "why", "show", "notes", "status", "conflicts")


def main() -> None:
    """Run an agent's hook or, for any other arguments, the command line."""
    # Imports make many objects and no garbage. Collecting among them, at start and at exit, is a
    # tenth of a recall's time (benchmarks/recall_speed.py).
    gc.set_threshold(100_000)
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] not in (["--help"], ["-h"]):
        from hippo.cli.agent_hooks.main import main as run_hook

        run_hook(sys.argv[2:])
    try:
        if sys.argv[1:] and sys.argv[1] in _READERS:
            from hippo.index.early_check import checking_notes

            with checking_notes():
                _run_command()
        else:
            _run_command()
    finally:
        gc.freeze()


def _run_command() -> None:
    from hippo.cli.main import run

    run()


if __name__ == "__main__":
    main()
