"""Renders a note's markdown as HTML that loads nothing, runs nothing, and links only within the page."""

import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from hippo.notes.format.markdown import WIKI_LINK
from hippo.reports.dashboard.scrub import Scrub
from hippo.safe_text import shorten

Resolve = Callable[[str], str | None]
"""Given a link as `Note.links` has it, returns the address of its note on the page."""

# Parsing a megabyte of brackets takes many seconds.
_MAX_PARSED = 100_000
_MAX_ADDRESS = 200
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
# With HTML off these rules match nothing, but would still be tried on every line.
_PARSER.disable(["html_block", "html_inline"])
_SIDES = {"+": "ins", "-": "del"}


def title_html(title: str) -> str:
    """Render a title as HTML.

    Only code spans and escapes are interpreted, since a title is as often a commit's subject as markdown.
    """
    parts = re.split(r"``?([^`]+)``?", title)
    return "".join(
        f"<code>{escape(part)}</code>" if index % 2 else escape(re.sub(r"\\([<(\[_*#])", r"\1", part))
        for index, part in enumerate(parts)
    )


class Prose:
    """Renders markdown safely: tags come from the parser's closed list, and no attribute is copied from a
    note.
    """

    def __init__(self, scrub: Scrub, resolve: Resolve) -> None:
        self._scrub, self._resolve = scrub, resolve

    def html(self, markdown: str) -> str:
        """Return the scrubbed markdown as HTML. A very long text is shown preformatted."""
        text = self._scrub(markdown)
        if len(text) > _MAX_PARSED:
            return f"<pre>{escape(text)}</pre>"
        return "".join(map(self._block, _PARSER.parse(text)))

    def _text(self, text: str) -> str:
        r"""Scrub and escape parsed text.

        It is scrubbed again because undoing an escape such as `\_` can complete a credential or a path.
        """
        return escape(self._scrub(text), quote=False)

    def _block(self, token: Token) -> str:
        if token.type == "inline":
            return "".join(self._inline(token.children or []))
        if token.type in ("fence", "code_block"):
            lines = escape(token.content.rstrip("\n"), quote=False).split("\n")
            if token.info.strip() == "diff":
                lines = [f"<{s}>{line}</{s}>" if (s := _SIDES.get(line[:1])) else line for line in lines]
            return "<pre>\n" + "\n".join(lines) + "</pre>\n"
        if token.hidden:
            return "\n" if token.nesting < 0 else ""
        # The page's own headings take the first three levels.
        tag = f"h{min(max(int(token.tag[1]) + 2, 4), 6)}" if token.type.startswith("heading") else token.tag
        if token.nesting < 0:
            return f"</{tag}>\n"
        return f'<ol start="{int(token.attrs["start"])}">' if "start" in token.attrs else f"<{tag}>"

    def _inline(self, tokens: Sequence[Token]) -> Iterator[str]:
        closing = ""
        for index, token in enumerate(tokens):
            if token.type == "text":
                yield self._text(token.content) if closing else self._with_wiki_links(token.content)
            elif token.type == "code_inline":
                yield f"<code>{self._text(token.content)}</code>"
            elif token.type == "image":
                label = self._text(token.content) or self._address(str(token.attrs["src"]))
                yield f'<span class="aside">[image: {label}]</span>'
            elif token.type == "link_open":
                opening, closing = self._link(str(token.attrs["href"]), tokens[index + 1].content)
                yield opening
            elif token.type == "link_close":
                yield closing
                closing = ""
            elif token.type.endswith("break"):
                yield "<br>\n" if token.type == "hardbreak" else "\n"
            elif token.markup == "__":
                yield "__"  # In notes about code, `__init__` is a name far more often than it is bold.
            else:
                yield f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"

    def _address(self, href: str) -> str:
        return escape(shorten(self._scrub(unquote(href)), _MAX_ADDRESS))

    def _link(self, href: str, label: str) -> tuple[str, str]:
        """Return a link's opening and closing HTML. A link that leaves the page is shown as text."""
        if address := self._resolve(unquote(href.partition("#")[0])):
            return f'<a href="{escape(address)}">', "</a>"
        aside = "" if label == unquote(href) else f' <span class="aside">({self._address(href)})</span>'
        return "<span>", f"</span>{aside}"

    def _with_wiki_links(self, text: str) -> str:
        def linked(match: re.Match[str]) -> str:
            address = self._resolve(f"[[{match[1].strip()}]]")
            label = match[0][2:-2].rpartition("|")[2].strip() or match[1]
            return f'<a href="{escape(address)}">{escape(label)}</a>' if address else escape(match[0])

        if "[[" not in text:
            return self._text(text)
        text, pieces, done = self._scrub(text), [], 0
        for match in WIKI_LINK.finditer(text):
            pieces += [escape(text[done : match.start()], quote=False), linked(match)]
            done = match.end()
        return "".join(pieces) + escape(text[done:], quote=False)
