"""What a reader does with a page. Each check is given the browser and the page's file."""

import re
import statistics
from pathlib import Path

from playwright.sync_api import Browser, Page, expect

from real_browser.visit import PHONE, go, visit
from tests.reports.dashboard_page import PLACES, markup

VIEWS = ("overview", "notes", "fixes", "reverts", "links", "dreams", "conflicts", "tasks", "activity")
RUNS = 5


def _tour(page: Page, file: Path, name: str) -> None:
    for view in VIEWS:
        go(page, f"#{view}")
        expect(page.locator(".view:visible")).to_have_id(view)
        width = page.evaluate("document.documentElement.scrollWidth")
        assert width <= page.viewport_size["width"], f"{view} is {width} pixels wide"
        page.screenshot(path=file.with_name(f"{file.stem}-{name}-{view}.png"))


def _last_title(page: Page) -> str:
    """Of the active note that the list would reach last."""
    active = "#all-notes > article:not([data-flags=retired], [data-flags=superseded])"
    return page.locator(f"{active} > h3").last.text_content()


def views(browser: Browser, file: Path) -> None:
    with visit(browser, file, "#overview") as page:
        expect(page.locator("h1")).to_be_in_viewport()
        _tour(page, file, "desktop")
        for odd in (
            "#nowhere",
            "#note/%",
            "#notes?sort=__proto__&show=x",
            "#activity?span=length",
            "#fixes?in=x/",
            "#notes?at=x",
            "#reverts?commit=x",
        ):
            go(page, odd)
            expect(page.locator(".view:visible")).to_have_count(1)


def phone(browser: Browser, file: Path) -> None:
    with visit(browser, file, **PHONE) as page:
        _tour(page, file, "phone")
        page.tap("nav a[href='#notes']")
        if page.locator("#browser").count():
            page.locator("#results a").first.tap()
            expect(page.locator("#detail h3")).to_be_in_viewport()
            expect(page.locator("#results")).to_be_hidden()
            page.tap("#back")
            expect(page.locator("#results")).to_be_visible()


def dark_mode(browser: Browser, file: Path) -> None:
    def is_dark() -> bool:
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return sum(map(int, re.findall(r"\d+", colour))) < 3 * 128

    with visit(browser, file, color_scheme="dark") as page:
        assert is_dark(), "the system's dark mode is not followed"
        _tour(page, file, "dark")
        page.press("#mode", "Enter")
        assert not is_dark(), "the button does not switch to light"
        page.reload()
        assert not is_dark(), "the choice is forgotten"


def search(browser: Browser, file: Path) -> None:
    with visit(browser, file) as page:
        title = _last_title(page)
        page.fill("#query", title.swapcase())
        expect(page.locator("#results strong", has_text=title).first).to_be_visible()
        expect(page.locator("#results mark").first).to_be_visible()
        found = page.locator("#found").text_content()
        page.reload()
        expect(page.locator("#found")).to_have_text(found)
        page.fill("#query", "qqxqq (*[\\")
        expect(page.locator("#nothing")).to_be_visible()


def keyboard(browser: Browser, file: Path) -> None:
    def tab_to(selector: str) -> None:
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        raise AssertionError(f"Tab does not reach {selector}")

    with visit(browser, file) as page:
        press, rows = page.keyboard.press, page.locator("#results a")
        press("Tab")
        expect(page.locator(".skip")).to_be_focused()
        for number, view in enumerate(VIEWS, 1):
            press(str(number))
            expect(page.locator(".view:visible")).to_have_id(view)
        press("/")
        page.keyboard.type("e")
        press("Enter")
        expect(rows.first).to_be_focused()
        for key, at in (("j", 1), ("ArrowUp", 0), ("ArrowDown", 1), ("k", 0)) if rows.count() > 1 else ():
            press(key)
            expect(rows.nth(at)).to_be_focused()
            expect(page.locator("#detail h3")).to_have_text(rows.nth(at).locator("strong").text_content())
        press("Enter")
        expect(page).to_have_url(re.compile("#note/"))
        expect(page.locator("#detail")).to_be_focused()
        press("Escape")
        expect(rows.first).to_be_focused()
        expect(page.locator("#query")).to_have_value("e")
        if page.locator("#hotspots").count():
            press("3")
            tab_to("#large-map a[href*='file=']")
            press("Enter")
            expect(page.locator("#hotspots [open] summary")).to_be_focused()
        if page.locator("#graph").count():
            press("5")
            tab_to("#graph a")
            press("Enter")
            expect(page.locator("#neighbours h3")).to_be_focused()
            tab_to("#neighbours a[href^='#note/']")
            press("Enter")
            expect(page.locator("#detail")).to_be_focused()


def without_scripts(browser: Browser, file: Path) -> None:
    with visit(browser, file, java_script_enabled=False) as page:
        expect(page.locator(".view:visible")).to_have_count(len(VIEWS))
        expect(page.locator("#all-notes h3").first).to_be_visible()


def markup_stays_text(browser: Browser, file: Path) -> None:
    """With the page's content security policy off, which would otherwise hide a slip in escaping."""
    with visit(browser, file, bypass_csp=True) as page:
        notes = page.evaluate("[...document.querySelectorAll('#all-notes > article')].map((a) => `#${a.id}`)")
        typed = (f"#notes?{name}={markup('address')}" for name in ("q", "tag", "file"))
        seen = ""
        for address in (*(f"#{view}" for view in VIEWS), *notes, "#notes?q=img", *typed):
            go(page, address)
            if address == "#fixes":
                for summary in page.locator("#hotspots summary").all():
                    summary.click()
            seen += page.locator("main").inner_text()
            expect(
                page.locator("img, [onerror], body script, body style, body [href]:not([href^='#'])")
            ).to_have_count(0)
        missing = [place for place in (*PLACES, "address") if markup(place) not in seen]
        assert not missing, f"not shown as text: {missing}"


def timings(browser: Browser, file: Path) -> str:
    """Medians over fresh windows, by the page's own clock, each up to the next frame."""
    frame = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
    typing = f"""async (text) => {{
        const [query, start] = [document.getElementById("query"), performance.now()];
        query.value = text;
        query.dispatchEvent(new Event("input"));
        {frame}
        return performance.now() - start;
    }}"""
    runs = []
    for _ in range(RUNS):
        with visit(browser, file) as page:
            loaded = page.evaluate(f"async () => {{ {frame} return performance.now(); }}")
            runs.append((loaded, page.evaluate(typing, "e"), page.evaluate(typing, "re")))
    load, first, later = map(statistics.median, zip(*runs, strict=True))
    return f"opens in {load:.0f} ms; a search at once takes {first:.0f} ms, and the next {later:.0f} ms"
