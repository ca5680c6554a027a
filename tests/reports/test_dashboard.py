"""The page as it is written. What its scripts do is checked in Chromium, by scripts/check-dashboard."""

import base64
import hashlib
import re
from datetime import date
from html.parser import HTMLParser
from pathlib import Path

import pytest

from hippo import HippoError
from hippo.reports.dashboard.activity import build_activity
from hippo.reports.dashboard.dreams import diff_lines
from hippo.reports.dashboard.forge import parse_remote
from tests.reports.dashboard_page import FORGE, PLACES, fill_with_history, fill_with_markup, markup
from tests.sandbox import AWS_KEY, GITHUB_TOKEN
from tests.scripted import Model, Shop
from tests.transcripts import Transcript


class Page(HTMLParser):
    def __init__(self, clone):
        super().__init__()
        self.result = clone.brain.dashboard()
        self.source = Path(self.result.path).read_text(encoding="utf-8")
        self.tags, self._texts, self._inside = [], {}, []
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag in ("section", "article", "script", "style"):
            self._inside.append(dict(attrs).get("id", tag))
        elif tag in ("dd", "dt", "td"):
            self.handle_data(" ")

    def handle_endtag(self, tag):
        if tag in ("section", "article", "script", "style"):
            self._inside.pop()

    def handle_data(self, data):
        for name in ("page", *self._inside):
            self._texts.setdefault(name, []).append(data)

    def raw(self, name):
        return "".join(self._texts[name])

    def __getitem__(self, name):
        """The text of a view or a note."""
        return " ".join(self.raw(name).split())

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


@pytest.fixture
def model(tmp_path, home):
    return Model(tmp_path / "model", home)


@pytest.fixture
def shop(empty):
    return Shop(empty.root).story()


def test_a_note_has_its_strength_staleness_provenance_and_links(repo):
    fix = repo.fix("pool")
    (lesson,) = repo.brain.learn().lessons
    stale = repo.brain.remember("Step three is slow", files=["src/app.py:3-3"], tags=["speed"]).id
    repo.commit("Change step three", {"src/app.py": repo.read("src/app.py").replace("run(3)", "walk(3)")})
    repo.note("map.md", "---\npinned: true\n---\n# Map\n\nSee [[Old way]], [this](new.md) and [[nothing]].\n")
    repo.note("old.md", "---\nstatus: superseded\nsuperseded_by: new\n---\n# Old way\n")
    repo.note("new.md", "---\ncreated: 2015-01-01\nreview_after: 2016-01-01\n---\n# New way\n")
    page = Page(repo)
    assert page.result.notes == 5
    assert "4 active notes 1 fix in the history 1 stale note" in page["overview"]
    assert "Mined from a fix" in page[f"note/{lesson.id}"]
    assert f"{fix[:10]} Fix descriptor leak in pool" in page[f"note/{lesson.id}"]
    for said in (
        "Strength 1.00",
        "src/app.py:3-3 changed or gone",
        "Written by Test User",
        "not yet committed",
        *(f"hippo {command} {stale}" for command in ("verify", "edit", "forget")),
    ):
        assert said in page[f"note/{stale}"]
    assert "Links to Old way Links to New way [[nothing]] leads nowhere" in page["note/map"]
    assert "State overdue fading" in page["note/new"]
    assert "Supersedes Old way" in page["note/new"] and "Linked from Map" in page["note/new"]
    assert "3 links between them" in page["links"]


def test_fixes_follow_a_rename_and_a_shallow_clone_says_so(repo, tmp_path):
    repo.fix("pool")
    repo.git("mv", "src/pool.py", "src/handles.py")
    repo.commit("Rename the pool")
    page = Page(repo)
    assert page.values("data-path") == ["src/handles.py"]
    assert "src/handles.py 1 fix in 3 commits" in page["fixes"] and "shallow" not in page["fixes"]
    assert "Commits 4" in page["activity"] and "Fixes 1" in page["activity"]
    shallow = Page(repo.clone(tmp_path / "shallow", "--depth=1"))
    for view in ("overview", "fixes", "reverts", "activity"):
        assert "git fetch --unshallow" in shallow[view]
    assert "in the history" not in shallow["overview"]


def test_what_a_reader_looks_for_in_a_history(shop, tmp_path):
    made = fill_with_history(shop, fixes=7)
    page = Page(shop)
    lesson = page[f"note/{made.lesson}"]
    assert f"Mined from a fix {made.fix[:10]} Fix descriptor leak in pool · Ada Okafor · 2024-03-05" in lesson
    assert "Cites src/handles.py" in lesson and "stale" not in lesson
    assert f"Written by Noor Haddad on 2024-06-07 Added in {made.written[:10]}" in page["note/proxy0"]
    assert "stale It names what has left the code: old_login." in page["note/doubted"]
    assert len(max(page.values("data-fixes"), key=len).split()) == 7
    assert all(f"Fix crash number {n}" in page["fixes"] for n in range(7))
    assert (
        "Cache the rates Customers were charged at the rate of the day before. "
        f"Tried {made.tried[:10]} by Ada Okafor on 2024-03-05 Reverted {made.revert[:10]} by Noor Haddad"
    ) in page["reverts"]
    assert "Releases go out every Friday." in page["conflicts"] and "train" not in page["conflicts"]
    assert "Nothing ships in the days before a weekend." in page["conflicts"]
    warnings = shop.brain.tasks().warnings
    assert len(warnings) == 2 and all(each.replace("`", "") in page["tasks"] for each in warnings)
    assert page["tasks"].count("see the warning above") == 3
    assert "mined from the history" in page["dreams"] and "Fix descriptor leak in cart" in page["dreams"]
    assert "Fix descriptor leak in pool follows its moved code" in page["dreams"]
    assert page.values("data-commit-url") == [f"{FORGE}/commit/"]
    assert GITHUB_TOKEN not in page.source and "ada:" not in page.source

    for event in (shop.root / ".hippo/ledger").rglob("*.yaml"):
        if "put it" in event.read_text():
            event.write_text(event.read_text().replace("source: cli", "source: clerk"))
    shop.commit("Say that the clerk worded both")
    shop.commit("Cache the rates", {"src/rates.py": "CACHE = True\n"}, GIT_COMMITTER_DATE="2099-01-01T00:00Z")
    page = Page(shop.clone(tmp_path / "fresh"))
    assert "put it" not in page.source and "Worded by the clerk" in page["tasks"]
    assert f"Landed again {shop.head()[:10]}" in page["reverts"]


def test_a_note_keeps_its_first_commit_through_a_merge_a_move_and_an_edit(repo):
    text = "---\nid: tip\n---\n# A tip\n\nIt is long enough for git to follow.\n"
    repo.git("switch", "-qc", "side")
    repo.note("a.md", text)
    added = repo.commit("Add a tip", GIT_AUTHOR_NAME="Ada Okafor")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "side")
    repo.git("mv", ".hippo/notes/a.md", ".hippo/notes/b.md")
    repo.commit("Move the tip")
    repo.note("b.md", f"{text}Really.\n")
    edited = repo.commit("Insist")
    said = Page(repo)["note/tip"]
    assert "Written by Ada Okafor" in said
    assert f"Added in {added[:10]} Add a tip" in said and f"Edited in {edited[:10]} Insist" in said


@pytest.mark.parametrize(
    ("remote", "site"),
    [
        ("https://github.com/o/r.git", "GitHub https://github.com/o/r"),
        ("https://me:p@ss@GitHub.com/o/.github/?private_token=x", "GitHub https://github.com/o/.github"),
        ("git@github.com:o/r.js.git", "GitHub https://github.com/o/r.js"),
        ("git@github.com-work:o/r", "GitHub https://github.com/o/r"),
        ("ssh://git@ssh.github.com:443/o/r.git", "GitHub https://github.com/o/r"),
        ("ssh://git@gitlab.example.org:2222/a/b/r.git", "GitLab https://gitlab.example.org/a/b/r"),
        ("http://ci:x@gitea.example.org:3000/o/r", "Gitea http://gitea.example.org:3000/o/r"),
        ("https://me@bitbucket.org/o/r.git", "Bitbucket https://bitbucket.org/o/r"),
        ("codeberg.org:o/r.git", "Codeberg https://codeberg.org/o/r"),
        ("https://github.com:123/secret@example.org/o/r", None),
        ("https://github.com@example.org/o/r", None),
        ("https://github.com/o/../r", None),
        ("git@github-work:o/r", None),
        ("git@example.org:o/r.git", None),
        ("/srv/github.com/o/r", None),
        ("javascript://github.com/o/r", None),
    ],
)
def test_only_a_remote_that_names_a_forge_gives_a_site(remote, site):
    found = parse_remote(remote)
    assert (found and f"{found.layout.name} {found.url}") == site


def test_only_what_is_pushed_is_linked(repo):
    repo.brain.remember("Step three is slow", files=["src/app.py:3-3"])
    pushed = repo.commit("Note it")
    repo.git("remote", "add", "origin", "git@gitlab.example.invalid:o/r.git")
    assert Page(repo).values("data-file-url") == []
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    page = Page(repo)
    assert page.values("data-file-url") == [f"https://gitlab.example.invalid/o/r/-/blob/{pushed}/"]
    assert "L3-3" in page.values("data-forge") and f'"sha">{pushed[:10]}' in page.source
    local = repo.commit(
        "Shift", {"src/app.py": "import os\n" + repo.read("src/app.py"), ".hippo/notes/new.md": "# New\n"}
    )
    page = Page(repo)
    assert page.values("data-file-url") == [f"https://gitlab.example.invalid/o/r/-/blob/{pushed}/"]
    assert not any(page.values("data-forge")) and f"<code>{local[:10]}" in page.source


def test_conflicts_tasks_and_priors(repo):
    brain = repo.brain
    for name, columns in (("a", 80), ("b", 100)):
        repo.note(f"{name}.md", f"The help text wraps at {columns} columns\n")
    brain.add_task("feat/queue", title="Queue the refunds")
    brain.add_task("fix/retry", title="Retry once", deps=["feat/queue"])
    for n, result in enumerate(("accepted", "accepted", "accepted", "revised")):
        brain.log_dispatch(f"d{n}", kind="impl", exec="codex/gpt-5/high", scope="Work")
        brain.log_outcome(f"d{n}", result=result)
    page, (conflict,) = Page(repo), brain.conflicts().conflicts
    for note in conflict.notes:
        assert f"hippo resolve {conflict.id} --keep {note}" in page["conflicts"]
    assert re.search(r"Ready 1 Queue the refunds.*Waiting 1 Retry once.*waits on feat/queue", page["tasks"])
    assert "impl codex/gpt-5/high 3 of 4 75% 30% to 95%" in page["tasks"]


def test_a_dream_is_a_diff_until_it_lands_and_in_a_fresh_clone_too(shop, model, tmp_path):
    (receipt,) = shop.dreams(model)
    for page in (Page(shop), Page(shop.clone(tmp_path / "ci"))):
        assert "-Calls time out after 30 seconds. +Calls time out after 75 seconds." in page["dreams"]
        assert f"hippo review --ok {receipt}" in page["dreams"] and shop.cause[:10] in page["dreams"]
    shop.brain.review(merge=True)
    page = Page(shop)
    assert "Nothing is waiting" in page["dreams"] and f"with the receipt {receipt}" in page["note/gateway"]


@pytest.mark.parametrize("shared", [False, True])
def test_nothing_private_is_on_the_page(shop, model, home, shared):
    said = "the zanzibar cluster now retries five times before failing"
    model.configure(share_transcript_words=shared)
    Transcript(shop.root).ask(f"Note that {said}").edit("src/gateway.py").reply("Zanzibar is done.")
    quoting = f"5 times, as {said}".replace(" cluster", "\ncluster")
    shop.dreams(model, shop.proposal(old="3 times", new=quoting, evidence=["turn:one:1"], reason=said))
    shop.brain.start_session("aider", "s1", task="Zanzibar again")
    shop.brain.end_session(handoff="Zanzibar needs the large runner.")
    shop.brain.remember("The zanzibar help text wraps at 80 columns", personal=True)
    shop.note("wraps.md", "The help text wraps at 100 columns\n")
    shop.note("local.md", f"# Local\n\nRun {shop.root}/run in {home.parent}/bin with {GITHUB_TOKEN}.\n")
    shop.commit(f"Fix the leak of {AWS_KEY}", {"src/gateway.py": "TIMEOUT = 75\nRETRIES = 5\n"})
    shop.brain.add_task("feat/queue", title="Zanzibar, as the clerk put it")
    (event,) = (path for path in (shop.root / ".hippo/ledger").rglob("*.yaml") if "queue" in path.read_text())
    event.write_text(event.read_text().replace("source: cli", "source: clerk"))
    assert shop.found("zanzibar", sources=["notes"]) and shop.found("zanzibar", sources=["sessions"])
    page = Page(shop)
    for private in ("zanzibar", "test@example.com", str(home.parent.parent), GITHUB_TOKEN, AWS_KEY):
        assert private.lower() not in page.source.lower()
    assert ("+A failed call is retried 5 times, as […] +[…]." in page["dreams"]) == shared
    assert ("1 passage from agent sessions" in page["dreams"]) == shared
    assert "Worded by the clerk" in page["tasks"]
    assert "Run ./run in ~/bin" in page["note/local"] and "Fix the leak of" in page["fixes"]


def test_markup_stays_text_and_the_page_loads_nothing(shop, model):
    clean = Page(shop)
    fill_with_markup(shop, model)
    page = Page(shop)
    assert [place for place in PLACES if markup(place) not in page["page"]] == []
    assert "<script>alert(1)</script> {{ 6 * 7 }}" in page["notes"]
    assert any("using the default theme" in warning for warning in page.result.warnings)
    (policy,) = (
        attrs["content"] for _, attrs in page.tags if attrs.get("http-equiv") == "Content-Security-Policy"
    )
    assert policy.startswith("default-src 'none';")
    for kind in ("script", "style"):
        assert page.raw(kind) == clean.raw(kind)
        digest = base64.b64encode(hashlib.sha256(page.raw(kind).encode()).digest()).decode()
        assert f"{kind}-src 'sha256-{digest}';" in policy
    assert not re.search(r"url\(|@import", page.raw("style"))
    assert not {tag for tag, _ in page.tags} & {"img", "iframe", "object", "embed", "form", "base"}
    names = {name for _, attrs in page.tags for name in attrs}
    assert not [name for name in names if name.startswith(("on", "src", "style"))]
    targets = {f"#{name}" for name in page.values("id")}
    assert {href.partition("?")[0] for href in page.values("href")} - targets == {"data:,"}


def test_a_note_reads_the_same_however_it_was_saved_or_is_reported(repo):
    text = "---\ntags: [menu]\n---\n# Café {}\n\n- one\n- `two`\n"
    repo.note("crlf.md", text.format("crlf").replace("\n", "\r\n"))
    repo.note("bom.md", text.format("bom").encode("utf-8-sig"))
    repo.note("wide.md", text.format("wide").encode("utf-16"))
    page = Page(repo)
    for name in ("crlf", "bom"):
        assert page[f"note/{name}"].startswith(f"Café {name} one two Strength")
    assert page.values("data-tag") == ["menu", "menu"]
    assert "1 file among the notes could not be read" in page["notes"]
    assert "wide.md" in "".join(page.result.warnings)


def test_an_empty_brain_says_how_to_fill_each_view_in_the_users_theme(empty):
    empty.brain.init()
    empty.brain.configure("set", "theme", "large-type")
    for starter in (empty.root / ".hippo/notes").rglob("*.md"):
        starter.unlink()
    page = Page(empty)
    assert page.result.notes == 0 and "font-size: 137.5%" in page.raw("style")
    assert "No notes yet" in page["notes"] and "No fixes yet" in page["fixes"] and "No tasks" in page["tasks"]
    assert "hippo ingest records" in page["activity"] and "As a table" not in page["activity"]


def test_the_command_prints_a_path_or_json_and_git_sees_no_change(repo):
    repo.note("a.md", "# A note\n")
    before = repo.status(), repo.git("for-each-ref")
    done = repo.hippo("dashboard")
    path = repo.root / ".git/hippo/dashboard.html"
    assert (done.stdout, done.stderr) == (f"{path}\n", "")
    assert (repo.status(), repo.git("for-each-ref")) == before
    result = repo.json("dashboard", "--out", "public/index.html", cwd="src")
    path = repo.root / "src/public/index.html"
    notes = len(repo.brain.notes().notes)
    assert result == {"path": str(path), "bytes": path.stat().st_size, "notes": notes, "warnings": []}
    assert "is a folder" in repo.error("dashboard", "--out", "src")


def test_out_replaces_an_earlier_page_and_nothing_else(repo):
    theirs = repo.write("index.html", "<p>Our site</p>")
    (repo.root / "link.html").symlink_to(theirs)
    refusals = {
        "index.html": "not an earlier dashboard",
        "link.html": "symbolic link",
        "src/app.py": "does not end in .html",
        "src/app.py/page.html": "is not a folder",
        "a/b/page.html": "there is no folder",
        "a\0.html": "NUL",
        "x" * 300 + ".html": "too long",
    }
    before = repo.status()
    for out, reason in refusals.items():
        with pytest.raises(HippoError, match=reason):
            repo.brain.dashboard(repo.root / out)
    assert (repo.status(), theirs.read_text()) == (before, "<p>Our site</p>")
    repo.brain.dashboard(repo.root / "page.html")
    repo.note("a.md", "# A later note\n")
    repo.brain.dashboard(repo.root / "page.html")
    assert "A later note" in repo.read("page.html")


def test_activity_counts_by_day_week_and_month_and_skips_slips():
    when = [
        "1970-01-01T00:00:00Z",
        "2025-12-31T23:59:59Z",
        "2026-03-01T12:00:00Z",
        "2026-03-02",
        "2031-01-01",
    ]
    spans = build_activity({"Commits": when}, date(2026, 3, 2))
    assert [{k: n for k, n in zip(s.labels, s.series[0].counts, strict=True) if n} for s in spans] == [
        {"2026-03-01": 1, "2026-03-02": 1},
        {"2025-12-29": 1, "2026-02-23": 1, "2026-03-02": 1},
        {"2025-12": 1, "2026-03": 2},
    ]


def test_a_diff_marks_the_words_that_differ():
    lines = diff_lines(" same\n-Wait 30 seconds\n+Wait 75 seconds\n")
    marked = [(line.sign, [text for text, differs in line.pieces if differs]) for line in lines]
    assert marked == [(" ", []), ("-", ["30"]), ("+", ["75"])]
