"""The short cut for plain notes gives what the markdown parser does."""

import random

from hippo.notes.format.markdown import _full_outline, _plain_outline

PIECES = [
    *("# ", "# Title", "#", " #", "#7", "word", "Éa", "C#", "\\", "*", "`", "[a]", "[a]: b", ":", "|", "&amp;"),
    *("\n", "\n", "\n\n", " ", "    ", "\t", "\u00a0", "\u2028", "\x0c", "\x1f", "\r", "\0"),
    *("=", "===", "---", "- ", "1. ", "> ", "```", "<div>", "<!--", "## Next", "Status: done", "[[b]]", "[c](d.md)"),
]  # fmt: skip


def test_the_short_cut_agrees_with_the_parser():
    dice, taken = random.Random(0), 0
    for _ in range(6000):
        body = dice.choice(["# ", "# A", "A", ""]) + "".join(dice.choices(PIECES, k=dice.randrange(8)))
        if outline := _plain_outline(body):
            taken += 1
            assert outline == _full_outline(body), repr(body)
    assert taken > 1500
