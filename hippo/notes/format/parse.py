"""Parses a file's text into a Note. A key with a bad value is ignored, and the rest is still read."""

import posixpath
import re
from collections.abc import Callable
from typing import Any

from hippo import files, globs, header, times
from hippo.errors import Malformed
from hippo.notes.format import statuses, twins
from hippo.notes.format.anchors import Anchor, parse_anchor
from hippo.notes.format.folder import explain_bad_name
from hippo.notes.format.markdown import parse_outline
from hippo.notes.format.note import PACK_NOTE, SUFFIXES, Note, text_key
from hippo.notes.format.recorded_conflicts import parse_recorded_conflict
from hippo.redact import redact_credentials
from hippo.safe_text import describe_hidden_character, find_hidden_character, one_line

_FLAGS = dict.fromkeys(("true", "yes", "on", "y", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "n", "0"), False
)
_LOST_TO_COMMENT = r"(?im)^(tags|scope):[ \t]+(?:[^\n\"'#]*[ \t])?#(?!hippo:allow)\w"


def _line(value: Any) -> str:
    if not isinstance(value, str):
        raise Malformed("it must be one value, not a list or a mapping")
    return one_line(value, 500)


def _word(value: Any) -> str:
    return _line(value).strip("“”‘’").lower()


def _names(value: Any) -> str:
    """Return one name or several as a line. A site's pages often give their authors as a list, or with details."""
    listed = value if isinstance(value, list) else [value]
    return _line(
        ", ".join(_line(each.get("name", "") if isinstance(each, dict) else each) for each in listed)
    )


def _flag(value: Any) -> bool:
    if _word(value) not in _FLAGS:
        raise Malformed(f"{value!r} is not true or false")
    return _FLAGS[_word(value)]


def _time(value: Any) -> str:
    return times.iso(times.parse_time(_word(value)))


def _sha(value: Any) -> str:
    sha = _word(value).removeprefix("commit:")
    if not re.fullmatch(r"[0-9a-f]{4,64}", sha):
        raise Malformed(f"{value!r} is not a commit id")
    return sha


def _reference(value: Any) -> str:
    # YAML reads an unquoted [[wiki link]] as a list in a list.
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return _line(value).strip("[]")


def _tag(value: Any) -> str:
    return _line(value).strip("“”‘’").removeprefix("#")


_SCALARS: dict[str, Callable[[Any], object]] = {
    "id": _line,
    "title": _line,
    "type": _word,
    "status": _names,
    "superseded_by": _reference,
    "scope": _line,
    "pinned": _flag,
    "created": _time,
    "author": _names,
    "review_after": _time,
    "project": _line,
    "imported_from": _line,
    "kind": _word,
    "committed": _time,
    "mined_at": _sha,
    "reverted_by": _sha,
}
_LISTS: dict[str, Callable[[Any], object]] = {
    "aliases": _line,
    "tags": _tag,
    "commits": _sha,
    "files": parse_anchor,
    "fingerprints": _line,
    "doubtful": _line,
    "contradicts": parse_recorded_conflict,
}

KEYS = frozenset([*_SCALARS, *_LISTS])
"""The keys of a note's frontmatter that hippo reads."""


def as_list(value: Any) -> list[Any]:
    """Return a frontmatter value as a list with no blank items. A string is split at its commas."""
    if isinstance(value, str):
        value = globs.split_at_commas(value)
    listed = value if isinstance(value, list) else [value]
    return [item.strip() if isinstance(item, str) else item for item in listed if str(item).strip()]


def _read_keys(data: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Parse the known keys, and return their values and a message for each value that was ignored."""
    values: dict[str, Any] = {}
    flaws = []
    for key, value in data.items():
        if value in ("", "~", "null"):
            continue
        if key in _SCALARS:
            try:
                values[key] = _SCALARS[key](value)
            except Malformed as error:
                flaws.append(f"{key} is ignored: {error}")
        elif key in _LISTS:
            good = []
            for item in as_list(value):
                try:
                    good.append(_LISTS[key](item))
                except Malformed as error:
                    flaws.append(f"an entry of {key} is ignored: {error}")
            values[key] = tuple(dict.fromkeys(good))
    return values, flaws


def _read_status(in_header: str, in_text: str, name: str, flaws: list[str]) -> dict[str, Any]:
    """Return a note's status fields, from the value in its frontmatter and the line in its text.

    People often update only one of the two, so a text that ends the decision wins, except over `current`,
    which is what `hippo forget --undo` writes.
    """
    if not (in_header or in_text):
        return {}
    stated, written = statuses.parse_status(in_header), statuses.parse_status(in_text)
    if written and (
        not stated or (stated.status.active and not written.status.active and in_header != "current")
    ):
        stated = written
    if not stated:
        typed = in_header or in_text
        if meant := statuses.find_misspelt(typed):
            flaws.append(f"status is ignored: {typed!r} may be a slip for {meant}")
        return {"own_status": one_line(typed, 60) or None}
    successor = stated.successor
    if successor and successor.lower().endswith(SUFFIXES) and "//" not in successor:
        successor = posixpath.normpath(posixpath.join(posixpath.dirname(name), successor)).rpartition(".")[0]
    return {"status": stated.status, "superseded_by": successor}


def _require_visible(text: str, name: str, decoded: list[Any]) -> None:
    """Raise Malformed if a pack's note hides characters from a reader, or has an unsafe name.

    Such a note can arrive with a pull, where a person who reads the diff is the only review.
    """
    if problem := describe_hidden_character(text) or explain_bad_name(name):
        raise Malformed(problem)
    if find_hidden_character(name) is not None:
        raise Malformed("its name holds an invisible or direction-changing character")
    while decoded:
        if isinstance(value := decoded.pop(), tuple):
            decoded += value
        elif isinstance(value, str) and find_hidden_character(value) is not None:
            raise Malformed("it spells an invisible or direction-changing character with an escape")


def redact_keys(data: dict[str, Any], typed: str) -> dict[str, Any]:
    """Return the loaded frontmatter with its credentials redacted.

    `typed` is the frontmatter's text, in which a `hippo:allow` comment exempts a line.
    """
    waived = [line for line in typed.split("\n") if "hippo:allow" in line]

    def clean(value: Any) -> Any:
        if isinstance(value, list):
            return [clean(item) for item in value]
        if isinstance(value, dict):
            return {clean(key): clean(item) for key, item in value.items()}
        return value if any(value in line for line in waived) else redact_credentials(value).text

    return {key: clean(value) for key, value in data.items()}


def _load_header(parts: header.MarkdownParts) -> dict[str, Any]:
    """Load the frontmatter. A title such as `Undo PR #41` stays whole, where YAML would see a comment."""
    try:
        data = header.load(parts)
    except Malformed as error:
        raise Malformed(redact_credentials(str(error)).text) from None
    if "#" not in parts.header:
        return data
    typed = re.search(r"(?im)^title:[ \t]+((?:([^\n#]*?)[ \t]+)?#(?!hippo:allow)\w.*)", parts.header)
    if typed and data.get("title") == (typed[2] or ""):
        data["title"] = re.sub(r"[ \t]+#[ \t].*", "", typed[1])
    return data


def _links_from(source: str | None, links: tuple[str, ...]) -> tuple[str, ...]:
    """Return a note's links. Those of an imported rule lead from the file that it was in."""
    if not source:
        return links
    folder = posixpath.dirname(f"/{source}")
    return tuple(
        link if link.startswith("[[") else posixpath.normpath(posixpath.join(folder, link)) for link in links
    )


def _title_from_name(name: str) -> str:
    """Return a file's name if it is written as a title, such as `Refund policy.md` in a vault, or else ""."""
    stem = name.rpartition("/")[2].rpartition(".")[0]
    return stem if " " in stem or (stem.istitle() and stem.isalpha()) else ""


def parse_note(text: str, path: str, name: str) -> Note:
    """Parse a note, redacting credentials from every field.

    `name` is the path inside the notes folder. Raises Malformed for a note that cannot be trusted.
    """
    parts = header.split(files.normalise_newlines(text))
    typed = _load_header(parts)
    # Most notes hold no credential, and one look at the text is quicker than one at each value.
    in_header = bool(redact_credentials(parts.header).kinds)
    may_hide_one = any(map(f"\n{parts.header}".__contains__, ("\\", "\n ", "\n\t", "hippo:allow")))
    data = redact_keys(typed, parts.header) if in_header or may_hide_one else typed
    values, flaws = _read_keys(data)
    if "#" in parts.header and (lost := re.search(_LOST_TO_COMMENT, parts.header)):
        flaws.append(f"YAML reads a # in {lost[1]} as the start of a comment; put the value in quotes")
    redacted = redact_credentials(parts.body.strip("\n").rstrip())
    structure = parse_outline(redacted.text)
    # A lesson quotes a commit's message, whose `Status:` line is about something else.
    in_text = "" if values.get("fingerprints") else structure.status
    values = _read_status(values.pop("status", ""), in_text, name, flaws) | values
    packed = re.fullmatch(PACK_NOTE, path)
    default_id = (packed[2] if packed else name).rpartition(".")[0]
    if packed:
        _require_visible(
            files.normalise_newlines(text), f"notes/{packed[2]}", [structure.title, *values.values()]
        )
        # A pack's note cannot take a team note's id, be pinned, or cite line numbers in this repository.
        values["id"] = f"{packed[1]}/{values.get('id') or default_id}"
        values["files"] = tuple(dict.fromkeys(Anchor(each.path) for each in values.get("files", ())))
        values["pinned"] = False
    own_id, title = values.pop("id", None), values.pop("title", "")
    # Empty notes are placeholders, not twins of each other.
    key_text = parts.body if redacted.text else path
    content = twins.content_key(key_text, "" if title == structure.title else title, values.get("scope", ""))
    return Note(
        id=own_id or default_id,
        path=path,
        title=(not structure.headed and (title or _title_from_name(name))) or structure.title or default_id,
        body=redacted.text,
        text_key=text_key(key_text),
        content_key=content,
        twin_key=twins.twin_key(content, path, name, own_id),
        lead_end=structure.lead_end,
        links=_links_from(values.get("imported_from"), structure.links),
        section_starts=structure.section_starts,
        flaws=tuple(flaws),
        has_credential=bool(redacted.kinds) or in_header or data != typed,
        **values,
    )
