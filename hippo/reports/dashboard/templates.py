"""Fills in templates/dashboard/. Every text is scrubbed and escaped here, unless it is marked as HTML."""

import base64
import hashlib
import io
import shlex
from collections.abc import Mapping
from functools import cache

import jinja2
from markupsafe import Markup

from hippo import files, times
from hippo.packs.format.theme import Theme
from hippo.reports.dashboard.markdown import title_html
from hippo.reports.dashboard.scrub import Scrub
from hippo.safe_text import one_line, pluralise

_STYLES = ("page.css", "notes.css", "views.css")
_SCRIPTS = (
    "dom.js",
    "forge.js",
    "search.js",
    "notes.js",
    "treemap.js",
    "fixes.js",
    "graph.js",
    "router.js",
    "app.js",
)


def _allowed(source: str) -> str:
    """Return the Content Security Policy source that allows this inline script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def render(facts: Mapping[str, object], theme: Theme, scrub: Scrub) -> bytes:
    """Return the page's HTML, with its styles and scripts inline under a Content Security Policy."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(files.templates_folder() / "dashboard"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: scrub(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=pluralise,
        number="{:,}".format,
        percent="{:.0%}".format,
        day=lambda time: (time if isinstance(time, str) else times.iso_from_epoch(time))[:10],
        line=lambda text, limit=160: one_line(scrub(text), limit),
        word=lambda text: shlex.quote(scrub(text)),
        cached=cache,
        heading=lambda title: Markup(title_html(scrub(title))),
    )
    style = "\n".join(
        [
            environment.get_template("theme.css").render(theme=theme),
            *(files.read_template(f"dashboard/{name}") for name in _STYLES),
        ]
    )
    script = "\n".join(['"use strict";', *(files.read_template(f"dashboard/{name}") for name in _SCRIPTS)])
    policy = (
        f"default-src 'none'; script-src {_allowed(script)}; style-src {_allowed(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    parts = {"style": Markup(style), "script": Markup(script), "policy": Markup(policy)}
    # As one string and the list of its pieces, the page would take several times its size in memory.
    page, pieces = io.BytesIO(), environment.get_template("page.html").stream(**facts, **parts)
    pieces.enable_buffering(1000)
    pieces.dump(page, "utf-8", "replace")
    return page.getvalue()
