"""Stands in for the index of files during one check, and reads only the tests that a question may be about."""

from functools import cached_property

from hippo.git import objects, runner
from hippo.index import code_refresh, registry, tokens
from hippo.index.code_index import CodeFile, CodeIndex
from hippo.index.database import Batches, text_table, write_transaction
from hippo.index.view import View


class CodeOutline(CodeIndex):
    """Holds the paths of HEAD's files in memory. Of questions about their text, it answers `tests_with_word`."""

    def __init__(self, view: View) -> None:
        stems = f"{text_table('asked')}; CREATE VIRTUAL TABLE stems USING fts5vocab(asked, row)"
        super().__init__(view.scratch(f"{registry.code_schema()}\n; {stems}"), view.store.repo, view.progress)

    @property
    def _present(self) -> str:
        return "1"

    def _update(self) -> Batches:
        yield
        with write_transaction(self.db):
            for path, blob in code_refresh.indexed_files(self._repo, self._repo.require_head()):
                code_refresh.add_file(self.db, path, blob)

    @cached_property
    def _unindexed(self) -> dict[CodeFile, tuple[bytes, str]]:
        """Return each test whose text is not indexed yet, with its content and the text in which to seek a stem."""
        tests = list(map(CodeFile._make, self.db.execute("SELECT * FROM files WHERE runnable")))
        absent = objects.absent_blobs(self._repo, self._repo.require_head())
        contents = code_refresh.read_texts(
            self._repo, [test.blob for test in tests if test.blob not in absent]
        )
        found = {}
        for test in tests:
            content = contents.get(test.blob, b"")
            found[test] = (
                content,
                tokens.fold(f"{test.path} {runner.decode_output(content)}").replace("_", ""),
            )
        return found

    def _common_start(self, word: str) -> str:
        """Return the letters with which every word that has the same stem as this one starts."""
        self.db.execute("DELETE FROM asked")
        self.db.execute("INSERT INTO asked(title) VALUES (?)", [word])
        # The stemmer may have rewritten the last letter that it kept.
        starts = (stem[:-1] for (stem,) in self.db.execute("SELECT term FROM stems").fetchall())
        return next(filter(word.startswith, starts), "")

    def tests_with_word(self, word: str, limit: int) -> list[str]:
        """Index the tests that may have the word until `limit` of them do, and return those."""
        start, found = self._common_start(word), super().tests_with_word(word, limit)
        for test, (content, text) in list(self._unindexed.items()):
            if len(found) < limit and start in text:
                del self._unindexed[test]
                code_refresh.add_text(self.db, test.n, test.path, content)
                found = super().tests_with_word(word, limit)
        return found
