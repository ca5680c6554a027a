import random

import pytest

from hippo.notes.format.claims import MAX_ALIKE
from hippo.notes.format.claims.pairs import find_pairs
from hippo.notes.format.parse import parse_note


def reasons(*texts):
    notes = [parse_note(text, f"notes/{n:03}.md", f"{n:03}.md") for n, text in enumerate(texts)]
    return [pair.reason for pair in find_pairs(notes)]


@pytest.mark.parametrize(
    ("one", "other", "reason"),
    [
        ("Retry 3 times", "retry 5 times", 'value: "3 times" against "5 times"'),
        ("The timeout is 30 seconds.", "The timeout is 1 minute.", 'value: "30 seconds" against "1 minute"'),
        ("Always sign tags.", "Don't sign tags.", 'polarity: "Always sign tags" against "Don\'t sign tags"'),
        ("Use npm for installs.", "Use pnpm for installs.", 'choice: "npm" against "pnpm"'),
        ("Lint before tests.", "Lint after tests.", 'order: "Lint before tests" against "Lint after tests"'),
    ],
)
def test_reasons(one, other, reason):
    assert reasons(one, other) == [reason]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Uploads are retried twice.", "Retry uploads four times, because the store is flaky."),
        ("The upload timeout is 30s.", "The timeout for uploads is 45s."),
        ("The events topic has 24 partitions.", "The events topic has 6 partitions."),
        ("Lines must not exceed 100 characters.", "Lines must not exceed 120 characters."),
        ("Tracing is enabled in staging.", "Tracing is disabled in staging."),
        ("Sandbox: tracing is off by default.", "Sandbox: tracing is turned on by default."),
        ("Never push to main: it deploys at once.", "Always push to main."),
        ("Never: push to the main branch", "Push to the main branch."),
        ("Use pnpm, not npm.", "Use npm, not pnpm."),
        ("Assets are stored in Git LFS.", "Assets are stored in Perforce."),
        ("The default branch is main.", "The default branch is trunk."),
        ("Use Node 18 for builds.", "Use Node 20 for builds."),
        ("# Webhook retries\n\nRetry webhooks 3 times.", "# Policy\n\nRetry webhooks 5 times."),
        ("Retry webhooks 3 times. Ask Ops before you change it.", "Retry webhooks 5 times."),
        ("Lint before tests.", "Test before linting."),
        ("Usernames are case-sensitive.", "Usernames are case-insensitive."),
        ("Prefer barrel files in the client.", "Avoid barrel files in the client."),
        ("Manage dependencies with Poetry.", "Manage dependencies with uv."),
        ("The repo is pinned to Python 3.11.", "The repo is pinned to Python 3.13."),
        ("Notes are kept for 12 months.", "Notes are kept for 2 years."),
        ("Pool timeout: 5 seconds", "The pool timeout is 9 seconds."),
        ("Enable tracing in staging.", "Disable tracing in staging."),
        ("Le délai est de 30 s.", "Le délai est de 45 s."),
    ],
)
def test_claims_that_are_worded_alike_conflict_in_either_order(one, other):
    assert (len(reasons(one, other)), len(reasons(other, one))) == (1, 1)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The timeout is 60 seconds.", "The timeout is 1 minute."),
        ("The read timeout is 5 seconds.", "The write timeout is 9 seconds."),
        ("Staging: the pool timeout is 5 seconds.", "The pool timeout is 9 seconds."),
        ("Node 18 needs the flag.", "Node 20 needs the flag."),
        ("Step 1 builds images.", "Step 2 builds images."),
        ("If the status is 429, retry.", "If the status is 503, retry."),
        ("Log it if the flag is set.", "Log it if the flag is not set."),
        ("Tracing is not enabled.", "Tracing is disabled."),
        ("Never copy production to staging.", "Always copy staging to production."),
        ("Do not use npm for installs.", "Do not use yarn for installs."),
        ("Lint before tests.", "Test after linting."),
        ("In CI, lint before tests.", "Lint before tests in CI."),
        ("The clipboard is broken in Safari 17.", "The clipboard is broken in Safari 18."),
        ("Setup, Database, Step 1: create it.", "Setup, Database, Step 2: fill it."),
        ("Screens: Login Form", "Screens: Order List"),
        ("Document public methods.", "Document private methods."),
        ("Use MixedCaps for exported names.", "Use MixedCaps for unexported names."),
        ("Use Docker.", "Use TypeScript."),
        ("The clipboard is broken in Safari.", "The clipboard is broken in Firefox."),
        ("Users can sign in with Apple.", "Users can sign in with Google."),
        ("The timeout was 5 seconds.", "The timeout was 9 seconds."),
        ("Is the timeout 5 seconds?", "Is the timeout 9 seconds?"),
        ("# Cache\n\nThe TTL is 5s.", "# Tokens\n\nThe TTL is 9s."),
        ("Search is cached. The TTL is 5s.", "Tokens expire. The TTL is 9s."),
        ("# Retry 3 times\n\nAsk Ops.", "# Retry 5 times\n\nAsk Ops."),
        ("- Retry 3 times\n- Log it", "- Retry 5 times\n- Log it"),
        ("Retry 3 times.", "The old way.\n\n```\nRetry 5 times.\n```"),
        ("Bad: always push to main.", "Never push to main."),
        ("The story is at https://example.com/4", "The story is at https://example.com/7"),
        ("Retry 3 times.", "Retry 5 times.\n\n" + "A page goes on for long and long, " * 20),
        ("---\nscope: web\n---\nRetry 3 times.", "---\nscope: api\n---\nRetry 5 times."),
        ("Retry 3 times.", "---\nstatus: planned\n---\nRetry 5 times."),
        ("Retry 3 times.", "---\ncommits: [abcdef1]\nfingerprints: [x]\n---\nRetry 5 times."),
    ],
)
def test_look_alikes_do_not_conflict(one, other):
    assert reasons(one, other) == []


def test_a_note_does_not_conflict_with_itself():
    assert reasons("Retry 3 times. Retry 5 times.") == []


def test_many_notes_from_one_template_are_no_dispute():
    texts = [f"The timeout is {n} seconds." for n in range(MAX_ALIKE + 1)]
    assert (len(reasons(*texts[:3])), reasons(*texts)) == (3, [])


def test_any_text_is_read():
    words = [*"use not never is the for if 3 s Redis before instead of".split(), *"():,;`-|²٣.", "9" * 400]
    chance = random.Random(1)
    texts = [" ".join(chance.choices(words, k=chance.randint(1, 8))) for _ in range(1000)]
    assert {reason.partition(":")[0] for reason in reasons(*texts)} <= {
        "value",
        "polarity",
        "choice",
        "order",
    }
