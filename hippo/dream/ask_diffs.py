"""Chooses the parts of the retrieved commits' diffs that `hippo ask` shows the model."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from hippo import config, files
from hippo.dream.commit_parts import quote_parts, quoted_size, read_parts
from hippo.dream.diff_parts import DiffPart
from hippo.dream.terms import words_in
from hippo.history.format.roles import Role, role_of
from hippo.index.view import View
from hippo.redact import redact
from hippo.safe_text import escape_for_terminal

# An answer is mostly in the code, and prose shares more words with any question.
_ROLE_WEIGHTS = {Role.TEST: 0.6, Role.DOCS: 0.5, Role.CHANGELOG: 0.7}
_CONTEXT_WEIGHT = 0.4
# The question found the commit by its message, so a part may answer it without sharing a word.
_UNMATCHED = 1.0
_RANK_POWER = 0.7
# What a part keeps of its score for each better one of its commit, so that a large commit leaves room for others.
_ANOTHER_PART = 0.85
_SHARE_OF_BEST = 0.12


def _scores(parts: Sequence[DiffPart], question: str) -> list[float]:
    """Score each part by the question's words in it. A word counts for more if few of the parts have it."""
    wanted = words_in(question)
    changed = [wanted & words_in("\n".join([*part.lines("+-"), *part.inside])) for part in parts]
    around = [wanted & words_in("\n".join([*part.lines(" "), part.diff.path])) for part in parts]
    counts = Counter(word for own, near in zip(changed, around, strict=True) for word in own | near)

    def weight(words: set[str]) -> float:
        return math.fsum(math.log(1 + len(parts) / counts[word]) for word in words)

    return [
        (_UNMATCHED + weight(own) + _CONTEXT_WEIGHT * weight(near - own))
        * _ROLE_WEIGHTS.get(role_of(part.diff.path), 1.0)
        for part, own, near in zip(parts, changed, around, strict=True)
    ]


def quote_diffs(view: View, shas: Sequence[str], question: str, room: int) -> dict[str, str]:
    """Return, by commit, the redacted parts of its diff that bear most on the question.

    `shas` come best first, and all the texts together have at most `room` characters.
    """
    repo, folders = view.store.repo, (config.BRAIN_DIR, view.store.settings.notes_dir)
    # At the edge of a shallow clone, a commit seems to add every file.
    shas = [sha for sha in shas if sha not in view.commits.cut]
    read = read_parts(repo, shas, lambda path: not any(files.is_under(path, each) for each in folders))
    found = [(sha, part) for sha, parts in read for part in parts]
    scores = _scores([part for _, part in found], question)
    ranked, better = [], Counter[str]()
    for score, (sha, part) in sorted(zip(scores, found, strict=True), key=lambda pair: -pair[0]):
        ranked.append(
            (score * _ANOTHER_PART ** better[sha] / (1 + shas.index(sha)) ** _RANK_POWER, sha, part)
        )
        better[sha] += 1
    chosen, left = defaultdict(list), room
    ranked.sort(key=lambda each: -each[0])
    for score, sha, part in ranked:
        if score >= _SHARE_OF_BEST * ranked[0][0] and (size := quoted_size(part)) <= left:
            chosen[sha].append(part)
            left -= size
    texts = {}
    for sha in filter(chosen.__contains__, shas):
        # Redacting and escaping can lengthen a text.
        texts[sha] = escape_for_terminal(redact("\n".join(quote_parts(repo, chosen[sha], sha))))[:room]
        room -= len(texts[sha])
    return texts
