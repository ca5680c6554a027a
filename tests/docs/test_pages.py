import re

import pytest

from hippo import config
from scripts import reference
from tests.docs.pages import PAGES, ROOT, inline, tokens


def anchors(page):
    found = tokens(page)
    titles = (found[n + 1].content for n, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    for token in inline(page, "link_open", "image"):
        if "://" not in (target := token.attrGet("href") or token.attrGet("src")):
            path, _, anchor = target.partition("#")
            yield (
                ((ROOT / page).parent / path).resolve().relative_to(ROOT).as_posix() if path else page,
                anchor,
            )


def test_every_link_resolves():
    broken = [
        (page, path, anchor)
        for page in PAGES
        for path, anchor in links(page)
        if not (ROOT / path).exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {path for path, _ in links("README.md")} == set()


def test_every_setting_is_described():
    assert (
        set(config.KEYS) - {span.content for span in inline("docs/configuration.md", "code_inline")} == set()
    )


@pytest.mark.parametrize("name", reference.PAGES)
def test_the_reference_is_current(name):
    written = (ROOT / "docs" / name).read_text(encoding="utf-8")
    assert written == reference.PAGES[name](), "run scripts/reference.py"
