import shutil

import pytest


def offered(repo, line, **options):
    words = line.split(" ")
    env = {"_HIPPO_COMPLETE": "bash_complete", "COMP_WORDS": f"hippo {line}", "COMP_CWORD": str(len(words))}
    done = repo.hippo(env=env, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return [each.removeprefix("plain,") for each in done.stdout.split()]


def test_commands_options_and_the_brains_own_ids(repo):
    repo.note("refunds.md", "---\ntags: [pay]\n---\nRetry once")
    repo.note("re $(touch x).md", "A name that a shell would run")
    repo.note("ops/deploy.md", "An id may have a slash")
    for name in ("npm", "pnpm"):
        repo.note(f"{name}.md", f"Use {name} for installs.")
    repo.brain.add_task("fix/retry", title="Retry")
    repo.brain.log_dispatch("d7", kind="impl", exec="codex/a/b", scope="Retry")
    repo.brain.add_directive("Leave the schema", lifetime="phase", id="schema")
    for line, words in {
        "rec": ["recall"],
        "task d": ["done", "drop"],
        "recall --bud": ["--budget"],
        "show re": ["refunds"],
        "notes --tag ": ["pay"],
        "task done ": ["fix/retry"],
        "directive withdraw ": ["schema"],
        "log outcome --ref ": ["d7"],
        "log outcome --result re": ["revised", "refuted"],
        "revert ": [],
        "packs diff ": ["core"],
        "config set budget": ["budget_bytes"],
        "hooks install --agent c": ["claude", "codex", "cursor", "copilot"],
        "mcp install --client v": ["vscode"],
        "recall --in s": ["sessions"],
        "show ops/d": ["ops/deploy"],
        "show .hippo/no": ["file,.hippo/no"],
        "eval h": ["history"],
        "eval sets/o": ["file,sets/o"],
        "resolve ": [str(repo.brain.conflicts().conflicts[0].id)],
        "resolve 1 --keep ": ["npm", "pnpm"],
        "why sr": ["file,sr"],
    }.items():
        assert offered(repo, line) == words, line
    assert offered(repo, "show ", cwd="..") == []


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_with_the_script(repo):
    repo.note("refunds.md", "Retry once")
    script = """eval "$(hippo completion bash)"
        COMP_WORDS=(hippo edit ref) COMP_CWORD=2
        $(complete -p hippo | awk '{print $(NF-1)}') hippo
        echo "${COMPREPLY[@]}"
    """
    assert repo.run("bash", "-c", script).stdout == "refunds\n"
