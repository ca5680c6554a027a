import json
from pathlib import Path

import pytest

from hippo import Brain, agents
from tests.redact.test_redact import BEGIN, END, JWT
from tests.sandbox import AWS_KEY, GITHUB_TOKEN
from tests.transcripts import HOMES, SAMPLES, copy_samples, records, stored_bytes

# Prompt, Answer, Call, result (! where it failed) and API Error; the first turn's time; the files edited.
EXPECTED = {
    "claude": {
        "19159732": ("PACr!CrCrAPCrCrAPE", "17:15:10", ["cart.py"]),
        "37ad3477": ("PCr!CrA", "17:23:52", []),
        "90dad31e": ("PA", "17:15:13", []),
        "agent-a5636": ("CrA", "17:15:12", []),
    },
    "codex": {
        "01a2ae3a-272e": ("PACr!A", "17:22:56", []),
        "01a2ae3a-4831": ("PACr!CrAPCrCrCrAPE", "17:23:08", ["cart.py"]),
        "01a2ae3a-b19e": ("A", "17:23:35", []),
        "01a2ae3a-ed61": ("PA", "17:23:49", []),
        "01a2ae3b-428a": ("PCr!CrA", "17:24:10", ["CHANGELOG.md"]),
        "01a2ae3c-ef7d": ("PA", "17:25:59", []),
        "88862654": ("PACr!A", "17:22:49", []),
    },
    "copilot": {
        "6c2f3aaf": ("PACr!CrCrA", "12:22:02", ["cart.py"]),
        "ff82cccb": ("CrA", "12:22:04", []),
    },
    "cursor": {
        "7d1c52e0": ("PACCCAPE", "17:31:00", ["/home/dev/shop/cart.py"]),
        "c41f9a06": ("CA", "17:32:00", []),
    },
    "dsh": {
        "a2e625c3": ("A", "17:27:25", []),
        "3692bf73": ("PACr!CrCrA", "17:26:23", ["cart.py"]),
        "d7d22449": ("PACr!CrCrA", "17:26:23", ["cart.py"]),
        "f946de0f": ("PACr!CrCrAPCrCrCr!CrAAPE", "17:27:22", ["cart.py"]),
    },
    "gemini": {
        "0494146f": ("PACr!A", "17:24:46", []),
        "1a0cea81": ("Cr", "17:29:31", []),
        "ea60ac87": ("PACr!CrAPCrCrA", "17:29:26", ["cart.py"]),
    },
    "opencode": {
        "ses_d51c505": ("PACr!A", "17:23:51", []),
        "ses_d51cab3": ("PAA", "17:17:38", []),
        "ses_d51cac5": ("A", "17:17:33", []),
        "ses_d51cb32": ("PACr!Cr!CrAPCrCrCrAPE", "17:17:05", ["cart.py"]),
    },
}
LETTERS = {"prompt": "P", "reply": "A", "call": "C", "result": "r", "error": "E"}
SECRETS = {
    f"{BEGIN}\nMIIEowIBAAKCAQEAqwertyuiop\n{END}": "MIIEowIBAAKCAQEAqwertyuiop",
    AWS_KEY: AWS_KEY,
    GITHUB_TOKEN: GITHUB_TOKEN[4:],
    "sk-" + "ant-api03-" + "x1" * 20: "x1" * 20,
    JWT: JWT.split(".")[2],
    "Authorization: Bearer q7w8e9r0t1y2": "q7w8e9r0t1y2",
    "DB_PASSWORD=z9y8x7w6v5u4t3s2r1": "z9y8x7w6v5u4t3s2r1",
    "postgres://app:m4n5b6v7@db.internal/shop": "m4n5b6v7",
    "zqxmailbox@example.com": "zqxmailbox",
    "+91 9876543210": "9876543210",
    "Aadhaar 234567891234": "234567891234",
}


def read_also(brain, *roots):
    brain.configure("set", "transcript_roots", list(map(str, roots)))


@pytest.mark.parametrize("agent", agents.NAMES)
def test_every_sample_is_read_with_its_roles_times_failures_and_edits(agent):
    brain = Brain.open()
    read_also(brain, SAMPLES / agent)
    result = brain.ingest()
    assert (result.sessions, result.skipped, result.failed) == (len(EXPECTED[agent]), 0, ())
    day = "2026-12-31" if agent == "copilot" else "2026-12-25"
    for name, (shape, time, edited) in EXPECTED[agent].items():
        turns = brain.show_session(name).turns
        letters = (
            LETTERS[t.title.split()[-1]] + ("!" if t.failed and t.role == "tool" else "") for t in turns
        )
        written = {path for t in turns for path in t.files if "read" not in t.tool.lower()}
        assert ("".join(letters), turns[0].time, sorted(written)) == (shape, f"{day}T{time}Z", edited)
    assert brain.ingest(full=True).turns == 0


@pytest.mark.parametrize("agent", agents.NAMES)
def test_no_secret_reasoning_or_injected_text_is_stored(agent, repo, home):
    planted = "\n" + "\n".join(SECRETS) + "\n"
    places = ["Please fix it.", "instead of truncating.", "lost its cents", "currency unit on invoices."]
    folder = copy_samples(agent, changes={"/home/dev/shop": repo.root, **{p: p + planted for p in places}})
    before = stored_bytes(folder)
    read_also(repo.brain, folder)
    repo.brain.configure("set", "share_transcript_words", True)
    assert repo.brain.ingest().records
    assert {hit.role for hit in repo.brain.recall("redacted aws", agent=agent, limit=50).hits} == {
        "user",
        "assistant",
        "tool",
    }
    assert "[redacted:github]" in "".join(records(repo))
    stored = stored_bytes(home, repo.root / ".hippo", repo.root / ".git/hippo").lower()
    assert [
        text for text in [*SECRETS.values(), "marmalade", "HIPPO-CONTEXT"] if text.lower().encode() in stored
    ] == []
    assert stored_bytes(folder) == before


def test_detect_finds_each_agents_own_folder_and_indexes_nothing(plain, home):
    for agent in agents.NAMES:
        copy_samples(agent)
    found = {each["agent"]: each["files"] for each in plain.json("detect")["agents"]}
    assert found == {"claude": 3, "codex": 4, "opencode": 1, "dsh": 2, "gemini": 2, "cursor": 2, "copilot": 1}
    assert not home.exists()
    (Path.home() / HOMES["codex"]).rename(Path.home() / "moved")
    assert "codex\tnone" in plain.hippo("detect").stdout
    assert "codex\t4 files" in plain.hippo("detect", env={"CODEX_HOME": str(Path.home() / "moved")}).stdout


def test_a_gemini_rewind_takes_turns_back():
    chat = next(copy_samples("gemini").glob("tmp/shop/chats/session-*"))
    brain = Brain.open()
    brain.ingest()
    asked = next(
        json.loads(line)
        for line in chat.read_text().splitlines()
        if "Now explain" in line and '"type":"user"' in line[:200]
    )
    with chat.open("a") as file:
        file.write(json.dumps({"$rewindTo": asked["id"]}) + "\n")
    brain.ingest()
    assert brain.recall("invoices", sources="sessions").hits == ()
    assert brain.recall("truncating", sources="sessions").hits


@pytest.mark.parametrize(("excluded", "sessions"), [("/home/dev", 0), ("/home/dev/shop", 0), ("/home/de", 2)])
def test_an_excluded_folder_that_is_gone_keeps_out_cursors_sessions(excluded, sessions):
    copy_samples("cursor")
    brain = Brain.open()
    brain.configure("set", "exclude_roots", [excluded])
    assert brain.ingest().sessions == sessions
