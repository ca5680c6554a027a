"""A brain file does not parse, a pack is invalid, a record was edited, or a note needs upkeep."""

import re
from collections.abc import Iterator

from hippo import config, files, times
from hippo.errors import HippoError, Malformed
from hippo.git import runner
from hippo.git.versions import Version
from hippo.guard.change import GuardedChange
from hippo.guard.finding import Finding, Severity, join_message
from hippo.notes.format.folder import is_note
from hippo.notes.pending import kind_of
from hippo.redact import find_credentials, redact_credentials

NAME, LEVEL = "lint", Severity.ERROR
_UNEDITED = (config.LEDGER_DIR, config.RECEIPTS_DIR)


def examine(change: GuardedChange) -> Iterator[Finding]:
    """Report edited records, misplaced merge edits, invalid packs, broken files and neglected notes."""
    yield from _edited_records(change)
    yield from _coming_stray_edits(change)
    if change.whole_brain or any(map(change.in_brain, change.paths)):
        packs = list(_packs(change))
        yield from packs
        named = {finding.path for finding in packs}
        yield from (finding for finding in _files(change) if finding.path not in named)
        yield from _notes(change)


def _in_pack(path: str) -> bool:
    return files.is_under(path, config.PACKS_DIR)


def _packs(change: GuardedChange) -> Iterator[Finding]:
    if any(map(_in_pack, change.paths)) or (change.whole_brain and any(map(_in_pack, change.brain_files))):
        from hippo.guard.rules import invalid_packs

        yield from invalid_packs.check_packs(change, NAME, LEVEL)


def _line_of(pattern: str, content: bytes) -> int:
    """Return the number of the first line that matches, or 1 if none does."""
    found = re.search(pattern.encode(), content, re.MULTILINE)
    return content.count(b"\n", 0, found.start()) + 1 if found else 1


def _flaws(path: str, content: bytes, notes_dir: str) -> list[str]:
    """Parse a brain file and return its minor faults. Raises Malformed if it cannot be read at all."""
    from hippo import header, yamltext
    from hippo.dream.format.receipt import parse_receipt
    from hippo.dream.format.report import parse_report
    from hippo.ledger.format.events import parse_event
    from hippo.ledger.format.work import validate_event
    from hippo.notes.format.parse import parse_note
    from hippo.sessions.format.record import parse_record

    if not path.lower().endswith((".md", ".markdown", ".yaml", ".yml", ".toml", ".gitignore")):
        return []
    # A pack's files have limits and formats of their own, which its validation knows.
    text = files.normalise_newlines(
        runner.decode_output(content) if _in_pack(path) else files.decode(content)
    )
    kind = kind_of(path, notes_dir)
    if kind == "note":
        return list(parse_note(text, path, path).flaws)
    if re.search(r"(?ms)^<{7} .*^>{7} ", text):
        raise Malformed("it holds the markers of an unresolved merge conflict")
    if _in_pack(path):
        return []
    if path == config.TEAM_FILE:
        try:
            warnings = config.team_settings(config.parse_table(lambda: text, path)).warnings
            return [warning.removeprefix(f"{path}: ") for warning in warnings]
        except HippoError as error:
            raise Malformed(error.message) from None
    if kind == "event":
        validate_event(parse_event(text))
    elif kind == "session":
        parse_record(text)
    elif kind == "receipt":
        parse_receipt(text)
    elif kind == "report":
        parse_report(text)
    elif path.endswith((".yaml", ".yml")):
        yamltext.load(text)
    elif path.endswith(".md"):
        header.load(header.split(text))
    return []


def _files(change: GuardedChange) -> Iterator[Finding]:
    """Report the brain files that do not parse, have bad values or hold an edit meant for another note."""
    from hippo.notes.format.merge_faults import StrayEditError, require_sound

    directory, team = change.settings.notes_dir, change.view.team
    flawed, strays = team.paths_with_problems(), team.stray_edits()
    if change.whole_brain:
        for path, problem in team.broken().items():
            if path not in change.brain_files:
                text = join_message(f"{problem}.", "Replace it with a markdown file.")
                yield Finding(NAME, LEVEL, path, 1, text)
    for path, content in change.brain_files.items():
        note = is_note(path, directory)
        try:
            # The index has parsed the work tree's notes already.
            sound = note and change.whole_brain and path not in flawed
            flaws = [] if sound else _flaws(path, content, directory)
            if note and not sound:
                require_sound(team.folder.repo or change.repo, path, files.decode(content), strays)
        except StrayEditError as error:
            text = join_message(
                f"git took this note for a rename of {error.edit.meant_for}, and merged in an edit meant for that note.",
                f"Undo the edit, or keep it with `hippo verify {path}`; until then hippo leaves the note out.",
            )
            yield Finding(
                NAME, LEVEL, path, error.edit.line_in(files.decode(content)), text, error.edit.commit
            )
            continue
        except Malformed as error:
            conflict, stated = _line_of("^<{7} ", content), re.search(r"\bline (\d+)", str(error))
            cause = (
                "it holds the markers of an unresolved merge conflict" if conflict > 1 and stated else error
            )
            text = join_message(
                f"This file cannot be read: {redact_credentials(str(cause)).text}.",
                "Fix it in an editor; until then hippo leaves it out.",
            )
            yield Finding(NAME, LEVEL, path, int(stated[1]) if stated and conflict == 1 else conflict, text)
            continue
        for flaw in flaws:
            keys = re.findall(r"(?<=^unknown key )\S+|[a-z_]{4,}", flaw)[:2]
            line = _line_of(rf"^\[?(?:{'|'.join(map(re.escape, keys))})\b", content)
            yield Finding(
                NAME,
                Severity.WARNING,
                path,
                line,
                join_message(f"{flaw}.", "Correct the value, or remove the key."),
            )


def _coming_stray_edits(change: GuardedChange) -> Iterator[Finding]:
    """Report the edits that merging a range would put into the wrong note.

    A forge's squash or rebase would leave no trace of them.
    """
    if (
        change.target is None
        or change.target == change.scope.base
        or not any(map(change.in_brain, change.paths))
    ):
        return
    from hippo.git.joins import Join
    from hippo.notes.format.merge_faults import find_stray_edits

    directory = change.settings.notes_dir
    for edit in find_stray_edits(change.repo, Join(change.target, change.scope.version), directory):
        old = f"{directory}/{edit.meant_for}"
        text = join_message(
            f"Merging this would take {edit.path} for a rename of {old}, and put an edit into the wrong note.",
            "Merge or rebase in your own clone first, and then do what `hippo check` says there.",
        )
        yield Finding(NAME, LEVEL, edit.path if change.after.has(edit.path) else old, 1, text)


def _notes(change: GuardedChange) -> Iterator[Finding]:
    """Report dangling links, overdue reviews, missing required notes and duplicate ids."""
    team, written = change.view.team, change.brain_files

    def warning(path: str, near: str, what: str, advice: str) -> Finding:
        line = _line_of(near, written.get(path, b""))
        note = next((note.id for note in team.with_key("name", [path])), None)
        return Finding(NAME, Severity.WARNING, path, line, join_message(what, advice), note=note)

    removes_notes = any(
        diff.old_path not in (None, diff.new_path) for diff in change.diffs if change.in_brain(diff.path)
    )
    for path, link in team.dangling_links():
        if path in written or removes_notes:
            yield warning(
                path,
                re.escape(link.strip("[]")),
                f"The link {link} leads nowhere.",
                "Correct it, or take it out.",
            )
    for note in team.overdue(times.iso(change.now)):
        if note.path in written:
            what = f"This note is overdue: it was to be reviewed after {str(note.review_after)[:10]}."
            yield warning(note.path, "^review.after", what, "Review it, then move or remove review_after.")
    required = dict.fromkeys(filter(None, [change.settings.entry_note, *change.settings.required_notes]))
    if required and (config.TEAM_FILE in written or removes_notes):
        from hippo.search.lookup import configured_note

        for name in required:
            faults: list[str] = []
            configured_note(change.view, name, faults)
            for fault in faults:
                advice = "Bring it back, or take it out of the settings."
                yield warning(config.TEAM_FILE, re.escape(name), f"{fault}.", advice)
    for shared in team.shared_ids():
        paths = [note.path for note in team.with_key("id", [shared])]
        for path in filter(written.__contains__, paths):
            others = ", ".join(other for other in paths if other != path)
            yield warning(
                path,
                "^id",
                f"Duplicate id: {shared} is also the id of {others}.",
                "Give one of them another.",
            )


def _edited_records(change: GuardedChange) -> Iterator[Finding]:
    """Report the events and receipts that were edited or removed.

    It is allowed to repair a record that does not parse or that holds a credential, and to restore one.
    """
    first = {}
    changed = {path for path in change.paths if any(files.is_under(path, folder) for folder in _UNEDITED)}
    if changed or (change.whole_brain and change.brain_files):
        first = {path: c for folder in _UNEDITED for path, c in change.commits.first_edits(folder).items()}
    change.before.prefetch(changed)
    for path in sorted(changed | (first.keys() if change.whole_brain else set())):
        source = Version(change.repo, first[path].parents[0]) if path in first else change.before
        old, new = source.read(path), change.after.read(path)
        if (
            old is None
            or source.lines(path) == change.after.lines(path)
            or find_credentials(runner.decode_output(old))
        ):
            continue
        try:
            _flaws(path, old, change.settings.notes_dir)
        except Malformed:
            continue
        advice = f"Restore it from commit {str(source.name)[:12]}, and record a correction as a new one."
        if new is not None:
            yield Finding(
                NAME,
                LEVEL,
                path,
                1,
                join_message("An event or receipt is never edited, and this one was.", advice),
            )
        elif path in changed:
            yield Finding(
                NAME, Severity.WARNING, path, 1, join_message("This removes an event or receipt.", advice)
            )
