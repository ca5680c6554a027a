"""Makes each brain, writes its page with the installed command, and runs the checks on it."""

import argparse
import gzip
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Error, sync_playwright

from benchmarks.harness import HIPPO, cost, scratch
from real_browser import brains, checks, journeys

_ANY = (checks.views, checks.phone, checks.dark_mode)
_WITH_NOTES = (checks.search, checks.keyboard, checks.without_scripts)
_BY_BRAIN = {"given": [checks.timings], "generated": [checks.timings], "markup": [checks.markup_stays_text]}
_BRAINS = ("given", "generated", "story", "shallow", "empty", "markup")


def _write(repo: Path, file: Path) -> str:
    before = os.times()
    seconds = cost([HIPPO, "dashboard", "--out", str(file)], repo).seconds
    return f"{seconds:.1f} s ({sum(os.times()[2:4]) - sum(before[2:4]):.1f} s of CPU)"


def _report(name: str, run: Callable[[], str | None]) -> bool:
    try:
        passed, said = True, run() or "ok"
    except (AssertionError, Error) as error:
        passed, said = False, f"FAILED: {error}"
    print(f"  {name.replace('_', ' ')}: {said}", flush=True)
    return passed


def check(browser: Browser, repo: Path, file: Path) -> bool:
    first, again = _write(repo, file), _write(repo, file)
    page = file.read_bytes()
    notes = page.count(b'<article id="note/')
    print(
        f"{file.stem}: {notes:,} notes; {len(page) / 1e6:.2f} MB, {len(gzip.compress(page)) / 1e6:.2f} MB gzipped; "
        f"written in {first}, and again in {again}"
    )
    chosen = [*_ANY, *(_WITH_NOTES if notes else ())]
    chosen += _BY_BRAIN.get(file.stem, ())
    runs = [(each.__name__, partial(each, browser, file)) for each in chosen]
    for journey in journeys.BY_BRAIN.get(file.stem, ()):
        runs.append((journey.__name__, partial(journeys.on_each_device, journey, browser, file)))
    passed = [_report(name, run) for name, run in runs]
    return all(passed)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/check-dashboard")
    parser.add_argument("repo", type=Path, metavar="REPO", help="a repository, with or without a brain")
    parser.add_argument("--notes", type=int, default=10_000, metavar="N", help="the generated brain's size")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="put the pages and screenshots here")
    parser.add_argument("--only", nargs="+", choices=_BRAINS, default=_BRAINS, help="open only these brains")
    given = parser.parse_args()
    if not (chromium := shutil.which("chromium")):
        parser.error("chromium is not on PATH")
    if not (given.repo / ".git").exists():
        parser.error(f"{given.repo} is not the root of a git repository")
    with scratch() as home, sync_playwright() as playwright:
        pages = (given.keep or home).resolve()
        pages.mkdir(parents=True, exist_ok=True)
        # Chromium's sandbox refuses to start as root. Playwright passes --no-sandbox when this is false.
        browser = playwright.chromium.launch(
            executable_path=chromium,
            args=["--disable-gpu", "--disable-quic"],
            chromium_sandbox=os.geteuid() != 0,
        )
        print(f"Chromium {browser.version}")
        makers = {
            "given": partial(brains.given, given.repo),
            "generated": partial(brains.generated, given.notes),
            "story": brains.story,
            "shallow": brains.shallow,
            "empty": brains.empty,
            "markup": brains.full_of_markup,
        }
        passed = [
            check(browser, make(home).root, pages / f"{name}.html")
            for name, make in makers.items()
            if name in given.only
        ]
    sys.exit(0 if all(passed) else "Some checks failed.")


if __name__ == "__main__":
    main()
