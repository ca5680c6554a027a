"""Brains for the dashboard's tests. scripts/check-dashboard opens them in a browser too."""

import json
from types import SimpleNamespace

from hippo.notes.format.note import text_key
from tests.sandbox import GITHUB_TOKEN
from tests.scripted import QUOTE

FORGE = "https://github.example.invalid/acme/shop"
PLACES = (
    "title", "body", "code", "id", "tag", "type", "scope", "author", "link", "filename", "commit",
    "task", "remark", "diff", "conflict", "revert", "reason",
)  # fmt: skip


def _write_long_conflict(shop):
    filler = "## Background\n\n" + "The *release* train has many stops, and [each](x.md) is listed. " * 12
    here, there = "Releases go out **every Friday**.", "Nothing ships in the days before a `weekend`."
    ours, theirs = f"# Releasing\n\n{filler}\n\n{here}", f"# On call\n\n{filler}\n\n{there}"
    entry = {"note": "on-call", "here": here, "there": there}
    entry |= {"here_text": text_key(ours), "there_text": text_key(theirs)}
    shop.note("releasing.md", f"---\ncontradicts: [{json.dumps(entry)}]\n---\n{ours}\n")
    shop.note("on-call.md", f"{theirs}\n")


def _merge_clashing_tasks(shop):
    for name in ("feat/a", "feat/b"):
        shop.brain.add_task(name, title=f"Build {name}")
    shop.commit("Plan")
    for branch, task, dep in (("side", "feat/a", "feat/b"), ("main", "feat/b", "feat/a")):
        shop.git("switch", "-qC", branch, "main")
        shop.brain.set_task(task, deps=[dep])
        shop.brain.add_task("fix/twice", title=f"As {branch} put it")
        shop.commit(f"Plan on {branch}")
    shop.git("merge", "-q", "--no-edit", "side")


def fill_with_history(shop, fixes):
    """Gives a Shop, after its story, one of each thing that a reader looks for. Returns the commits' ids."""
    ada = {"GIT_AUTHOR_NAME": "Ada Okafor", "GIT_AUTHOR_DATE": "2024-03-05T12:00:00Z"}
    noor = {"GIT_AUTHOR_NAME": "Noor Haddad", "GIT_AUTHOR_DATE": "2024-06-07T12:00:00Z"}
    fix = shop.fix("pool", **ada)
    (lesson,) = shop.brain.learn().lessons
    shop.commit("Keep the lesson")
    shop.git("mv", "src/pool.py", "src/handles.py")
    shop.commit("Rename the pool")

    tried = shop.commit("Cache the rates", {"src/rates.py": "CACHE = True\n"}, **ada)
    reason = f"This reverts commit {tried}.\n\nCustomers were charged at the rate of the day before."
    revert = shop.commit(f'Revert "Cache the rates"\n\n{reason}', {"src/rates.py": "CACHE = False\n"}, **noor)
    for n in range(fixes):
        shop.commit(
            f"Fix crash number {n}", dict.fromkeys(("src/busy.py", f"lib/p{n % 30}.py"), f"N = {n}\n")
        )

    for n in range(4):
        shop.note(f"proxy{n}.md", f"---\nfiles: [src/busy.py]\n---\n# Proxy fact {'ABCD'[n]}\n")
    shop.note("limits.md", "---\nfiles: [src/gone.py]\n---\n# Limits are in one file\n")
    shop.note("doubted.md", "---\ndoubtful: [old_login]\n---\n# Signing in\n\nCall `old_login` first.\n")
    _write_long_conflict(shop)
    written = shop.commit("Write down what we know", **noor)
    _merge_clashing_tasks(shop)

    shop.fix("cart")
    shop.brain.dream(passes=["learn", "tidy"])
    shop.git("remote", "add", "origin", FORGE.replace("//", f"//ada:{GITHUB_TOKEN}@") + ".git")
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")
    return SimpleNamespace(fix=fix, lesson=lesson.id, tried=tried, revert=revert, written=written)


def markup(place):
    """It leaves a quoted attribute, and runs and loads something. With no slash, it can name a file."""
    return f"\"'><img src={place} onerror=alert(1)>"


def fill_with_markup(shop, model):
    """`shop` is a Shop after its story."""
    shop.cause = shop.commit(f"{QUOTE} {markup('diff')}", {"src/gateway.py": "TIMEOUT = 75\n"})
    shop.dreams(model, shop.proposal(new=f"75 seconds {markup('diff')}"))
    path = f"src/{markup('filename')}.py"
    shop.commit("Add refunds", {path: "def share(total, people):\n    return total / people\n"})
    fixed = "def share(total, people):\n    if not people:\n        return total\n    return total / people\n"
    fix = shop.commit(
        f"Fix crash {markup('commit')}\n\nA bill with nobody on it divided by zero.", {path: fixed}
    )
    reason = f"Bills came out wrong because of {markup('reason')} in the total."
    shop.commit(f'Revert "{markup("revert")}"\n\n{reason}', {"src/rates.py": "CACHE = False\n"})
    keys = {name: markup(name) for name in ("id", "type", "scope", "author")}
    keys |= {"tags": [markup("tag")], "files": [path], "commits": [fix]}
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
    shop.note(
        "markup.md",
        f"---\n{header}---\n# Title {markup('title')}\n\n{markup('body')}\n\n"
        "</script></style></article><!-- <script>alert(1)</script> {{ 6 * 7 }}\n\n"
        f"[run](javascript:alert(1)) [leave](other.html) ![picture](picture.png) [[gateway|{markup('link')}]]\n\n"
        f"```{markup('info')}\n{markup('code')}\n```\n",
    )
    for columns in (80, 100):
        shop.brain.remember(f"The banner {markup('conflict')} wraps at {columns} columns")
    shop.brain.add_task("fix/markup", title=markup("task"))
    shop.brain.set_task("fix/markup", note=markup("remark"))
    shop.brain.commit()
    shop.write(
        ".hippo/packs/odd/theme.toml", f"[light]\ntext = {json.dumps('red}</style>' + markup('theme'))}\n"
    )
    model.configure(theme="odd")
