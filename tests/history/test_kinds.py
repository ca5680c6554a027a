"""What a commit is taken for, and what a file is."""

import pytest

from hippo.git.log import LogEntry, PathChange
from hippo.history.format.kinds import classify_commit
from hippo.history.format.roles import role_of
from hippo.index.commit_index import Commit


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("fix(api): wrong total", "fix"),
        ("fix!: wrong total", "fix"),
        ("http2: don't reuse a closed stream", "fix"),
        ("[core] Fixed the lock release on error (#12)", "fix"),
        ("Fix date formatting before 1970", "fix"),
        ("Fix version comparison", "fix"),
        ("Add missing null check|It crashed on an empty cart.", "fix"),
        ("Close the socket first|Otherwise the descriptor leaks.", "fix"),
        ("Roll back the transaction on error|Rows were left locked, so later writes failed.", "fix"),
        ('Round half to even|Fixes: 0123abc456 ("Add totals")', "fix"),
        ("修复连接泄漏", "fix"),
        ('Revert "Cache totals"', "revert"),
        ("revert: cache totals", "revert"),
        ("refactor: split the parser|Two callers need tokens alone.", "refactor"),
        ("Move retries into the client|Because each caller had its own loop.", "refactor"),
        ("Move retries into the client", None),
        ("fix: crash when the changelog is empty", "fix"),
        ("fix: typo in header name broke authentication", "fix"),
        ("fix(release): stop publishing twice", "fix"),
        ("Update timeout to 2.5 seconds to fix deadlock", "fix"),
        ("Round before charging|Otherwise the total is a cent over the invoice.", "fix"),
        ("Allow injection of a clock", None),
        ("feat: add refunds|Fixes #3, where refunds failed.", None),
        ("Add error pages", None),
        ("Fix typo in error message", None),
        ("docs: fix the broken example", None),
        ("fix(deps): update left-pad", None),
        ("Bump requests from 2.1 to 2.2|Fixes a crash.", None),
        ("Update lodash to 4.17.21|Fixes a vulnerability.", None),
        ("Release 1.2.0|Fixes a crash and a leak.", None),
        ("chore(release): 1.2.0|Fixes a crash and a leak.", None),
        ("Fix formatting", None),
        ("style: fix imports", None),
        ("Run black to fix the broken build", None),
        ("🐛 Portions with no guests", "fix"),
        ("🚑️ Portions with no guests", "fix"),
        (":bug: Portions with no guests", "fix"),
        ("bookmark: fix the order", "fix"),
        ("BUG: portions with no guests", "fix"),
        ("[FIX] cake: portions with no guests", "fix"),
        ("✨ Handle parties that have no guests|Otherwise they crash.", None),
        (":sparkles: Avoid errors with no guests", None),
        ("✏️ Fix the name of the guest list", None),
        ("⏪️ Temporarily take out the cache", "revert"),
        ("解决没有客人时分蛋糕报错的问题", "fix"),
        ("修復沒有客人時分蛋糕的錯誤", "fix"),
        ("【core】修复Cake类NPE", "fix"),
        ("fix：没有客人", "fix"),
        ("新增按人数分蛋糕的方法", None),
        ("修正方法注释", None),
        ("客がいないと落ちる不具合に対応", "fix"),
        ("エラーの一覧を追加する", None),
        ("キャッシュの変更を元に戻す", "revert"),
        ("손님이 없을 때 오류 수정", "fix"),
        ("Исправлено деление на ноль", "fix"),
        ("Absturz ohne Gäste behoben", "fix"),
        ("Corrige la division sans invités", "fix"),
        ("Add a button to revert the form", None),
        ("🐛 Revert the form when its dialog closes", "fix"),
        ("fix: revert #12, which broke forms", "revert"),
        ("失敗したらエラーを記録するようにする", None),
        ('Reapply "Fix portions"', None),
        ("Document `fix_imports`", None),
        ("Round portions down (fix #12)", "fix"),
        ("Round portions down|Reported-by: A", "fix"),
        ("Implement portions|Fixes #12", None),
        ("Add a regression test for portions", None),
        ("Portions (#4)|* add portions\n\n* fix the crash\n\n* fix the build", None),
    ],
)
def test_kinds(message, kind):
    title, _, body = message.partition("|")
    commit = Commit(1, "a", ("b",), 0, 0, "", False, False, title, body)
    entry = LogEntry(
        "a", ("b",), 0, 0, "A", "a@example.com", f"{title}\n\n{body}", (PathChange("M", "src/a.py"),)
    )
    assert classify_commit(commit, entry).kind == kind


CHANGELOG = (
    "# Changes\n\n## 1.1\n\n### Added\n\n- Cakes can be round.\n{}\n### Fixed\n\n- Icing stays on.\n{}"
)
ENTRY = "- Portions for a party of none.\n"
CHANGESET = "---\n'cake': {}\n---\n\n{}\n"


def last_commit(repo):
    return repo.brain._run(lambda view: view.commits.get(repo.head()))


@pytest.mark.parametrize(
    ("title", "more", "kind"),
    [
        ("Portions", {}, ""),
        ("Portions", {"CHANGELOG.md": CHANGELOG.format("", ENTRY)}, "fix"),
        ("Handle errors properly", {"CHANGELOG.md": CHANGELOG.format(ENTRY, "")}, ""),
        ("Portions", {"changelog/4.bugfix.rst": ENTRY}, "fix"),
        ("Handle errors properly", {"changelog/4.feature.rst": ENTRY}, ""),
        (
            "Portions",
            {".changeset/red.md": CHANGESET.format("patch", "fix: portions for a party of none")},
            "fix",
        ),
        ("Handle errors properly", {".changeset/red.md": CHANGESET.format("minor", "Portions for none")}, ""),
        ("Portions when nobody comes", {}, ""),
        (
            "Portions when nobody comes",
            {"tests/test_cake.py": "def test_none():\n    assert portion([]) == 0\n"},
            "fix",
        ),
        (
            "Portions when nobody comes",
            {
                "tests/test_cake.py": "def test_none():\n    assert portion([]) == 0\n",
                "icing.py": "bake()\n" * 20,
            },
            "",
        ),
    ],
)
def test_the_diff_decides_where_the_message_does_not(repo, title, more, kind):
    repo.commit("Bake", {"cake.py": "size = 1\n", "CHANGELOG.md": CHANGELOG.format("", "")})
    repo.commit(title, {"cake.py": "size = max(1, guests)\n", **more})
    assert last_commit(repo).kind == kind


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("Merge commit from fork\n\n* Drop the cookie\n\n* Add tests", "Drop the cookie"),
        ("Merge pull request from GHSA-abcd-efgh-jkmp", "Fix a vulnerability (GHSA-abcd-efgh-jkmp)"),
        ("Drop the cookie\n\nCVE-2025-12345", "Drop the cookie"),
        ("🔒️ Drop the cookie", "🔒️ Drop the cookie"),
    ],
)
def test_security_fixes(repo, message, title):
    repo.commit("Bake", {"cake.py": "size = 1\n"})
    repo.commit(message, {"cake.py": "size = 2\n"})
    commit = last_commit(repo)
    assert (commit.kind, bool(commit.security), commit.title) == ("fix", True, title)


def test_roles():
    roles = {
        "code": [
            "src/history.py",
            "lib/latest.js",
            "src/changes/apply.go",
            "contest.c",
            "src/_pytest/main.py",
            "shop/src/main/java/com/example/Cart.java",
        ],
        "test": [
            "tests/data/test12",
            "a_test.go",
            "a.spec.ts",
            "src/CartTest.java",
            "packages/kit/test/apps/basics/src/app.css",
            "packages/ui/src/__fixtures__/page.js",
            "playgrounds/basic/main.js",
            "tests-integration/snapshots/a.js",
            "app/src/androidTest/Screen.kt",
        ],
        "changelog": ["CHANGES.rst", "History.md", "changelog/12.bugfix.rst"],
        "docs": ["README", "docs/conf.py", "a.md", "packages/ui/examples/a.js", "docs_src/first/main.py"],
        "build": ["CMakeLists.txt", ".github/workflows/ci.yml", "requirements-dev.txt"],
        "generated": ["package-lock.json", "go.sum", "vendor/a.go", "a.min.js"],
    }
    assert {
        role: [path for path in paths if role_of(path).value == role] for role, paths in roles.items()
    } == roles
