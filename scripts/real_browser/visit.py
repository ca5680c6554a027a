"""One page in one browser window, with all that it must never do written down."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page

DESKTOP = {"viewport": {"width": 1200, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


@contextmanager
def visit(browser: Browser, file: Path, address: str = "", **device: Any) -> Iterator[Page]:
    """Fails on a console message, an exception, a dialog, or a request for anything but the file."""
    faults: list[str] = []
    with browser.new_context(offline=True, **DESKTOP | device) as context:
        page = context.new_page()
        page.on("console", lambda message: faults.append(f"console: {message.text}"))
        page.on("pageerror", lambda error: faults.append(f"exception: {error}"))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda sent: faults.append(f"request: {sent.url.partition('#')[0]}"))
        page.goto(file.as_uri() + address)
        try:
            yield page
        finally:
            faults = [fault for fault in faults if fault != f"request: {file.as_uri()}"]
            assert not faults, faults


def go(page: Page, address: str) -> None:
    """Returns once the page has drawn what the address names."""
    page.evaluate(
        """(address) => new Promise((done) => {
            if (location.hash === address) return done();
            addEventListener("hashchange", () => requestAnimationFrame(done), { once: true });
            location.hash = address;
        })""",
        address,
    )
