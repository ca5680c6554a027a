"""Implements `hippo directive`, and decides which directives a session is given."""

from dataclasses import dataclass, replace

from hippo import files, times
from hippo.errors import HippoError
from hippo.ledger import lines
from hippo.ledger.format import work
from hippo.ledger.format.directives import (
    LIVE,
    OLD_PHASE_DAYS,
    PROPOSED,
    WITHDRAWN,
    Directive,
    derive_id,
    directive_from_event,
    split_words,
)
from hippo.ledger.writer import LedgerWriter, NothingChanged, unknown_name_error
from hippo.sessions.format.journal import Journal, find_calling_sessions, read_journals
from hippo.sessions.format.turn_directives import TurnDirectives


@dataclass(frozen=True, kw_only=True)
class UnmergedDirective(Directive):
    """A directive as it will stand once a branch is merged. Until then, that holds for nobody here."""

    branch: str
    changed_by: str


@dataclass(frozen=True)
class Directives:
    """The live and the proposed directives."""

    directives: tuple[Directive, ...]
    proposed: tuple[Directive, ...]
    """Those that lanes have proposed. They hold for nobody until they are accepted."""
    warnings: tuple[str, ...]
    unmerged: tuple[UnmergedDirective, ...] = ()
    """Those that a branch has added, changed or withdrawn. That counts here once the branch is merged."""


@dataclass(frozen=True, kw_only=True)
class ChangedDirective(Directive):
    """A directive after a command has changed it."""

    updated: bool
    warnings: tuple[str, ...]


def _caller(ledger: LedgerWriter) -> str | None:
    """Return the id of the session that is calling, or None unless exactly one could be."""
    repo = ledger.own.store.repo
    found = find_calling_sessions(repo.common_dir, repo.root)
    return found[0].session if len(found) == 1 else None


def _for_turn(ledger: LedgerWriter, session: str | None) -> list[Directive]:
    store = ledger.own.store
    if not store.access.private:
        return []
    local = TurnDirectives(store.repo)
    if not any(local.for_session(session)):
        return []
    return [Directive(**held.directive) for held in local.for_session(session or _caller(ledger))]


def live_directives(ledger: LedgerWriter, session: str | None = None) -> list[Directive]:
    """Return the directives that hold for a session.

    A `turn` directive stands in for a lasting one of its id. The clerk's gives way to one typed in the same
    words.
    """
    lasting = [each for each in ledger.states.open(Directive) if each.state == LIVE]
    typed = [split_words(each.text) for each in lasting if each.source != work.CLERK]
    cutoff = times.iso(times.days_before(ledger.now, OLD_PHASE_DAYS))
    found = {
        each.id: replace(each, old=each.lifetime == "phase" and each.at < cutoff)
        for each in lasting
        if each.source != work.CLERK or split_words(each.text) not in typed
    }
    return list((found | {each.id: each for each in _for_turn(ledger, session)}).values())


def directives_for_audience(
    ledger: LedgerWriter, audience: str | None = None, session: str | None = None
) -> list[Directive]:
    """Return the live directives for an audience, which is by default the caller's own."""
    audiences = ("all", audience or ("executor" if ledger.lane else "main"))
    return [each for each in live_directives(ledger, session) if each.audience in audiences]


def list_directives(ledger: LedgerWriter) -> Directives:
    """List the live and the proposed directives, with a warning for each old phase directive."""
    found = live_directives(ledger)
    warnings = [
        f"the phase directive {each.id} is {(ledger.now - times.parse_time(each.at)).days} days old; if that phase is over, withdraw it"
        for each in found
        if each.old
    ]
    proposed = tuple(each for each in ledger.states.open(Directive) if each.state == PROPOSED)
    return Directives(tuple(found), proposed, (*warnings, *ledger.problems(work.DIRECTIVE)))


def list_directives_of_all_branches(ledger: LedgerWriter) -> Directives:
    """List the directives, and what unmerged branches change of them."""
    from hippo.ledger.unmerged import unmerged_states

    unmerged = [UnmergedDirective(**fields) for fields in unmerged_states(ledger, work.DIRECTIVE)]
    listed = list_directives(ledger)
    ids = {each.id for each in listed.directives}
    return replace(listed, unmerged=tuple(each for each in unmerged if each.open or each.id in ids))


def _id_for(ledger: LedgerWriter, text: str) -> str:
    """Derive an id from the text, adding a hash where it would replace a directive that only starts alike."""
    if not (name := derive_id(text)):
        if not text.strip():
            raise HippoError("the directive has no text", "give one")
        raise HippoError(
            "the text has no ASCII letters to make an id from", "give one with --id, such as no-force-push"
        )
    taken = [
        each
        for each in live_directives(ledger)
        if each.id == name and split_words(each.text) != split_words(text)
    ]
    return f"{name}-{files.stored_hash(' '.join(split_words(text)))[7:13]}" if taken else name


def _session(ledger: LedgerWriter, named: str | None) -> Journal | None:
    """Return the session that a turn directive is for.

    Returns None where no session is live. The next to start then takes the directive.
    """
    repo = ledger.own.store.repo
    if named:
        known = {each.session: each for each in read_journals(repo.common_dir, live=True)}
        if named not in known:
            raise unknown_name_error("live session", named, known, "leave out --session")
        return known[named]
    if len(found := find_calling_sessions(repo.common_dir, repo.root)) > 1:
        raise HippoError(
            f"{len(found)} sessions are live here",
            f"say whose turn it is for, with --session {' or '.join(each.session for each in found[:5])}",
        )
    return next(iter(found), None)


def add_directive(
    ledger: LedgerWriter,
    text: str,
    lifetime: str,
    audience: str | None,
    name: str | None,
    session: str | None,
) -> ChangedDirective:
    """Add or update a directive, or in a lane propose it.

    An update keeps its audience unless one is given.
    """
    with ledger.lock_for_writing():
        event = ledger.draft(
            work.DIRECTIVE,
            _id_for(ledger, text) if name is None else name,
            {"text": text, "lifetime": lifetime, "audience": audience},
        )
        earlier = next(
            (each for each in ledger.states.states_of(Directive, [event.subject]) if each.state != PROPOSED),
            None,
        )
        before = next((each for each in live_directives(ledger, session) if each.id == event.subject), None)
        kept = {"audience": event.text("audience") or (before.audience if before else "all")}
        event = event._replace(
            data={**event.data, **kept, **({"replaces": earlier.event} if earlier else {})}
        )
        for_turn, local = event.text("lifetime") == "turn", TurnDirectives(ledger.own.store.repo)
        if session and not for_turn:
            raise HippoError("only a turn directive belongs to a session", "leave out --session")
        if for_turn and ledger.lane:
            raise HippoError(
                "a lane can only propose a directive, and one for a turn would be over before it was seen",
                "propose one for the phase",
            )
        if ledger.source == work.CLERK and (
            for_turn
            or any(
                split_words(each.text) == split_words(text)
                for each in ledger.states.all_states(Directive)
                if each.open or each.source != work.CLERK
            )
        ):
            raise NothingChanged
        added = directive_from_event(event, PROPOSED if ledger.lane else LIVE)
        if for_turn:
            added = replace(added, event=None)
            local.add(vars(added), _session(ledger, session))
        else:
            ledger.write(event)
            if not ledger.lane and ledger.source != work.CLERK:
                local.drop(event.subject, _caller(ledger))
    return ChangedDirective(
        **vars(added),
        updated=bool(before) and not ledger.lane,
        warnings=(*ledger.warnings, *_crowding(ledger, added)),
    )


def _crowding(ledger: LedgerWriter, added: Directive) -> list[str]:
    """Return a warning if the live directives take over half of the context budget."""
    held = {each.id: each for each in (*live_directives(ledger), added)}.values()
    size = sum(len(lines.format_directive(each).encode()) + 3 for each in held)
    budget = ledger.store.settings.budget_bytes
    if size > budget:
        return [
            "the live directives exceed budget_bytes, so hooks cut some and `hippo context` fails; withdraw some"
        ]
    crowded = (
        "the live directives take over half of budget_bytes, and every context must hold them; withdraw some"
    )
    return [crowded] if 2 * size > budget else []


def _require_main(ledger: LedgerWriter) -> None:
    if ledger.lane:
        raise HippoError(
            "a lane can propose a directive, but not decide which hold",
            "say what you would change in your report",
        )


def _proposal(ledger: LedgerWriter, name: str) -> Directive:
    _require_main(ledger)
    proposed = {each.id: each for each in ledger.states.open(Directive) if each.state == PROPOSED}
    if not (found := proposed.get(name.strip())):
        raise unknown_name_error("proposed directive", name, proposed, "no lane has proposed one")
    return found


def accept_directive(ledger: LedgerWriter, name: str) -> ChangedDirective:
    """Make a lane's proposed directive live."""
    found = _proposal(ledger, name)
    return add_directive(ledger, found.text, found.lifetime, found.audience, found.id, None)


def reject_directive(ledger: LedgerWriter, name: str) -> ChangedDirective:
    """Reject a lane's proposed directive, leaving any live one of that id."""
    with ledger.lock_for_writing():
        found = _proposal(ledger, name)
        ledger.write(ledger.draft(work.WITHDRAWN, found.id, {"proposal": found.event}))
    return ChangedDirective(
        **vars(replace(found, state=WITHDRAWN)), updated=False, warnings=tuple(ledger.warnings)
    )


def withdraw_directive(ledger: LedgerWriter, name: str) -> ChangedDirective:
    """Withdraw a directive, and any proposal of that id."""
    _require_main(ledger)
    with ledger.lock_for_writing():
        lasting = [each for each in ledger.states.states_of(Directive, [name.strip()]) if each.open]
        local = [
            each
            for each in _for_turn(ledger, None)
            if each.id == name.strip() and ledger.source != work.CLERK
        ]
        if not (lasting or local):
            raise unknown_name_error(
                "live directive",
                name,
                (each.id for each in (*ledger.states.open(Directive), *live_directives(ledger))),
                "there is none to withdraw",
            )
        if local:
            TurnDirectives(ledger.own.store.repo).drop(name.strip(), _caller(ledger))
        if lasting:
            ledger.write(ledger.draft(work.WITHDRAWN, name, {}))
    return ChangedDirective(
        **vars(replace([*lasting, *local][0], state=WITHDRAWN)),
        updated=False,
        warnings=tuple(ledger.warnings),
    )
