"""`hippo ask`: a model's answer from the ranked sources, with citations that code has checked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from hippo import files
from hippo.dream import prompts
from hippo.insights.asking import sources
from hippo.model import Model, quoted
from hippo.plain import count
from hippo.redact import redact_ends
from hippo.search.indexes import Indexes
from hippo.search.recall import Hit, budget_characters

NOT_KNOWN = "The brain does not know."
# A code span is matched so that it is passed over. `items[0]` and `[a link](to)` are not citations either.
_BRACKETS = re.compile(r"`[^`\n]*`|(?<![\w)])\[([^\[\]\n]{1,400})\](?!\()")
_SENTENCES = re.compile(r"(?<=\n)|(?<=[.!?\]] )(?=[^\s\[a-z])")


@dataclass(frozen=True)
class Answered:
    answer: str
    known: bool
    citations: tuple[str, ...]
    sources: tuple[Hit, ...]
    omitted: int
    warnings: tuple[str, ...]


def _short(hit: Hit) -> str:
    return hit.id[:19] if hit.kind == "commit" else hit.id


def _whole(indexes: Indexes, hit: Hit, room: int) -> str | None:
    """A note or commit whole where there is room, and not only the passage that matched. None if it is not sent."""
    text = hit.text
    if hit.kind == "note":
        notes = [note for index in indexes.notes for note in index.with_key("name", [hit.path or ""])]
        if not notes or notes[0].has_credential:
            return None
        text = notes[0].body
    elif hit.kind == "commit" and (commit := indexes.commits.get(hit.commit or "")):
        text = f"{commit.title}\n\n{commit.body}"
    labels = [
        hit.kind,
        hit.role,
        (hit.time or "")[:10],
        hit.status,
        "stale" * hit.stale,
        hit.reverted_by and "reverted",
    ]
    return f"({', '.join(filter(None, labels))})\n{text if len(text) <= room else hit.text}"


def _checked(reply: str, ids: Mapping[str, str]) -> tuple[str, list[str], int]:
    """The reply without the sentences that cite what was not a source, its citations, and how many went."""

    def resolve(typed: str) -> str | None:
        sha = re.fullmatch("(?:commit:)?([0-9a-f]{7,64})", typed)
        fitting = {full for full in ids.values() if sha and full.startswith(f"commit:{sha[1]}")}
        return ids.get(typed) or (fitting.pop() if len(fitting) == 1 else None)

    kept, cited, dropped = [], list[str](), 0
    for sentence in _SENTENCES.split(files.lf(reply)):
        inside = [
            text for text in _BRACKETS.findall(sentence) if text.strip(" xX….") and "redacted:" not in text
        ]
        found = [
            resolve(name.strip())
            for text in inside
            for name in ([text] if text in ids else re.split("[,;]", text))
        ]
        if None in found:
            dropped += 1
        else:
            kept.append(sentence)
            cited += filter(None, found)
    return "".join(kept).strip(), list(dict.fromkeys(cited)), dropped


def answer(indexes: Indexes, question: str, limit: int, budget: int, now: datetime) -> Answered:
    found = sources(indexes, question, limit, budget, now)
    room = budget_characters(budget) // max(len(found.sources), 1)
    texts = {hit: text for hit in found.sources if (text := _whole(indexes, hit, room))}
    text, citations, dropped = "", list[str](), 0
    if texts:
        asked = quoted("question", redact_ends(question, 20_000))
        blocks = [
            "# Sources",
            *(quoted(_short(hit), text) for hit, text in texts.items()),
            "# The question",
            asked,
        ]
        persona = prompts.persona(files.template("prompts/ask.md"))
        reply = Model(indexes.store.user.model_command, "model_command").ask(
            "ask", persona, "\n\n".join(blocks)
        )
        text, citations, dropped = _checked(
            reply, {name: hit.id for hit in texts for name in (hit.id, _short(hit))}
        )
    warnings = [
        f"left out {count(dropped, 'sentence')} of the answer for citing what was not a source"
    ] * bool(dropped)
    if text and not citations and not text.upper().startswith("UNKNOWN"):
        warnings.append("the model's answer cited no source, so it is not shown")
    known = bool(citations)
    return Answered(
        text if known else NOT_KNOWN,
        known,
        tuple(citations),
        found.sources,
        found.omitted,
        (*found.warnings, *warnings),
    )
