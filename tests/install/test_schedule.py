import os
import plistlib
import sys
from pathlib import Path

import pytest
import yaml

from hippo import HippoError
from hippo.install import schedule
from tests.sandbox import Clone

LAUNCHCTL = """#!/bin/sh
case $1 in
    bootstrap) [ -z "$REFUSE" ] && touch "$HOME/$(basename "$3" .plist)" || { echo "$REFUSE" >&2; exit 5; } ;;
    bootout) rm "$HOME/$(basename "$2")" ;;
    print) test -e "$HOME/$(basename "$2")" ;;
esac
"""


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Stands in for the scheduler's own, so that this machine's is never asked."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    def install(name, script):
        (tmp_path / "bin" / name).write_text(script)
        (tmp_path / "bin" / name).chmod(0o755)

    return install


def states(result):
    return [(job.state, job.changed) for job in result.jobs]


def test_launchd(repo, program, monkeypatch):
    monkeypatch.setattr(schedule, "uses_launchd", lambda: True)
    program("launchctl", LAUNCHCTL)
    result = repo.brain.schedule("install")
    ingest, dream = (plistlib.loads(Path(job.path).read_bytes()) for job in result.jobs)
    assert (ingest["StartInterval"], dream["StartCalendarInterval"]) == (600, {"Hour": 3, "Minute": 30})
    assert (dream["ProgramArguments"][-1], dream["WorkingDirectory"]) == ("dream", str(repo.root))
    assert states(repo.brain.schedule("install")) == [("installed", False)] * 2
    repo.brain.configure("set", "dream_at", "4:05")
    assert states(repo.brain.schedule("status")) == [("installed", False), ("outdated", False)]
    assert states(repo.brain.schedule("uninstall")) == [("absent", True)] * 2
    monkeypatch.setenv("REFUSE", "no such domain")
    with pytest.raises(HippoError, match="no such domain"):
        repo.brain.schedule("install")
    assert not list(Path.home().glob("hippo-*")) + list(Path.home().glob("Library/LaunchAgents/*"))


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS uses launchd")
def test_the_cron_line_runs_from_an_awkward_folder(tmp_path, program):
    repo = Clone.new(tmp_path / "it's 100% $(touch x)")
    repo.commit("Start", {".hippo/hippo.toml": ""})
    program("crontab", f"#!/bin/sh\ncat {tmp_path}/crontab\n")
    shown = repo.hippo("schedule", "install").stdout
    ingest, dream = (line for line in shown.splitlines() if " # hippo-" in line)
    assert (ingest[:13], dream[:11]) == ("*/10 * * * * ", "30 3 * * * ")
    assert (
        "OnCalendar=*-*-* 03:30" in shown
        and "100%% $(touch x)" in shown
        and "%" not in dream.replace("\\%", "")
    )
    assert (
        repo.run(
            "env", "-i", f"HOME={Path.home()}", "/bin/sh", "-c", dream[11:].replace("\\%", "%")
        ).returncode
        == 0
    )
    assert repo.git("branch", "--list", "hippo-dream")
    (tmp_path / "crontab").write_text(f"# {ingest}\n{dream}\n")
    assert [job["scheduler"] for job in repo.json("schedule", "status")["jobs"]] == [None, "cron"]
    assert "crontab -e" in repo.brain.schedule("uninstall").advice


def test_the_nightly_workflow_dreams_and_opens_one_pull_request(repo, tmp_path, program):
    (job,) = repo.json("schedule", "install", "--github", "--source", "hippo-git")["jobs"]
    steps = yaml.safe_load(repo.read(job["path"]))["jobs"]["dream"]["steps"]
    repo.commit(
        "Twins",
        {
            f".hippo/notes/same-{name}.md": f"---\nid: {name}\n---\nSame."
            for name in ("k3v9x0q2mh", "p9y2gpy1w2")
        },
    )
    forge = repo.clone(tmp_path / "forge.git", "--bare")
    program(
        "gh",
        f"#!/bin/sh\ncd {tmp_path}\nfor last; do :; done\ncase $2 in\nlist) cat pulls; exit ;;\n"
        'create) echo 1 >> pulls ;;\nesac\ncp "$last" "$2.md"\n',
    )
    program("claude", "#!/bin/sh\necho '[]'\n")
    (tmp_path / "pulls").touch()
    for night in ("one", "two"):
        runner = forge.clone(tmp_path / night)
        done = runner.run(
            "bash", "-ec", "\n".join(step["run"] for step in steps[3:]), env={"RUNNER_TEMP": str(tmp_path)}
        )
        assert done.returncode == 0, done.stderr
    for body in ("create.md", "edit.md"):
        assert (tmp_path / body).read_text().startswith("## 1 note changed\n")
    assert ((tmp_path / "pulls").read_text(), forge.git("rev-list", "--count", "main..hippo-dream")) == (
        "1\n",
        "3",
    )
    assert states(repo.brain.schedule("uninstall", github=True)) == [("absent", True)]
