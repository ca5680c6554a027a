"""Short texts, which are read in one pass, give the values and the errors that long ones do."""

import random

from hippo import yamltext
from hippo.errors import Malformed

PIECES = [
    *("a: ", "b:", "c", "1", "~", "\n", "\n", "\n  ", "- ", "? ", ", ", " # d", "'e'", '"\\n"', "|\n  f\n"),
    *("[", "]", "{", "}", "[g, h]", "{i: j}", "&k ", "*k", "!!int ", "!l ", "<<: ", "---\n", "\x01"),
    *("[" * 19 + "]" * 19, "[" * 20 + "]" * 20, "[" * 21 + "]" * 21),
]


def outcome(text):
    try:
        return yamltext.load(text)
    except Malformed as error:
        return Malformed, str(error)


def test_one_pass_agrees_with_the_full_loader(monkeypatch):
    dice = random.Random(0)
    texts = ["".join(dice.choices(PIECES, k=dice.randrange(7))) for _ in range(4000)]
    quick = list(map(outcome, texts))
    monkeypatch.setattr(yamltext, "_SHORT", 0)
    assert quick == list(map(outcome, texts))
    assert sum(isinstance(value, dict) for value in quick) > 100
