"""Answers `hippo ask` with a model, from the ranked sources, and checks the answer's citations."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from hippo import files, times
from hippo.dream.ask_diffs import quote_diffs
from hippo.dream.ask_sources import find_sources
from hippo.git.runner import GitError
from hippo.index.view import View
from hippo.model import quote_untrusted, system_prompt
from hippo.model_programs.choice import choose_model
from hippo.redact import redact_ends
from hippo.safe_text import pluralise
from hippo.search.budget import budget_characters
from hippo.search.hits import Hit
from hippo.sentences import split_losslessly

NOT_KNOWN = "The brain does not know."
# A code span is matched so that it is passed over. `items[0]` and `[a link](to)` are not citations either.
_BRACKETS = re.compile(r"`[^`\n]*`|(?<![\w)])\[([^\[\]\n]{1,400})\](?!\()( *\w)?")


@dataclass(frozen=True)
class AskResult:
    """Holds the answer to a question, its citations and the sources that were found."""

    answer: str
    known: bool
    citations: tuple[str, ...]
    sources: tuple[Hit, ...]
    omitted: int
    warnings: tuple[str, ...]


def _short(hit: Hit) -> str:
    return hit.id[:19] if hit.kind == "commit" else hit.id


def _whole(view: View, hit: Hit, room: int) -> str | None:
    """Return a source's labelled text for the prompt, or None if it must not be sent.

    A note or commit is given whole where there is room, and not only the passage that matched.
    """
    text = hit.text
    if hit.kind == "note":
        notes = [note for index in view.notes for note in index.with_key("name", [hit.path or ""])]
        if not notes or notes[0].has_credential:
            return None
        text = notes[0].body
        edits = view.commits.touching(notes[0].path, 1) if not (hit.time or notes[0].personal) else []
        if edits:
            hit = replace(hit, time=times.iso_from_epoch(edits[0].committed))
    elif hit.kind == "commit" and (commit := view.commits.get(hit.commit or "")):
        text = f"{commit.title}\n\n{commit.body}"
    labels = [
        hit.kind,
        hit.role,
        (hit.time or "")[:10],
        hit.status,
        "stale" if hit.stale else None,
        "reverted" if hit.reverted_by else None,
    ]
    return f"({', '.join(filter(None, labels))})\n{text if len(text) <= room else hit.text}"


def _commit_of(view: View, hit: Hit) -> str | None:
    """Return the id of the commit that a source is, or whose lesson it is."""
    if hit.kind == "commit":
        return hit.commit
    lessons = view.team.with_key("name", [hit.path]) if hit.path and view.store.repo_if_any else []
    commit = view.commits.get(lessons[0].commits[0]) if lessons and lessons[0].mined else None
    return commit.sha if commit else None


def _with_diffs(view: View, texts: Mapping[Hit, str], question: str, room: int) -> dict[Hit, str]:
    """Add to each commit's or lesson's text what there is room for of its diff."""
    owners: dict[str, Hit] = {}
    for hit in texts:
        if sha := _commit_of(view, hit):
            owners.setdefault(sha, hit)
    diffs = quote_diffs(view, list(owners), question, room) if owners and room > 0 else {}
    added = {owners[sha]: f"{texts[owners[sha]].rstrip()}\n\n{diff}" for sha, diff in diffs.items()}
    return {**texts, **added}


class _Reply(NamedTuple):
    """Holds what is left of a model's reply after its citations have been checked."""

    text: str
    citations: tuple[str, ...]
    dropped: int
    """The number of sentences left out for citing something that was not a source."""
    uncited: int


def _checked(reply: str, ids: Mapping[str, str]) -> _Reply:
    """Drop each sentence that cites an unknown source. `ids` maps every accepted name to a source's id."""

    def resolve(typed: str) -> str | None:
        sha = re.fullmatch("(?:commit:)?([0-9a-f]{7,64})", typed)
        fitting = {full for full in ids.values() if sha and full.startswith(f"commit:{sha[1]}")}
        return ids.get(typed) or (fitting.pop() if len(fitting) == 1 else None)

    def citations(sentence: str) -> Iterator[str | None]:
        for text, word_follows in _BRACKETS.findall(sentence):
            found = [resolve(name.strip()) for name in ([text] if text in ids else re.split("[,;]", text))]
            # In mid-sentence, `[tool.ruff]` is more likely a name.
            meant = any(found) or not word_follows or text.startswith(("commit:", "handoff:", "turn:"))
            if meant and text.strip(" xX….") and "redacted:" not in text:
                yield from found

    # A citation belongs to the sentence before it, and may be what ends that sentence.
    pieces = split_losslessly(files.normalise_newlines(reply), end_marks=".!?]", next_start=r"[^\s\[a-z]")
    sentences = [(text, list(citations(text))) for text in pieces]
    kept = [(text, found) for text, found in sentences if None not in found]
    return _Reply(
        "".join(text for text, _ in kept).strip(),
        tuple(dict.fromkeys(name for _, found in kept for name in found if name)),
        len(sentences) - len(kept),
        sum(not found and text.rstrip().endswith((".", "!")) for text, found in kept),
    )


def answer_question(view: View, question: str, limit: int, budget: int, now: datetime) -> AskResult:
    """Have the model answer from the ranked sources. An answer that cites none of them is not shown."""
    found = find_sources(view, question, limit, budget, now)
    room = budget_characters(budget) // max(len(found.sources), 1)
    texts = {hit: text for hit in found.sources if (text := _whole(view, hit, room))}
    warnings = list(found.warnings)
    try:
        texts = _with_diffs(view, texts, question, budget_characters(budget) - sum(map(len, texts.values())))
    except GitError as error:
        # A partial clone that is offline has the messages, and not the old files.
        warnings.append(f"the model was shown no diffs: {error.message}")
    checked = _Reply("", (), 0, 0)
    if texts:
        quoted_question = quote_untrusted("question", redact_ends(question, 20_000))
        blocks = [
            "# Sources",
            *(quote_untrusted(_short(hit), text) for hit, text in texts.items()),
            "# The question",
            quoted_question,
        ]
        persona = system_prompt(files.read_template("prompts/ask.md"))
        reply = choose_model(view.store.user).ask("ask", persona, "\n\n".join(blocks))
        checked = _checked(
            reply, {name: hit.id for hit in texts for name in (hit.id, _short(hit), hit.path) if name}
        )
    known = bool(checked.citations)
    if checked.dropped:
        warnings.append(
            f"left out {pluralise(checked.dropped, 'sentence')} of the answer for citing what was not a source"
        )
    if known and checked.uncited:
        warnings.append(f"the answer has {pluralise(checked.uncited, 'sentence')} with no citation")
    if checked.text and not known and not checked.text.upper().startswith("UNKNOWN"):
        warnings.append("the model's answer cited no source, so it is not shown")
    answered = checked.text if known else NOT_KNOWN
    return AskResult(answered, known, checked.citations, found.sources, found.omitted, tuple(warnings))
