"""Holds the words by which commit messages say that something was wrong, and why.

The English ones are here, and those of other languages in `cue_words.toml`.
"""

import re
from functools import cache, cached_property
from pathlib import Path

_FIRST_UNSPACED_LETTER = "\u3040"


@cache
def _languages() -> list[dict[str, str]]:
    import tomllib

    return list(tomllib.loads(Path(__file__).with_name("cue_words.toml").read_text("utf-8")).values())


def _whole_words(alternatives: list[str]) -> str:
    """Return a pattern for these words, which may stand directly beside Chinese or Japanese ones."""
    # Folding the case of so wide a range would be most of the time that the pattern takes to compile.
    letter = rf"(?-i:[^\W{_FIRST_UNSPACED_LETTER}-\ud7ff])"
    return rf"(?<!{letter})(?:{'|'.join(alternatives)})(?!{letter})"


class Cue:
    """A set of words that mean the same to hippo. It is compiled on first use, which the hooks mostly spare."""

    def __init__(self, names: str, *english: str) -> None:
        """Combine English patterns with the lists of these space-separated names in `cue_words.toml`."""
        self._names, self.english = names.split(), list(english)

    def _foreign(self) -> list[str]:
        lists = (language[name] for language in _languages() for name in self._names if name in language)
        return [word for words in lists for word in words.split(", ")]

    def _spaced(self, words: list[str]) -> list[str]:
        return self.english + [re.escape(word).replace(r"\*", r"\w*") for word in words]

    @cached_property
    def _for_ascii(self) -> re.Pattern[str]:
        alternatives = self._spaced([word for word in self._foreign() if word.isascii()])
        return re.compile(rf"\b(?:{'|'.join(alternatives)})\b", re.IGNORECASE | re.ASCII)

    @cached_property
    def _for_any(self) -> re.Pattern[str]:
        unspaced = [word for word in self._foreign() if max(word) >= _FIRST_UNSPACED_LETTER]
        spaced = self._spaced([word for word in self._foreign() if word not in unspaced])
        return re.compile("|".join([_whole_words(spaced), *unspaced]), re.IGNORECASE)

    def _pattern(self, text: str) -> re.Pattern[str]:
        return self._for_ascii if text.isascii() else self._for_any

    def search(self, text: str) -> bool:
        """Tell whether the text has one of the words."""
        return bool(self._pattern(text).search(text))

    def leads(self, text: str) -> bool:
        """Tell whether one of the words says what a title does.

        That word comes first, except in Japanese and Korean, where the verb comes last.
        """
        if text.isascii():
            return bool(self._for_ascii.match(text))
        ending = re.sub(r"(?:する|した|します|しました|함|했음)?[。.\s]*$", "", text)
        return any(
            found.start() == 0 or (found.end() == len(ending) and not found[0].isascii())
            for found in self._pattern(text).finditer(text)
        )

    def count(self, text: str) -> int:
        """Count the different words in a text. Those that share their first five letters count once."""
        return len({found[0].lower()[:5] for found in self._pattern(text).finditer(text)})


FIX = Cue(
    "fix", r"(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|regression(?! tests?)|work[- ]?around|repair\w*|unbreak"
)
"""These say outright that something was faulty."""
CORRECTION = Cue(
    "correction",
    r"correct(?:s|ed|ly)?|proper(?:ly)?|prevent\w*|avoid\w*|guard\w*|protect|don'?t|do not|never|no longer",
    r"stop \w+ing|ensur\w+|make sure|handles?|resolves?|restores?|resurrect|tolerate|rejects?|respects?|honou?rs?",
    r"preserves?|always|(?:re)?initiali[sz]e|reset|clear|free|close|escape|saniti[sz]e|account for|suppress",
    r"add missing|disallow|ignore|skip|even (?:if|when)|too (?:long|large|many|early|late)",
)
"""These are how a fix is often described by someone who does not call it one."""
SEVERE = Cue(
    "severe",
    r"crash\w*|segfault\w*|panic\w*|deadlock\w*|race|races|racy|(?:mem)?leak\w*|overflow\w*|underflow\w*|corrupt\w*",
    r"hang(?:s|ing)?|hung|infinite \w+|use[- ]after[- ]free|double[- ](?:free|charg\w+)|data loss|bypass|xss|path traversal",
    r"vulnerab\w+|(?:sql|shell|command|code|header|html|script) injection|regress\w+\b(?! tests?)|silently|out[- ]of[- ]bounds",
    r"off[- ]by[- ]one|n(?:ull|il) pointer|NPE|uninitiali[sz]ed",
)
PROBLEM = Cue(
    "severe problem",
    *SEVERE.english,
    r"fail\w*|br(?:eaks?|oken?|eaking)|wrong\w*|incorrect\w*|bugs?|buggy|(?-i:\w+(?:Error|Exception))|errors?",
    r"exceptions?|raise[sd]|(?:may|can|would|could) raise|thr[oe]ws?|invalid|missing|missed|los[te]\w*|stale",
    r"unexpected\w*|accidental\w*|mistaken\w*|erroneous\w*|spurious\w*|misleading|illegal|flaky|problems?|twice",
    r"duplicat\w+|ignored|dropped|truncated|stuck|time[sd] out|timeouts?|slow\w*|no longer|never|previously|used to",
    r"(?:did|does|do|would|was|were|could)(?: not|n't)",
)
REASON = Cue(
    "reason",
    r"because|since|otherwise|so that|due to|caus(?:e[sd]?|ing)|le(?:d|ads?|ading) to|result(?:s|ed|ing)? in",
    r"mean(?:s|t|ing)|therefore|hence|turn(?:s|ed) out|reason|in order to|to (?:avoid|prevent|keep|allow)",
    r"which (?:made|makes|broke|breaks|left|lets|allows)|as a result|assum\w+|rel(?:y|ies|ied) on|(?<=, )so|(?<=, )as",
)
RULE = Cue(
    "", r"must|never|always|cannot|can't|only (?:if|when|after)|needs? to|ha(?:s|ve) to|instead|rather than"
)
FEATURE = Cue(
    "feature",
    r"add(?:s|ed|ing)?|implement\w*|introduc\w+|support\w*|new|expose|deprecate\w*|allow|enable|features?",
    r"enhancements?|improve(?:ments?)?",
)
REFACTOR = Cue(
    "refactor",
    r"refactor\w*|restructur\w+|rework\w*|rewrit\w+|simplif\w+|extract\w*|split|move[sd]?|replac\w+|switch\w*",
    r"decoupl\w+|unif\w+|consolidat\w+|migrat\w+|perf|performance|optimi[sz]\w+|speed up|inline|drop|remove[sd]?",
    r"renam\w+|de-?dup\w+|clean[- ]?ups?|tidy\w*",
)
COSMETIC = Cue(
    "cosmetic",
    r"typos?|(?:mis)?spelling|grammar|wording|typography|copyright|docs?|docstrings?|documentation|javadoc|readme",
    r"comments?|todo|(?:compiler|build|unused \w+|deprecation) warnings?|mypy|pyright|typing|clippy|flake8|eslint|rubocop",
    r"type[- ](?:hints?|annotations?|check\w*)|lint\w*|coverage|nits?|review|code style|(?-i:\w+Warnings)",
)
"""These name things whose repair changes no behaviour."""
TOOLING = Cue(
    "tooling", r"warnings?|builds?|building|compil\w+|ci|tests?|types|minor|misc|various|several|review"
)
"""In a title, these say that the change matters little to those who come after."""
REVERT = Cue("revert", r"(?:partial(?:ly)? |temporarily )?revert(?:s|ed|ing)?|back(?:ed)?[ -]out")


def word_count(text: str) -> int:
    """Count the words in a text. In scripts written without spaces, two characters count as a word."""
    unspaced = 0 if text.isascii() else sum("\u3040" <= letter <= "\u9fff" for letter in text)
    return len(text.split()) + unspaced // 2
