"""Formats a task, directive, dispatch or review as one line, the same for a person and for an agent."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hippo.safe_text import one_line, pluralise

if TYPE_CHECKING:
    from hippo.ledger.format.delegations import Dispatch, Review
    from hippo.ledger.format.directives import Directive
    from hippo.ledger.format.tasks import Task


def task_remarks(each: Task) -> str:
    """Return what a task waits on and what a lane claims of it, or ""."""
    remarks = []
    if each.waiting_on:
        remarks.append(f"waiting on: {', '.join(each.waiting_on)}")
    if each.claim and each.open:
        remarks.append(f"a lane claims {each.claim}")
    return "; ".join(remarks)


def format_task(each: Task) -> str:
    """Format a task's id, title and status as one line."""
    status = "" if each.status == "open" else each.status
    remarks = "; ".join(filter(None, [status, task_remarks(each)]))
    line = f"{each.id}: {one_line(each.title, 100)}"
    return f"{line} ({remarks})" if remarks else line


def format_directive(each: Directive) -> str:
    """Format a directive's text, with its id, lifetime, audience and author in brackets."""
    labels = [each.id, f"{each.lifetime}, old: from {each.at[:10]}" if each.old else each.lifetime]
    if each.audience != "all":
        labels.append(f"for {each.audience}")
    labels.append(f"by {each.by}")
    if each.source == "clerk":
        labels.append("noted by the clerk")
    return f"{each.text} [{'; '.join(labels)}]"


def unmerged_place(branch: str, by: str) -> str:
    """Return the words that say which unmerged branch has a change, and whose it is."""
    return f"on {branch} ({by}, not merged)"


def format_dispatch(each: Dispatch) -> str:
    """Format a dispatch's id, scope and state as one line."""
    facts = [each.verdict or each.state, each.kind, each.exec]
    if each.task:
        facts.append(each.task)
    if each.exit:
        facts.append(f"exit status {each.exit}")
    if each.claim and each.open:
        note = f': "{one_line(each.claim_note, 100)}"' if each.claim_note else ""
        facts.append(f"its lane claims {each.claim}{note}")
    return f"{each.id}: {one_line(each.scope, 100)} ({'; '.join(facts)})"


def format_review(each: Review) -> str:
    """Format a review's id, findings and state as one line."""
    state = "fully addressed"
    if each.open:
        state = f"not fully addressed: {each.addressed}" if each.addressed else "not fully addressed"
        if each.claim:
            state += f"; a lane claims {each.claim}"
    return f"{each.id}: {pluralise(each.findings, 'finding')} from {one_line(each.source, 60)} on {each.base[:12]} ({state})"
