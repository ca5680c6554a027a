"""A scripted model, and a repository whose note a commit has made wrong."""

import json
import sys
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.sandbox import Clone
from tests.transcripts import Transcript

NOTE = ".hippo/notes/gateway.md"
TEXT = """---
id: gateway
files: [src/gateway.py]
---
# Payment gateway

Calls time out after 30 seconds.
A failed call is retried 3 times.
Never log a card number. The sandbox is reset on Mondays.
"""
QUOTE = "Raise the gateway timeout to 75 seconds"
CONFIRM = {"verdict": "confirm", "notes": "The diff shows it."}


class Model:
    """With no rule that fits, it proposes nothing and confirms everything."""

    def __init__(self, folder, home):
        self.folder, self.home = folder, home
        folder.mkdir()
        self.command = [
            sys.executable,
            "-IS",
            str(Path(__file__).with_name("scripted_model.py")),
            str(folder),
        ]
        self.configure(model_command=[*self.command, "{system_prompt_file}"])
        self.forget()

    def configure(self, **settings):
        self.settings = getattr(self, "settings", {}) | settings
        self.home.mkdir(exist_ok=True)
        (self.home / "config.toml").write_text(
            "".join(f"{k} = {json.dumps(v)}\n" for k, v in self.settings.items())
        )

    def forget(self):
        self._rules = []
        (self.folder / "calls.jsonl").write_text("")
        self.replies(None, [])
        return self.replies("reviewer", CONFIRM)

    def replies(self, role, reply, when="", status=0, run=None):
        """The latest rule that fits is the one used."""
        text = reply if isinstance(reply, str) else json.dumps(reply)
        self._rules.insert(0, {"role": role, "reply": text, "when": when, "status": status, "run": run})
        (self.folder / "script.json").write_text(json.dumps(self._rules))
        return self

    def proposes(self, *proposals, when=""):
        return self.replies("proposer", list(proposals), when)

    def calls(self, role=None):
        made = map(json.loads, (self.folder / "calls.jsonl").read_text().splitlines())
        return [call for call in made if role in (None, call["role"])]

    def prompts(self, role="proposer"):
        return [call["prompt"] for call in self.calls(role)]


def days_ago(days):
    """As the environment of a commit."""
    return dict.fromkeys(
        ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"),
        (datetime.now(UTC) - timedelta(days)).isoformat(timespec="seconds"),
    )


class Shop(Clone):
    def story(self):
        start = {
            ".hippo/hippo.toml": "format = 1\n",
            NOTE: TEXT,
            "src/gateway.py": "TIMEOUT = 30\nRETRIES = 3\n",
        }
        self.commit("Start", start, **days_ago(20))
        self.cause = self.commit(QUOTE, {"src/gateway.py": "TIMEOUT = 75\nRETRIES = 3\n"})
        return self

    def teammate(self, root, *options):
        other = Shop(self.clone(root, *options).root)
        other.cause = self.cause
        return other

    def publish(self, root):
        """Returns the bare remote, which becomes origin."""
        forge = self.teammate(root, "--bare")
        self.git("remote", "add", "origin", str(root))
        self.git("fetch", "-q", "origin")
        self.git("branch", "-q", "--set-upstream-to", "origin/main")
        return forge

    def proposal(self, **keys):
        said = {"note": NOTE, "kind": "replace", "old": "30 seconds", "new": "75 seconds"}
        return {**said, "evidence": [f"commit:{self.cause}"], "reason": f"The commit says: {QUOTE}.", **keys}

    def touch(self, **env):
        """Another commit to the note's file, so that the next dream has work."""
        return self.commit(
            "Tidy the gateway", {"src/gateway.py": self.read("src/gateway.py") + "# tidied\n"}, **env
        )

    def dreams(self, model, *proposals):
        """Returns the ids of the receipts."""
        model.proposes(*(proposals or [self.proposal()]))
        result = self.brain.dream(passes=["verify"])
        assert (result.status, result.failures) == ("ok", ())
        return [receipt.id for receipt in result.receipts]

    def dreams_each(self, model, *proposals):
        """Makes each proposal in a run of its own, which a session about the note sets off."""
        model.configure(share_transcript_words=True)
        names = []
        for proposal in proposals:
            Transcript(self.root, uuid.uuid4().hex).ask("Look at the gateway").edit("src/gateway.py")
            names += self.dreams(model, proposal)
        return names

    def dream_as_agent(self, model):
        """Answers each job of the pass verify with what the scripted model says, and returns the result."""
        step = self.brain.next_dream_job(passes=["verify"])
        while job := step.job:
            reply = self.run(*model.command, stdin=job.prompt, env={"HIPPO_MODEL_ROLE": job.role}).stdout
            step = self.brain.reply_to_dream_job(job.id, reply, by=f"agent as {job.role}")
        return step.result

    def dreamed(self, path=NOTE, ref="hippo-dream"):
        return self.run("git", "show", f"{ref}:{path}").stdout

    def records(self, folder, ref="hippo-dream"):
        return self.git("ls-tree", "-r", "--name-only", ref, f".hippo/{folder}").split()

    def refs(self, *patterns):
        return self.git("for-each-ref", "--format=%(refname) %(objectname)", *patterns).splitlines()

    def squash(self, ref="hippo-dream"):
        self.git("merge", "-q", "--squash", ref)
        self.git("commit", "-q", "-m", "Corrections to the notes (#7)")
