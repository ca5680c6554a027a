"""What code requires of a model's proposal before any reviewer sees it."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from hippo import files, header, model, times
from hippo.dream import words
from hippo.dream.desk import Desk
from hippo.dream.evidence import Evidence, Passage
from hippo.dream.writing import Change, change_key
from hippo.errors import Malformed
from hippo.notes import patching
from hippo.notes.folder import is_note
from hippo.notes.note import Note, Status, new_id, spellings, text_key
from hippo.packs.passes import Pass
from hippo.plain import shorten
from hippo.redact import find_credentials
from hippo.trail.receipt import Kind

MAX_NEW_BYTES = 8192
MAX_EVIDENCE = 8
_KINDS = (Kind.REPLACE, Kind.APPEND, Kind.CREATE, Kind.RETIRE)
_NEW_KEYS = ("type", "tags", "scope", "files")
_INSTRUCTIONS = ("claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md", "skill.md")
_MAX_REASON = 1000
_MAX_PATH = 200
# Joiners are part of ordinary spelling in several scripts, and of emoji.
_SPELLING = "\n\t\u200c\u200d"
_UNPORTABLE = re.compile(r'(?i)[<>:"|?*\n\t]|[. ](?:/|$)|(?:^|/)(?:con|prn|aux|nul|com\d|lpt\d)[./]')


class Refused(Exception):
    """The message says which rule the proposal breaks."""


class Repeated(Refused):
    """It was made or refused before."""


class Proposed(NamedTuple):
    note: str
    kind: Kind
    old: str
    new: str
    evidence: tuple[str, ...]
    reason: str


class Shown(NamedTuple):
    """What a prompt held."""

    notes: Mapping[str, str]
    passages: Sequence[Passage]


class Checked(NamedTuple):
    change: Change
    evidence: tuple[Passage, ...]


def _is_hidden(text: str) -> bool:
    return any(
        unicodedata.category(c) in ("Cc", "Cf", "Cs", "Co", "Zl", "Zp") and c not in _SPELLING for c in text
    )


def proposed(item: Any) -> Proposed:
    if not isinstance(item, dict):
        raise Refused("it is not an object")
    texts = {
        key: "" if item.get(key) is None else item[key] for key in ("note", "kind", "old", "new", "reason")
    }
    if wrong := [key for key, value in texts.items() if not isinstance(value, str)]:
        raise Refused(f"its {wrong[0]} is not text")
    if texts["kind"] not in _KINDS:
        raise Refused(f"its kind is not one of {', '.join(_KINDS)}")
    cited = item.get("evidence")
    if not isinstance(cited, list) or not cited or not all(isinstance(each, str) for each in cited):
        raise Refused("it cites no evidence, as a list of ids")
    if len(set(cited)) > MAX_EVIDENCE:
        raise Refused(f"it cites more than {MAX_EVIDENCE} pieces of evidence")
    if texts["kind"] == Kind.REPLACE and item.get("new") is None:
        raise Refused("it has no new text; to delete, that is an empty one")
    old, new = (model.unquoted(files.lf(texts[key])) for key in ("old", "new"))
    if len(new.encode("utf-8", "replace")) > MAX_NEW_BYTES:
        raise Refused(f"its new text is over {MAX_NEW_BYTES:,} bytes")
    if _is_hidden(new) or _is_hidden("".join([texts["note"], *cited])):
        raise Refused("it holds control or invisible characters")
    if model.has_marker(new) or re.search(r"(?m)^[<>]{7} ", new):
        raise Refused("its new text holds a quotation marker or a conflict marker")
    if found := find_credentials("\n".join([new, texts["note"], texts["reason"][: 10 * _MAX_REASON]])):
        raise Refused(f"it holds a credential ({found[0][1]})")
    reason = shorten(texts["reason"].encode("utf-8", "replace").decode().strip(), _MAX_REASON)
    return Proposed(
        texts["note"], Kind(texts["kind"]), old, new, tuple(dict.fromkeys(c.strip() for c in cited)), reason
    )


def _path(typed: str, desk: Desk) -> str:
    try:
        path = files.relative_path(typed)
    except Malformed:
        raise Refused("its path leaves the repository") from None
    if not files.is_under(path, desk.notes_dir):
        raise Refused(f"its path is not inside {desk.notes_dir}/")
    if not is_note(path, desk.notes_dir) or not path.lower().endswith(".md"):
        raise Refused("its path is not that of a visible .md file")
    entry = desk.builder.entry(desk.tip, path)
    linked = os.path.realpath(desk.repo.root / path) != str(desk.repo.root / path)
    if linked or desk.builder.obstacle(desk.tip, path) or (entry and not entry.is_file):
        raise Refused(
            "its path leads through a symbolic link, or through something else that is not a folder"
        )
    return path


def _require_new(path: str, desk: Desk) -> None:
    if len(path.encode()) > _MAX_PATH or _UNPORTABLE.search(desk.name_of(path)):
        raise Refused("its path is not valid on every system")
    parts = path.split("/")
    if parts[-1].lower() in _INSTRUCTIONS:
        raise Refused("agents take a file of that name for their instructions")
    for depth, part in enumerate(parts):
        names = desk.builder.names_in(desk.tip, "/".join(parts[:depth]))
        if part not in names and any(_same_name(name, part) for name in names):
            raise Refused("its path differs from another only by case")
    if desk.builder.entry(desk.tip, path) or os.path.lexists(desk.repo.root / path):
        raise Refused("there is a note with its path already")


def _same_name(one: str, other: str) -> bool:
    return unicodedata.normalize("NFC", one).casefold() == unicodedata.normalize("NFC", other).casefold()


def _created(new: str) -> str:
    parts = header.split(new)
    keys = header.load(parts)
    if extra := keys.keys() - set(_NEW_KEYS):
        raise Refused(f"a new note may set only {', '.join(_NEW_KEYS)}, and this sets {len(extra)} more")
    if not parts.body.strip():
        raise Refused("its new text is empty")
    return header.compose({"id": new_id(), **keys, "created": times.iso(times.now())}, parts.body)


def _replaced(before: str, old: str, new: str) -> str:
    if not old.strip():
        raise Refused("it names no old text")
    if (times_found := len(re.findall(f"(?={re.escape(old)})", files.lf(before)))) != 1:
        raise Refused(f"its old text occurs {times_found} times in the note, and not once")
    if 2 * len(old) > len(files.lf(before)):
        raise Refused("its old text is more than half the note")
    pattern = r"(?:\r\n|\n|\r)".join(map(re.escape, old.split("\n")))
    return re.sub(pattern, lambda _: new.replace("\n", patching.newline_of(before)), before, count=1)


def _appended(before: str, new: str) -> str:
    if not (added := new.strip("\n").rstrip()):
        raise Refused("its new text is empty")
    if " ".join(added.split()) in " ".join(before.split()):
        raise Repeated("the note says that already")
    newline, text = patching.newline_of(before), files.lf(before)
    listed = all(re.match(r"[-*] ", line) for line in (added, text.rstrip().rpartition("\n")[2]))
    ends = len(text) - len(text.rstrip("\n"))
    gap = "\n" * max((1 if listed else 2) - ends, 0)
    return before + f"{gap}{added}{chr(10) * bool(ends)}".replace("\n", newline)


def _edited(given: Proposed, note: Note, before: str, cited: Sequence[Passage], desk: Desk) -> str:
    if given.kind is Kind.RETIRE:
        if desk.is_required(note):
            raise Refused("hippo.toml requires that note")
        kept = [each.id for each in cited if each.source == "notes"]
        return header.with_keys(
            before, {"status": Status.RETIRED.value} | ({"superseded_by": kept[0]} if kept else {})
        )
    after = (
        _appended(before, given.new) if given.kind is Kind.APPEND else _replaced(before, given.old, given.new)
    )
    if header.split(after)[:3] != header.split(before)[:3]:
        raise Refused("it changes the note's frontmatter")
    if after == before or not header.split(after).body.strip():
        raise Refused("it changes nothing" if after == before else "it leaves the note empty")
    said = (given.new, given.reason)
    if given.kind is Kind.REPLACE and not any(
        words.quotes(text, each.text) for text in said for each in cited
    ):
        raise Refused(f"it does not quote {words.QUOTED_WORDS} words in a row from its evidence")
    return after


def _require_news(change: Change, desk: Desk) -> None:
    """Other words for a change that a person undid are the same change, unless there is new evidence."""
    if refusal := desk.trail.refusal(change.key):
        raise Repeated(
            f"it was {'reverted' if refusal.kind == Kind.REVERT else 'rejected'} before, in {refusal.id}"
        )
    cited = {each.id for each in change.evidence}
    if made := desk.trail.made(change.key, cited):
        raise Repeated(f"it was made before on the same evidence, in {made.id}")
    removed, _ = patching.difference(change.before or "", change.after or "")
    for earlier in desk.trail.by_id.values():
        alike = earlier.kind == change.kind and (earlier.note == change.path or change.kind is Kind.CREATE)
        if alike and cited <= set(earlier.evidence) and (revert := desk.trail.reverted_by(earlier)):
            proposal = desk.records.proposal(earlier)
            undone, added = patching.changed_sentences(proposal.diff if proposal else "")
            if set(undone) & set(removed) or (not removed and _says_much_the_same(" ".join(added), change)):
                raise Repeated(
                    f"a change to the same effect, on the same evidence, was reverted in {revert.id}"
                )


def _says_much_the_same(earlier: str, change: Change) -> bool:
    added = words.telling(" ".join(patching.difference(change.before or "", change.after or "")[1]))
    return 2 * len(added & words.telling(earlier)) > len(added)


def _cited(
    given: Proposed, note: Note | None, shown: Shown, pass_: Pass, evidence: Evidence
) -> list[Passage]:
    found = {}
    for name in given.evidence:
        if (passage := evidence.find(name, shown.passages, pass_.reads, note)) is None:
            raise Refused(f"its evidence {shorten(name, 80)} does not exist in this repository")
        found[passage.id] = passage
    found.pop(note.id if note else "", None)
    if not found:
        raise Refused("its only evidence is the note itself")
    return list(found.values())


def check(given: Proposed, shown: Shown, pass_: Pass, desk: Desk, evidence: Evidence) -> Checked:
    path = _path(given.note, desk)
    if given.kind is not Kind.CREATE and path not in shown.notes:
        raise Refused("its note was not in the prompt")
    before = None if given.kind is Kind.CREATE else shown.notes[path]
    try:
        note = None if before is None else desk.parse(path, before)
        cited = _cited(given, note, shown, pass_, evidence)
        after = _edited(given, note, before, cited, desk) if note and before else _created(given.new)
        result = desk.parse(path, files.decode(after.encode()))
    except Malformed as error:
        raise Refused(f"the note would not be readable: {error}") from None
    if result.has_credential or find_credentials(patching.diff(before or "", after)):
        raise Refused("the note would hold a credential")
    for said in (result, desk.parse(path, f"\n{given.new}") if given.kind is Kind.APPEND else result):
        if given.kind is not Kind.RETIRE and not spellings(said).isdisjoint(desk.indexes.buried):
            raise Refused("the team has rejected that text")
    if not pass_.covers(desk.name_of(path), result.type):
        raise Refused(f"the pass {pass_.name} does not cover that note")
    private = [each.text for each in (*shown.passages, *cited) if each.private]
    change = Change(
        given.kind,
        path,
        before,
        after,
        change_key(note.id, before or "", after) if note else change_key("", "", result.body),
        pass_.name,
        # A reason retells its evidence.
        "" if any(each.private for each in cited) else evidence.clean(given.reason),
        tuple(each.cited() for each in cited),
        mask=partial(words.without_quotes, sources=private),
    )
    _require_news(change, desk)
    if before is None:
        _require_new(path, desk)
        if desk.notes.with_key("identity", [text_key(result.body)]):
            raise Repeated("a note with that text is there already")
    return Checked(change, tuple(cited))
