"""Two teammates' week, with feature branches, squash merges and a release branch from before hippo."""

from tests.sandbox import Clone
from tests.transcripts import Transcript, hook

MONEY = "Keep money in integer cents, never in floats"


def agent_session(clone, session, prompt, edits=None):
    """Runs every hook of a session, checks that none changes `git status`, and returns what the agent was told."""
    branch = clone.git("branch", "--show-current")
    transcript, told = Transcript(clone.root, session, branch=branch).ask(prompt), []

    def run(event, **payload):
        before = clone.status()
        told.append(hook(clone, event, session=session, transcript_path=str(transcript.path), **payload))
        assert clone.status() == before, event

    run("session-start")
    run("prompt", prompt=prompt)
    for path, text in (edits or {}).items():
        call = {"tool_name": "Write", "tool_input": {"file_path": str(clone.root / path), "content": text}}
        run("tool", hook_event_name="PreToolUse", **call)
        clone.write(path, text)
        transcript.edit(path)
    run("session-start", source="compact")
    transcript.reply("It is done.")
    run("stop")
    run("session-end")
    before = clone.status()
    clone.json("ingest")
    assert clone.status() == before
    return "\n".join(told)


def squash_merge(forge, clone, branch):
    """Pushes a branch and squashes it on the forge. Returns the files of that pull request."""
    clone.git("push", "-q", "origin", branch)
    forge.git("merge", "-q", "--squash", branch)
    forge.git("commit", "-qm", f"Merge {branch}")
    forge.git("branch", "-qD", branch)
    clone.git("switch", "-q", "main")
    clone.git("pull", "-q", "--prune")
    clone.git("branch", "-qD", branch)
    return forge.git("show", "--name-only", "--format=").split()


def test_a_week_leaves_git_clean_and_every_mistake_is_undone(plain, tmp_path):
    forge = plain
    forge.git("branch", "release")
    first, second = (forge.clone(tmp_path / name) for name in ("first", "second"))

    # One sets hippo up, in a pull request.
    first.git("switch", "-qc", "brain")
    first.json("init")
    first.json("config", "set", "budget_bytes", "6000", "--yes")
    money = first.json("remember", MONEY)
    retries = first.json("remember", "The gateway client retries twice")
    first.json("directive", "add", "--id", "api", "--text", "Freeze the public API", "--lifetime", "phase")
    first.json("commit", "--yes")
    squash_merge(forge, first, "brain")

    # The other fixes the release, whose branch has no brain.
    second.git("fetch", "-q")
    second.git("switch", "-q", "release")
    told = agent_session(second, "hotfix", "Round the money, which is in floats", {"src/round.py": "x = 1\n"})
    assert MONEY in told
    assert "Freeze the public API" in told
    assert second.json("config", "show", "budget_bytes")["settings"][0]["value"] == 6000
    second.commit("Round money")
    assert second.git("diff", "--name-only", "origin/release") == "src/round.py"

    # Both work on features, one in a worktree, and stage everything.
    second.git("switch", "-q", "main")
    second.git("pull", "-q")
    first.git("worktree", "add", "-q", "-b", "question", str(tmp_path / "question"))
    agent_session(Clone(tmp_path / "question"), "question", "How does the gateway client retry?")
    first.git("worktree", "remove", str(tmp_path / "question"))
    for clone, name in ((first, "cart"), (second, "stock")):
        clone.git("switch", "-qc", name)
        agent_session(clone, name, f"Add the {name} module", {f"src/{name}.py": "x = 1\n"})
        clone.git("add", "-A")
        clone.git("commit", "-qm", f"Add {name}")
        assert squash_merge(forge, clone, name) == [f"src/{name}.py"]

    # One merges a bad edit and a deletion, and the other undoes both.
    first.git("pull", "-q")
    first.git("switch", "-qc", "mistakes")
    first.write(money["path"], first.read(money["path"]).replace("integer cents", "strings"))
    first.json("forget", retries["id"], "--delete")
    first.json("commit", "--yes")
    squash_merge(forge, first, "mistakes")
    second.git("pull", "-q")
    second.git("switch", "-qc", "undo")
    second.json("revert", money["id"], "--yes")
    second.json("revert", retries["id"], "--yes")
    squash_merge(forge, second, "undo")
    first.git("pull", "-q")
    assert MONEY in first.read(money["path"])
    assert first.found("gateway client retries") == [retries["id"]]

    # A note that was never committed is cleaned away, and comes back.
    cleaned = second.json("remember", "Stock is locked by row")
    second.git("clean", "-fdq")
    assert "Stock is locked by row" in second.hippo("status").stdout
    second.json("revert", cleaned["id"])
    assert second.found("stock locked")[0] == cleaned["id"]
