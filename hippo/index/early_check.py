"""Has git check a large folder of notes while Python is still importing the code that will read them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from hippo import config, files
from hippo.errors import HippoError, Malformed
from hippo.git.locate import Repo, locate_ahead

RECORDS_FILE = "records.sqlite"
# About the size of the index of `note_listing.LARGE` short notes. A wrong guess costs only time.
_LARGE_BYTES = 1_500_000


@contextmanager
def checking_notes(repo: Repo | None = None) -> Iterator[None]:
    """Run the check beside the block, if the brain is large. The repository is by default the one here.

    The block sees the notes as they were at its start or later. So it suits one short request that changes no
    note and waits for nobody, and never a server. Any trouble is left for the block to meet and report.
    """
    with ExitStack() as stack:
        with suppress(HippoError, Malformed, OSError):
            repo = repo or locate_ahead()
            if (repo.git_dir / "hippo" / RECORDS_FILE).stat().st_size >= _LARGE_BYTES:
                from hippo.git.clean_files import checking

                table = config.read_table(files.resolve_inside(repo.root, config.TEAM_FILE), config.TEAM_FILE)
                stack.enter_context(checking(repo, config.team_settings(table).notes_dir))
        yield
