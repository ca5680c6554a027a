"""Checks the brain's files and its packs."""

from collections.abc import Iterator

from hippo import files, header, yamltext
from hippo.config import DREAM_BRANCH
from hippo.errors import Malformed
from hippo.guard import scope
from hippo.guard.change import GuardedChange
from hippo.guard.finding import Severity
from hippo.guard.rules import lint, secret
from hippo.notes.format.note import SUFFIXES
from hippo.packs.format.installed import folder_of
from hippo.packs.format.origin import SKIPPED
from hippo.packs.format.passes import CORE
from hippo.packs.summary import list_packs
from hippo.reports.doctor.context import DoctorContext
from hippo.reports.doctor.settings import START
from hippo.reports.doctor.verdict import Verdict, join_verdicts, list_first_few, ok, problem, unset, warn
from hippo.safe_text import pluralise


def _invalid_yaml(path: str, content: bytes | None) -> str | None:
    """Return the error in a YAML file or in a markdown file's frontmatter, or None if there is none."""
    try:
        text = files.normalise_newlines(files.decode(content or b""))
    except Malformed:
        return None
    try:
        if path.lower().endswith((".yaml", ".yml")):
            yamltext.load(text)
        elif path.lower().endswith(SUFFIXES):
            header.load(header.split(text))
    except Malformed as error:
        return str(error)
    return None


def _waiting_faults(ctx: DoctorContext) -> Iterator[str]:
    """Yield the YAML errors in the files that wait on the dream branch."""
    for path, version in sorted(ctx.dreams.waiting.items()):
        if fault := _invalid_yaml(path, version.read(path)):
            yield f"{path} on {DREAM_BRANCH}: {fault}"


def _credentials(change: GuardedChange) -> list[str]:
    """Return the file and line of each credential in the brain, committed or not."""
    if change.settings.check_levels.get(secret.NAME) == "off":
        return []
    return [
        f"{each.path}:{each.line}" for each in secret.examine(change) if not change.is_excluded(each.path)
    ]


def check_lint(ctx: DoctorContext) -> Verdict:
    """Check the brain's files for invalid YAML, lint findings and credentials.

    Invalid YAML counts even with the lint rule off, because hippo leaves that file out.
    """
    store = ctx.store
    change = GuardedChange(
        ctx.view, scope.uncommitted_scope(store.repo, staged=False, message_file=None), ctx.now
    )
    findings = [finding for finding in lint.examine(change) if not change.is_excluded(finding.path)]
    findings.sort(key=lambda finding: (finding.severity.rank, finding.path, finding.line))
    with_errors = (finding.path for finding in findings if finding.severity is Severity.ERROR)
    invalid = {path: fault for path in with_errors if (fault := _invalid_yaml(path, change.after.read(path)))}
    others = [finding for finding in findings if finding.path not in invalid]
    faults = []
    if listed := [*(f"{path}: {fault}" for path, fault in invalid.items()), *_waiting_faults(ctx)]:
        faults.append(
            problem(
                list_first_few(listed, "; "), "fix each in an editor, since hippo leaves it out until then"
            )
        )
    if others and store.settings.check_levels.get(lint.NAME) != "off":
        first = others[0]
        summary = f"{pluralise(len(others), 'finding')}, first {first.path}:{first.line}: {first.message.removesuffix('.')}"
        faults.append(warn(summary, "`hippo check --only lint` lists each with its fix"))
    if leaks := _credentials(change):
        fix = "take each out, and revoke it if it was ever pushed; `hippo check --only secret` lists them"
        faults.append(problem(f"a brain file holds a credential: {list_first_few(leaks)}", fix))
    passed = ok(f"{pluralise(len(change.brain_files), 'file')} checked")
    return join_verdicts(faults, passed if store.is_set_up else unset(START))


def check_packs(ctx: DoctorContext) -> Verdict:
    """Check that each installed pack is valid and was reviewed."""
    rows, faults = list_packs(ctx.store, version="").packs, []
    for row in rows:
        if row.problem:
            last = (
                f"delete it from {folder_of(CORE)}/"
                if row.name == CORE
                else f"run `hippo packs remove {row.name}`"
            )
            fix = f"fix that file, restore it with git, or {last}"
            faults.append(problem(f"the pack {row.name} is invalid: {row.problem}", fix))
        elif row.verdict == SKIPPED:
            fix = f"`hippo packs update {row.name}` has your model review it"
            faults.append(warn(f"the pack {row.name} was never reviewed", fix))
    added = [row.name for row in rows if row.name != CORE]
    return join_verdicts(
        faults, ok(list_first_few(added)) if added else unset("`hippo packs search` lists packs to add")
    )
