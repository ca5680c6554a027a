"""Lint warnings on real documents, and how often the prompt hook's search gives one of their pages.

FOLDER is a project's folder and DOCS the notes folder inside it. Every warning is printed, to be read. The subjects
of REPO's last 200 commits stand in for prompts: from another project, every page that is given counts as false.

Usage: python benchmarks/documents.py FOLDER DOCS [--subjects REPO]...
"""

import argparse
import shutil
from collections import Counter
from pathlib import Path

from harness import git, scratch

from hippo import Brain
from hippo.context.relevance import find_relevant_notes, topic_of_task
from hippo.index.view import View

PROMPTS = 200


def count_answered(brain: Brain, prompts: list[str]) -> int:
    def count(view: View) -> int:
        topics = (topic_of_task(prompt)._replace(chatty=True) for prompt in prompts)
        return sum(bool(find_relevant_notes(view, topic, 3)) for topic in topics)

    return brain._run(count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("docs")
    parser.add_argument("--subjects", type=Path, action="append", default=[])
    given = parser.parse_args()
    with scratch() as home:
        repo = home / "project"
        shutil.copytree(given.folder, repo, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        git(repo, "init", "--quiet", "-b", "main")
        git(repo, "add", "--all")
        git(repo, "commit", "--quiet", "-m", "Start")
        brain = Brain.open(repo)
        brain.init(notes_dir=given.docs)
        notes = brain.notes(statuses=("current", "planned", "superseded", "retired", "rejected")).notes
        findings = brain.check(only=["lint"]).findings
        statuses = dict(Counter(str(note.status) for note in notes))
        print(f"{given.folder.name}: {len(notes)} notes {statuses}, {len(findings)} lint findings")
        for finding in findings:
            print(f"  {finding.path}:{finding.line}: {finding.message.splitlines()[0]}")
        for source in given.subjects:
            prompts = git(source, "log", "--no-merges", f"-{PROMPTS}", "--format=%s").splitlines()
            print(
                f"  {count_answered(brain, prompts)} of {len(prompts)} subjects of {source.name} get a page"
            )


if __name__ == "__main__":
    main()
