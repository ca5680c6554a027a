"""The repositories whose pages are opened. Each is made in the scratch home."""

import random
from datetime import UTC, datetime, timedelta
from itertools import accumulate, product
from pathlib import Path

from benchmarks.harness import clone, commit_brain
from tests.reports.dashboard_page import fill_with_history, fill_with_markup
from tests.sandbox import Clone
from tests.scripted import Model, Shop

_FILES = 200
MANY_FIXES = 231
# Half of English prose is words like these, and the rest thins out by Zipf's law.
_COMMON = ("the", "a", "of", "to", "in", "is", "and", "that", "for", "it", "with", "on", "as", "by", "this")


def given(source: Path, home: Path) -> Clone:
    """A clone, as CI would have. One with no brain gets its lessons mined."""
    (home / "given").mkdir()
    repo = Clone(clone(source, home / "given"))
    if not repo.brain.is_set_up():
        repo.brain.start()
    return repo


def generated(notes: int, home: Path) -> Clone:
    """Notes of 80 words, half of them made up. One in four cites a file, and one in three has two links."""
    repo, dice = Clone.new(home / "generated"), random.Random(0)
    syllables = [a + b for a, b in product("bdfgklmprstv", "aeiou")]
    words = ["".join(dice.choices(syllables, k=dice.randint(2, 4))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(100, len(words) + 100)))
    paths = [f"src/{words[n % 12]}/{words[n]}_{n}.py" for n in range(_FILES)]

    def sentence(length: int) -> str:
        rare = dice.choices(words, cum_weights=weights, k=length)
        return " ".join(dice.choice((word, dice.choice(_COMMON))) for word in rare).capitalize()

    repo.commit("Start", dict.fromkeys(paths, "LIMIT = 0\n"))
    for n in range(1, 61):
        repo.commit(f"Fix crash in {sentence(3)}", dict.fromkeys(dice.sample(paths, 3), f"LIMIT = {n}\n"))
    repo.brain.init()
    for n in range(notes):
        created = datetime.now(UTC) - timedelta(days=dice.uniform(0, 1000))
        cited = f"files: [{dice.choice(paths)}]\n" if n % 4 == 0 else ""
        links = ""
        if n % 3 == 0:
            links = f"See [[n{dice.randrange(notes)}]] and [[n{dice.randrange(n // 20 + 1)}]].\n"
        body = "".join(f"{sentence(12)}. {sentence(11)} `{dice.choice(words)}`.\n\n" for _ in range(3))
        header = f"created: {created:%F}\ntags: [t{n % 30}]\n{cited}"
        repo.note(f"n{n}.md", f"---\n{header}---\n# {sentence(8)}\n\n{body}{links}")
    commit_brain(repo.root)
    return repo


def story(home: Path) -> Clone:
    """One of each thing that a reader looks for."""
    shop = Shop(Clone.new(home / "story").root).story()
    fill_with_history(shop, MANY_FIXES)
    return shop


def shallow(home: Path) -> Clone:
    source = Shop(Clone.new(home / "deep").root).story()
    source.fix("pool")
    return source.clone(home / "shallow", "--depth=1")


def empty(home: Path) -> Clone:
    repo = Clone.new(home / "empty")
    repo.write(".hippo/hippo.toml", "format = 1\n")
    return repo


def full_of_markup(home: Path) -> Clone:
    """It sets the home's theme, so it comes last."""
    shop = Shop(Clone.new(home / "markup").root).story()
    fill_with_markup(shop, Model(home / "model", home / ".hippo"))
    return shop
