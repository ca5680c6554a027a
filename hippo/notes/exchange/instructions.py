"""Reads agents' instruction files, and the memories that agents keep, into notes."""

import re
from pathlib import PurePath

from hippo import files, globs, header
from hippo.notes.exchange.entry import ImportEntry, ImportSource, SkippedEntry, imported_id
from hippo.notes.exchange.instruction_files import NAMES, PERSONAL, scope_of
from hippo.notes.exchange.rules import Rule, split_rules
from hippo.redact.private import remove_private
from hippo.safe_text import one_line

OWN_MARKERS = ("<!-- hippo:guide -->", "<!-- /hippo:guide -->")
"""The lines around the block that `hippo hooks install --agents-md` writes."""
OWN_BLOCK = re.compile(r"(?ms)(?:^|(?<=\ufeff)){}(?=[ \t\r]*$).*?^{}(?=[ \t\r]*$)".format(*OWN_MARKERS))
_THEIRS = re.compile(r"(?s)<!-- hippo:start -->.*?<!-- hippo:end -->")
_SKIPPED_BLOCKS = (
    (_THEIRS, "between hippo:start and hippo:end", "it tells agents how to use hippo-memory"),
    (OWN_BLOCK, "the hippo:guide block", "it only tells agents where the notes are"),
)
# Cursor, Windsurf and Continue; Claude Code and Cline; Copilot; Kiro.
_PATH_KEYS = ("globs", "paths", "applyto", "filematchpattern")
_QUOTES = " \t\"'“”‘’"
_INDEX_LINE = re.compile(r"[^\[\n]{0,80}\[[^\]]+\]\([^):]+\.md\).*")


def _header_values(typed: str) -> dict[str, list[str]]:
    """Return the lines of each value in a rule's header. It is not YAML: Cursor writes `globs: *.ts` unquoted."""
    values: dict[str, list[str]] = {}
    lines: list[str] = []
    indent = len(typed.lstrip("\n")) - len(typed.lstrip())
    for line in typed.replace("\u00a0", " ").split("\n"):
        if key := re.match(rf"\s{{0,{indent}}}[\"']?(\w+)[\"']?[ \t]*:(.*)", line):
            lines, line = values.setdefault(key[1].lower(), []), key[2]
        line = re.sub(r"^\s*#.*|^\s*- |^\s*[|>][-+]?\s*$|\s+# .*", "", line).strip()
        if line:
            lines.append(line)
    return values


def _typed_patterns(values: dict[str, list[str]]) -> list[str]:
    """Return the patterns in a rule's header, without quotes."""
    typed = ",".join(line for key in _PATH_KEYS for line in values.get(key, ()))
    listed = typed[1:-1] if typed.startswith("[") and typed.endswith("]") else typed
    return [
        item.strip(_QUOTES).replace("\\", "/").removeprefix("./").rstrip("/")
        for item in globs.split_at_commas(listed)
    ]


def _patterns(values: dict[str, list[str]], scope: str) -> list[str]:
    """Return the patterns that a rule applies to, from the root of the repository.

    A rule in a subfolder names files from there. A name with no folder, such as `Makefile`, is meant anywhere.
    """
    patterns = []
    for pattern in _typed_patterns(values):
        if pattern in ("", "null", "~") or pattern.startswith("!"):
            continue
        pattern = pattern.lstrip("/") if "/" in pattern or pattern == "**" else f"**/{pattern}"
        patterns.append(pattern if not scope or files.is_under(pattern, scope) else f"{scope}/{pattern}")
    return list(dict.fromkeys(patterns))


def _titled(body: str, title: str) -> str:
    body = body.strip("\n").rstrip()
    return f"# {title}\n\n{body}" if title and body and not body.startswith("# ") else body


def _text_value(values: dict[str, list[str]], key: str) -> str:
    return one_line(" ".join(values.get(key, ())).strip(_QUOTES))


def _under(heading: str, rule: str) -> str:
    """Put the heading before a rule, since one such as "Do not" or "Staging" is half of its meaning."""
    gap = "\n\n" if re.match(r"```|~~~|[|>]|\d+[.)] ", rule) else " "
    return f"{heading}:{gap}{rule}" if heading else rule


def _add_rules(text: str, name: str, scope: str, reading: ImportSource, *, personal: bool) -> None:
    """Add a note for each rule of a file that is long and about many things."""
    # Editors put a no-break space where a space was typed, and markdown does not take it for one.
    body = re.sub(r"(?m)^([ \t]*(?:[-*+]|#+|\d+[.)]))\u00a0", r"\1 ", header.split(text).body)
    offset = text.count("\n") - body.count("\n")
    if not PurePath(name).suffix and not re.search(r"\n\s*\n|(?m:^\s*[-*#<])", body.strip()):
        rules = [Rule(n, "", "", line.strip()) for n, line in enumerate(body.split("\n"), 1) if line.strip()]
    else:
        rules = list(split_rules(body))
    keys = {"scope": scope or None, "imported_from": name}
    for rule in rules:
        place = f"{name}:{rule.line + offset}"
        if re.fullmatch(r"(?:@\S+\s*)+", rule.text):
            reading.skipped.append(SkippedEntry(place, "it only includes another file"))
        elif not (name.endswith("MEMORY.md") and _INDEX_LINE.fullmatch(rule.text)):
            known_as = _under(rule.heading, rule.text)
            full_rule = _under(", ".join(filter(None, [rule.heading, rule.label])), rule.text)
            note = header.compose({"id": imported_id(f"{scope}\0{known_as}"), **keys}, full_rule)
            reading.entries.append(
                ImportEntry(place, note, personal=personal, bare=rule.text, earlier_id=imported_id(known_as))
            )


def _add_whole_rule(
    body: str, values: dict[str, list[str]], patterns: list[str], name: str, reading: ImportSource
) -> None:
    """Add a file that is one rule. If another file has the same words, that rule gains its patterns."""
    description, path = _text_value(values, "description"), PurePath(name)
    body = _titled(body, description)
    rule_id = imported_id(body)
    for at, entry in enumerate(reading.entries):
        if patterns and entry.text.startswith(f"---\nid: {rule_id}\n"):
            earlier = header.load(header.split(entry.text)).get("files", [])
            merged = {"files": list(dict.fromkeys([*earlier, *patterns]))}
            reading.entries[at] = entry._replace(text=header.with_keys(entry.text, merged))
            reading.skipped.append(
                SkippedEntry(name, f"it repeats {entry.source}, whose note takes its paths")
            )
            return
    # A heading such as "Persona" says nothing of the rule.
    if description and re.match(r"# \w+\n", body) and not body.startswith(f"# {description}\n"):
        body = f"# {description}\n\n#{body}"
    keys = {
        "id": rule_id,
        "tags": [path.name.removesuffix(path.suffix).removesuffix(".instructions")],
        "pinned": _text_value(values, "alwaysapply").lower() == "true",
        "files": patterns,
        "imported_from": name,
    }
    reading.entries.append(ImportEntry(name, header.compose(keys, body)))


def from_instructions(text: str, name: str, reading: ImportSource) -> None:
    """Add an instruction file's rules to `reading`. `name` is its path, whose folders give the rules their scope.

    A file that is written for certain paths, or is Cursor's, is one rule and stays whole.
    """
    text, path = files.normalise_newlines(text), PurePath(name)
    for pattern, place, reason in _SKIPPED_BLOCKS:
        if pattern.search(text):
            reading.skipped.append(SkippedEntry(f"{name}, {place}", reason))
            text = pattern.sub(lambda block: "\n" * block[0].count("\n"), text)
    parts = header.split(text)
    values = _header_values(parts.header)
    # A rule outside an agent's folder, as in a collection of rules, is not about the folder that it is in.
    is_placed = path.name.lower() in NAMES or any(part.startswith(".") for part in path.parts[:-1])
    scope = scope_of(path.parent.as_posix()) if is_placed else ""
    patterns = _patterns(values, scope)
    reading.skipped += [
        SkippedEntry(f"{name}, {pattern}", "a note cannot exclude files, so say that in its text")
        for pattern in _typed_patterns(values)
        if pattern.startswith("!")
    ]
    if not (patterns or path.suffix.lower() == ".mdc"):
        _add_rules(text, name, scope, reading, personal=name.lower().endswith(PERSONAL))
        return
    _add_whole_rule(parts.body, values, patterns, name, reading)


def from_agent_memory(text: str, name: str, project: str, reading: ImportSource) -> None:
    """Add a file of an agent's own memories to `reading`, as personal notes about `project`.

    A file with frontmatter is one memory. Any other is a list of them, or an index of the other files.
    """
    text = remove_private(files.normalise_newlines(text), mark="")
    parts, first = header.split(text), len(reading.entries)
    if parts.closing:
        values = _header_values(parts.header)
        body = _titled(parts.body, _text_value(values, "description") or _text_value(values, "name"))
        note = header.compose({"id": imported_id(f"{project}\0{body}"), "imported_from": name}, body)
        reading.entries.append(ImportEntry(name, note, personal=True))
    else:
        _add_rules(text, name, "", reading, personal=True)
    reading.entries[first:] = [
        entry._replace(text=header.with_keys(entry.text, {"project": project}))
        for entry in reading.entries[first:]
    ]
