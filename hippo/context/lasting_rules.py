"""Recognises a prompt that states a lasting rule or repeats a correction, by its English wording.

A wrong suggestion costs more than a missed one. `benchmarks/suggestions.py` lists what it flags.
"""

import re

from hippo.sentences import split_sentences

# A longer prompt is a specification or a pasted report, whose "never" is about the task.
_MAX_PROMPT = 600
_MAX_SENTENCE = 240
_PASTED = re.compile(r"(?ms)^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)|^(?:[ \t]*>|    |\t)[^\n]*")
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”|`[^`\n]*`')
_START = r"^(?:(?:no|nope|ok|okay|and|also|but|so|please|again|remember|important|note|btw)[,:!]? )*"
# What a developer does. "Always close the socket" and "never return null" ask for a change to the code.
_PRACTICE = (
    "(?:use|run|commit|push|force[- ]push|merge|rebase|squash|amend|edit|touch|modify|write|put|import|mock|ask"
    "|prefer|hard-?code|deploy|install|name|store|log|add|delete|change|test|lint|format|call|keep|skip|create)"
)
_HABIT = "(?:always|never|never,? ever|don't ever|do not ever)"
# After "always", these mostly take a condition out of the code.
_UNCONDITIONAL = "(?!always (?:install|create|skip|add(?! (?:an? )?(?:test|changelog|type))) )"
_HENCEFORTH = (
    r"(?:from now on|from here on(?: out)?|going forward|in (?:the )?future|for future reference|as a rule)"
)
_HERE = r"in (?:this|our) (?:repo|repository|project|codebase|team)"
_TIMES = r"(?:\d+|two|three|four|five|ten|many|several|multiple|a \w+) times"
_RULE = re.compile(
    rf"{_START}(?:(?:you (?:must|should)|we(?: must| should)?) )?{_UNCONDITIONAL}{_HABIT} {_PRACTICE} \S"
    rf"|{_START}(?:we|you) (?:must|should) never (?!have |get |see |reach |need )\w"
    r"|\bnever do (?:this|that) again\b"
    rf"|{_START}{_HENCEFORTH}[,:]? (?:please |we |you (?:must|should) )?(?:{_HABIT}|don't|do not|only|no|all|every|make sure|{_PRACTICE}) "
    rf"|{_START}(?:don't|do not|only|stop|{_PRACTICE}) .*\b(?:from now on|going forward|ever again)\W*$"
    rf"|{_START}{_HERE},? (?:we )?(?:{_HABIT}|don't|do not|only|use|prefer) "
    rf"|{_START}we (?:{_HABIT}|don't|do not|only|use|prefer) .* {_HERE}\b"
    rf"|{_START}(?:our|the team's|team|house) (?:rule|convention|policy)(?: is|:) "
    r"|^(?:please )?remember(?: that we| this:|:|,? for (?:next time|the future)| to (?:always|never)) "
)
_REPEATED = re.compile(
    rf"\bi(?:'ve| have)? (?:already |just )?(?:told|asked|reminded) you (?:this |that )?(?:{_TIMES}|twice|before|already|again|repeatedly)"
    r"|\bi(?:'ve| have)? (?:already told|told) you (?:not to|to (?:never|always|stop|use)|never|that we|we)\b"
    rf"|\bi(?:'ve| have)? said (?:this |it |that )?(?:{_TIMES}|twice|repeatedly)"
    r"|\bhow (?:many times|often) (?:do|must|have) i (?:have to |need to )?(?:tell|told|say|said|remind|repeat)"
    r"|\bi keep (?:telling|reminding|having to (?:tell|remind)) you\b"
    r"|^(?:why do )?you keep (?:on )?(?:using|adding|forgetting|putting|editing|writing|changing|committing)\b"
    r"|^for the (?:second|third|fourth|last|\w+th) time[,:]"
)
_FOR_NOW = re.compile(
    r"\b(?:for now|this time|today|tonight|right now|until|(?:in|for|during) this (?:task|pr|change|session|chat"
    r"|conversation|branch|function|method|case|test|file))\b"
)
_WORDING = re.compile(rf"\b(?:{_HABIT}|{_HENCEFORTH}|{_HERE}|{_TIMES}|please|remember)\b")


def _is_rule(sentence: str) -> bool:
    if len(sentence) > _MAX_SENTENCE or sentence.endswith("?") or _FOR_NOW.search(sentence):
        return False
    return bool(_RULE.search(_QUOTED.sub("it", sentence)))


def find_rule(prompt: str) -> str | None:
    """Return what a prompt lays down for good, in lower case and without the wording that marks it, or None."""
    if prompt.startswith(("/", "!")) or "hippo " in prompt:
        return None
    own = _PASTED.sub("", prompt[: 50 * _MAX_PROMPT]).replace("\u2019", "'").lower().strip()
    if len(own) > _MAX_PROMPT:
        return None
    sentences = [" ".join(each.split()) for each in split_sentences(own, at_newlines=True)]
    found = next(filter(_is_rule, sentences), None)
    if not found and any(_REPEATED.search(_QUOTED.sub("it", each)) for each in sentences):
        found = " ".join(sentences)
    return found and _WORDING.sub(_keep_negation, _REPEATED.sub(_keep_negation, found))


def _keep_negation(wording: re.Match[str]) -> str:
    return " not " if is_negative(wording[0]) else " "


def is_negative(text: str) -> bool:
    """Tell whether a text forbids something, or sets it aside for something else."""
    return bool(
        re.search(r"(?i)\b(?:not|no|never|avoid|stop|instead|rather|forbid\w*|banned)\b|n['\u2019]t\b", text)
    )
