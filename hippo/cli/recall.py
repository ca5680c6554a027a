"""`hippo recall`."""

import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from hippo.cli import common, output
from hippo.search.budget import MAX_BUDGET
from hippo.search.hits import Hit
from hippo.search.recall import SOURCES, Recalled, fit_to_budget

if TYPE_CHECKING:
    from hippo.search.explanation import Why

limit_option = common.number_option("--limit", "The most hits.", 10)


def _marked(text: str, hit: Hit, *, bold: bool = False) -> str:
    """Return the styled text, with the hit's matched words highlighted on a terminal."""
    if not (hit.matched and sys.stdout.isatty()):
        return output.style_text(text, bold=bold)
    words = "|".join(map(re.escape, sorted(hit.matched, key=len, reverse=True)))
    pieces = re.split(f"(?i)(?<![a-z0-9])({words})(?![a-z0-9])", text)
    return "".join(
        output.style_text(piece, role="match" if i % 2 else None, bold=bold) for i, piece in enumerate(pieces)
    )


def _explained(hit: Hit, why: "Why") -> str:
    """Return the line that --why prints: how the hit's score was reached."""
    terms = ", ".join(f"{word} {rarity:g}" for word, rarity in why.terms.items())
    basis = f"rarity of {terms or 'its id'}"
    if meaning := why.meaning:
        words = f"words {abs(why.match - meaning.match):.2f}"
        if terms:
            words += f", by {basis}"
        basis = f"meaning {meaning.match:.2f}, by similarity {meaning.similarity:.2f}; {words}"
    parts = [f"Score {hit.score:.2f}: match {why.match:.2f} ({basis}) x weight {why.weight:.2f}"]
    if strength := why.strength:
        fading = f"half-life {strength.half_life_days:g} days" if strength.half_life_days else "pinned"
        parts += [
            f"strength {strength.value:.2f}",
            fading,
            f"last used {(strength.last_used or 'never')[:10]}",
        ]
        if strength.good or strength.bad:
            parts.append(f"rated {strength.good} good and {strength.bad} bad")
        if strength.lost_conflicts:
            parts.append("lost a conflict")
    if hit.stale:
        parts.append("stale")
    return "; ".join(parts)


def short_id(hit: Hit) -> str:
    """Return the hit's id, with a commit's hash cut to 12 digits."""
    return hit.id[:19] if hit.kind == "commit" else hit.id


def _citation(hit: Hit) -> str:
    """Return the hit's id, date, state and origin as one line."""
    parts = [short_id(hit), (hit.time or "")[:10]]
    if hit.status and hit.status != "current":
        parts.append(hit.status)
    if hit.reverted_by:
        parts.append(f"reverted by {hit.reverted_by[:12]}")
    if hit.doubtful:
        parts.append(f"doubtful: the code no longer has {', '.join(hit.doubtful)}")
    elif hit.stale:
        parts.append("stale")
    if hit.branch:
        parts.append(f"on branch {hit.branch}")
    parts.append(hit.path or ", ".join(hit.files[:3]))
    if hit.pack:
        parts.append(f"from the pack {hit.pack}")
    elif hit.project:
        parts.append(f"from {hit.project}")
    return " · ".join(filter(None, parts))


def format_hits(result: Recalled) -> str:
    """Return the hits as styled text, each with its title, body, conflicts and citation."""
    lines = []
    for hit in result.hits:
        # A title that is only the first line, cut short, is not printed twice.
        rest = hit.text.removeprefix(hit.title).strip()
        if not (hit.title.endswith("…") and rest.startswith(hit.title[:-1])):
            lines.append(_marked(hit.title, hit, bold=True))
        lines += [_marked(f"  {line}", hit) for line in rest.splitlines() if line.strip()]
        lines += [
            output.style_text(f"  Contradicted by {s.id} (conflict {s.conflict}): {s.text}", role="bad")
            for s in hit.conflicts
        ]
        if hit.why:
            lines.append(output.style_text(f"  {_explained(hit, hit.why)}", dim=True))
        lines += [output.style_text(f"  [{_citation(hit)}]", role="accent"), ""]
    if result.omitted:
        lines.append(f"{result.omitted} more over --budget")
    return "\n".join(lines).rstrip("\n") or "Nothing found."


def _sources(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    sources = [source.strip() for listed in values for source in listed.split(",")]
    if set(sources) - set(SOURCES):
        raise click.BadParameter(f"choose from {', '.join(SOURCES)}")
    return sources or None


def sources_option(text: str) -> Callable[[common.Callback], common.Callback]:
    """Return the --in option, which can be repeated or given a comma-separated list."""
    return click.option(
        "--in", "sources", multiple=True, callback=_sources, metavar=",".join(SOURCES), help=text
    )


@click.command(cls=common.TextCommand)
@click.argument("query", nargs=-1, required=True)
@sources_option("Where to search. Default: notes, history and the team's handoffs.")
@common.tag_filter
@common.scope_filter
@common.file_filter
@common.since_filter
@common.all_option
@limit_option
@common.budget_option
@click.option("--raw", is_flag=True, help="Read QUERY as SQLite FTS5 syntax.")
@click.option("--at", metavar="REV", help="Search the brain and history as they were at this commit.")
@click.option("--branches", is_flag=True, help="Add the notes on unmerged branches.")
@click.option("--agent", help="Only this agent's sessions.")
@common.all_projects_option
@click.option(
    "--meaning/--no-meaning",
    default=None,
    help="Insist on search by meaning, or use words alone. Default: as `hippo embed` left it.",
)
@click.option("--why", is_flag=True, help="Explain each rank.")
@common.json_option
def recall(query: tuple[str, ...], everything: bool, budget: int, as_json: bool, **options: Any) -> None:
    """Search notes, the commit history and agents' sessions.

    \b
    Examples:
      hippo recall "why do refunds retry"
      hippo recall --raw '"cookie jar" NOT test' --in history --since 1y
      hippo recall "flaky cart test" --in sessions --agent codex
    """
    if options["at"] and options["branches"]:
        raise click.UsageError("give --at or --branches, not both")
    if options["raw"] and options["meaning"]:
        raise click.UsageError("give --raw or --meaning, not both")
    # The library fits its result to the budget as JSON. Text is shorter, so more of it fits.
    options |= {
        "statuses": (*common.selected_statuses(everything), "rejected"),
        "budget": budget if as_json else MAX_BUDGET,
    }
    common.stop_children_too()
    result = common.open_brain().recall(" ".join(query), **options)
    if not as_json:
        result = fit_to_budget(result, budget, lambda hits: click.unstyle(format_hits(hits)))
    output.print_result(result, as_json, lambda hits: click.echo(format_hits(hits)))
