"""Adding up cached postings gives exactly the matches that SQLite's own ranking does."""

import random

from hippo.index.filters import Filters
from hippo.search.ranking import matched_words, matched_words_of_each
from hippo.search.retrieve import retrieve

WORDS = "retry retries upload cache token queue refund invoice lock timeout".split()


def ranked(corpus, query):
    return [(match.row, match.score, match.terms) for match in retrieve([corpus], query, depth=5).matches]


def test_ties_filters_and_a_write_between_searches(repo):
    chance = random.Random(0)
    for n in range(80):
        repo.note(f"{n}.md", f"---\ntags: [t{n % 9}]\n---\n{' '.join(chance.choices(WORDS, k=3))} n{n}\n")

    def compare(view):
        index = view.team
        for step in range(2):
            for filters in (Filters(), Filters(tags=("t1",))):
                for query in ("retry", "upload cache", "lock queue retried absent"):
                    corpus = index.corpus(filters)
                    assert ranked(corpus, query) == ranked(corpus._replace(postings=None), query) != []
                    matches = retrieve([corpus], query).matches
                    assert matched_words_of_each(matches) == list(map(matched_words, matches))
            repo.note(f"new{step}.md", "retry upload cache lock\n")
            index.refresh()

    repo.brain._run(compare)
