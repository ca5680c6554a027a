"""A reader's steps through a brain whose content is known. Each is taken on a desktop, on a phone and in dark mode."""

import re
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, Error, Locator, Page, expect

from real_browser.brains import MANY_FIXES
from real_browser.visit import DESKTOP, PHONE, go, visit
from tests.reports.dashboard_page import FORGE

_DEVICES = {"desktop": DESKTOP, "phone": PHONE, "dark": DESKTOP | {"color_scheme": "dark"}}
_LESSON = "Fix descriptor leak in pool"


def on_each_device(journey: Callable[[Page], None], browser: Browser, file: Path) -> None:
    for name, device in _DEVICES.items():
        with visit(browser, file, **device) as page:
            try:
                journey(page)
                width = page.evaluate("document.documentElement.scrollWidth")
                assert width <= page.viewport_size["width"], f"the page is {width} pixels wide"
            except (AssertionError, Error) as error:
                raise AssertionError(f"{name}: {error}") from error
            finally:
                page.screenshot(path=file.with_name(f"{file.stem}-{name}-{journey.__name__}.png"))


def _open_note(page: Page, title: str) -> Locator:
    go(page, "#notes")
    page.locator("#results a", has_text=title).click()
    expect(page.locator("#detail h3")).to_have_text(title)
    expect(page.locator("#detail")).to_be_visible()
    return page.locator("#detail")


def _expect_view(page: Page, name: str) -> None:
    expect(page.locator(".view:visible")).to_have_id(name)


def _expect_visible_focus(target: Locator) -> None:
    expect(target).to_be_focused()
    expect(target).to_be_in_viewport()
    expect(target).to_have_css("outline-style", "solid")
    box = target.bounding_box()
    assert min(box["width"], box["height"]) > 10, f"the focus is on a box of {box}"


def _search(page: Page, text: str) -> None:
    page.keyboard.press("/")
    page.keyboard.type(text)


def a_note_has_its_author_commit_and_date(page: Page) -> None:
    lesson = _open_note(page, _LESSON)
    expect(lesson).to_contain_text(re.compile(rf"\w{{10}} {_LESSON} · Ada Okafor · 2024-03-05"))
    written = _open_note(page, "Proxy fact A")
    expect(written).to_contain_text(re.compile(r"by Noor Haddad on 2024-06-07\s*Added in\w{10} Write down"))


def the_focus_is_visible(page: Page) -> None:
    tasks, fixes = (page.locator(f"nav a[href='#{name}']") for name in ("tasks", "fixes"))
    tasks.press("Enter")
    _expect_visible_focus(tasks)
    page.keyboard.press("3")
    _expect_visible_focus(fixes)
    folder = page.locator("#large-map a[href='#fixes?in=src%2F']")
    folder.press("Enter")
    _expect_visible_focus(page.locator("#crumbs strong", has_text="src"))
    page.go_back()
    _expect_visible_focus(folder)
    page.go_back()
    _expect_visible_focus(tasks)


def escape_goes_back(page: Page) -> None:
    for key in ("3", "8", "Escape"):
        page.keyboard.press(key)
    _expect_view(page, "fixes")
    _search(page, "proxy")
    _expect_view(page, "notes")
    page.keyboard.press("Escape")
    _expect_view(page, "fixes")
    note = _open_note(page, _LESSON)
    _search(page, "proxy")
    expect(page.locator("#found")).to_have_text("4 notes")
    page.keyboard.press("Escape")
    expect(note.locator("h3")).to_have_text(_LESSON)
    expect(note).to_be_visible()


def escape_goes_up_from_a_sent_address(page: Page) -> None:
    address = page.url.partition("#")[0]
    page.goto("about:blank")
    page.goto(f"{address}#note/limits")
    page.keyboard.press("Escape")
    _expect_visible_focus(page.locator("#results a", has_text="Limits are in one file"))
    for _ in range(3):
        page.keyboard.press("Escape")
    _expect_view(page, "overview")


def a_reload_keeps_the_note(page: Page) -> None:
    _search(page, "proxy")
    for key in ("Enter", "j", "j"):
        page.keyboard.press(key)
    third = page.locator("#results strong").nth(2).text_content()
    page.reload()
    expect(page.locator("#results [aria-current] strong")).to_have_text(third)
    expect(page.locator("#detail h3")).to_have_text(third)
    for key in ("Enter", "j"):
        page.keyboard.press(key)
    fourth = page.locator("#results strong").nth(3).text_content()
    page.reload()
    expect(page.locator("#detail h3")).to_have_text(fourth)
    expect(page.locator("#found")).to_have_text("4 notes")


def back_keeps_the_row_and_the_place(page: Page) -> None:
    go(page, "#fixes")
    page.click("#more-files")
    row = page.locator("[data-path='src/handles.py']")
    row.locator("summary").click()
    link = row.get_by_text("1 note on this file")
    link.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    assert top > 0, "the row should be below the first screen"
    link.click()
    _expect_view(page, "notes")
    page.go_back()
    _expect_visible_focus(link)
    assert page.evaluate("scrollY") == top, "the page is scrolled to another place"


def every_fix_of_a_file_can_be_seen(page: Page) -> None:
    go(page, "#fixes")
    row = page.locator("[data-path='src/busy.py']")
    row.locator("summary").click()
    row.get_by_role("button", name=f"Show all {MANY_FIXES} fixes").click()
    expect(row.locator(f"li a[href^='{FORGE}/commit/']:visible")).to_have_count(MANY_FIXES)


def lessons_follow_a_rename(page: Page) -> None:
    go(page, "#fixes?file=src/handles.py")
    page.get_by_text("1 note on this file").click()
    page.locator("#results a", has_text=_LESSON).click()
    expect(page.locator("#detail [data-file]")).to_contain_text("src/handles.py")
    expect(page.locator("#detail .stale")).to_have_count(0)


def merged_tasks_have_their_warnings(page: Page) -> None:
    page.get_by_role("link", name="2 warnings").click()
    expect(page.locator("#tasks .notice:visible")).to_contain_text(["dependency cycle", "task id fix/twice"])
    expect(page.get_by_text("see the warning above")).to_have_count(3)


def a_conflict_shows_its_two_sentences(page: Page) -> None:
    go(page, "#conflicts")
    expect(page.locator(".sides blockquote:visible")).to_have_text(
        ["Nothing ships in the days before a weekend.", "Releases go out every Friday."]
    )


def a_stale_note_says_how_to_edit_or_retire_it(page: Page) -> None:
    for title, name in (("Limits are in one file", "limits"), ("Signing in", "doubted")):
        commands = _open_note(page, title).locator(".command:visible")
        expect(commands).to_have_text([f"hippo {verb} {name}" for verb in ("verify", "edit", "forget")])
    expect(page.locator("#detail")).to_contain_text("has left the code: old_login")


def a_question_or_an_author_finds_notes(page: Page) -> None:
    for text, title in (
        ("proxy?", "Proxy fact"),
        ("what is the (proxy)?", "Proxy fact"),
        ("okafor", _LESSON),
    ):
        page.fill("#query", text)
        expect(page.locator("#results a:visible").first).to_contain_text(title)
        expect(page.locator("#results mark").first).to_be_visible()


def what_was_reverted_is_shown(page: Page) -> None:
    page.locator("#overview").get_by_role("link", name="Cache the rates").click()
    revert = page.locator(".revert:visible")
    expect(revert).to_contain_text("Customers were charged at the rate of the day before.")
    expect(revert.locator(f"a[href^='{FORGE}/commit/']")).to_have_count(2)


def commits_and_files_link_to_the_forge(page: Page) -> None:
    links = _open_note(page, _LESSON).locator("a:not([href^='#'])")
    hrefs = " ".join(link.get_attribute("href") for link in links.all()).replace(FORGE, "")
    blob = r"/blob/\w{40}/"
    assert re.fullmatch(rf"{blob}src/handles.py#L\d+-L\d+ /commit/\w{{10}} {blob}.hippo/\S+", hrefs), hrefs


def mined_lessons_and_anchors_wait(page: Page) -> None:
    page.get_by_role("link", name="changes to review").click()
    expect(page.locator(".waiting:visible")).to_contain_text(["leak in cart", "follows its moved code"])


def a_shallow_clone_says_so(page: Page) -> None:
    expect(page.locator("#overview .notice", has_text="shallow clone")).to_be_in_viewport()
    expect(page.locator("#overview")).not_to_contain_text("fixes in the history")


def activity_says_what_would_fill_it(page: Page) -> None:
    go(page, "#activity")
    expect(page.locator(".chart svg:visible")).to_have_count(0)
    expect(page.locator(".blank:visible")).to_contain_text(["commit", "hippo remember", "hippo dream"])


BY_BRAIN = {
    "story": (
        a_note_has_its_author_commit_and_date,
        the_focus_is_visible,
        escape_goes_back,
        escape_goes_up_from_a_sent_address,
        a_reload_keeps_the_note,
        back_keeps_the_row_and_the_place,
        every_fix_of_a_file_can_be_seen,
        lessons_follow_a_rename,
        merged_tasks_have_their_warnings,
        a_conflict_shows_its_two_sentences,
        a_stale_note_says_how_to_edit_or_retire_it,
        a_question_or_an_author_finds_notes,
        what_was_reverted_is_shown,
        commits_and_files_link_to_the_forge,
        mined_lessons_and_anchors_wait,
    ),
    "shallow": (a_shallow_clone_says_so,),
    "empty": (activity_says_what_would_fill_it,),
}
