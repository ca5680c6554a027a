import pytest

from hippo import globs
from hippo.errors import Malformed


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("src/api/*.{ts,tsx}", "src/api/a.tsx", True),
        ("src/api/*.{ts, tsx}", "src/api/a.tsx", True),
        ("src/api/*.{ts,tsx}", "src/api/v2/a.ts", False),
        ("{src,lib/{a,b}}/**/*.py", "lib/b/x/y.py", True),
        ("src/**/*.py", "src/a.py", True),
        ("*.ts", "web/a.ts", True),
        ("**.ts", "web/a.ts", True),
        ("*.ts", "web/a.tsx", False),
        ("/*.ts", "web/a.ts", False),
        ("packages/*/src", "packages/ui/src/a/b.ts", True),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("src\\api\\*.ts", "src/api/a.ts", True),
        ("**/" * 40 + "b", "a/" * 40 + "c", False),
    ],
)
def test_matching(pattern, path, expected):
    assert globs.matches(pattern, path) is expected


def test_real_names_with_brackets_or_braces_are_not_patterns():
    assert not any(map(globs.is_glob, ["app/[id]/page.tsx", "{{cookiecutter.name}}/setup.py"]))


def test_commas_inside_braces_do_not_split():
    assert globs.split_at_commas("*.{a,b},c,{d,{e,f}}") == ["*.{a,b}", "c", "{d,{e,f}}"]


def test_too_many_alternatives_are_refused():
    with pytest.raises(Malformed, match="more than 256"):
        globs.expand_braces("{a,b}" * 40)
