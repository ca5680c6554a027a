"""Removes what a user has put between `<private>` tags in a conversation."""

from hippo.redact.scanner import compile_lazily

_MARK = "[redacted:private]"
_HINT = r"(?i)</?private"
# An attribute needs a value, so that a placeholder such as `<private key>` is no tag.
_ATTRIBUTE = r"""\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+)"""
# The type argument in `Key<Private>` is none either.
_TAG = rf"(?!(?<=[\w:])<Private>)(?i:<private(?:{_ATTRIBUTE})*\s*>|</private\s*>)"
_CUT = " characters cut …]\n"


def remove_private(text: str, mark: str = _MARK) -> str:
    """Replace each private span with `mark`. Tags may nest, have attributes and be in any case.

    A text may have been cut short, so a span that never closes runs to the end. One that never opened runs
    from the start, or from where `redact_ends` made its cut.
    """
    if "<" not in text or not compile_lazily(_HINT).search(text):
        return text
    pieces: list[str] = []
    depth = position = 0
    for tag in compile_lazily(_TAG).finditer(text):
        if not tag[0].startswith("</"):
            if depth == 0:
                pieces += [text[position : tag.start()], mark]
            depth += 1
        elif depth:
            depth -= 1
        else:
            head, cut, _ = "".join([*pieces, text[position : tag.start()]]).partition(_CUT)
            pieces = [head, cut, mark] if cut else [mark]
        position = tag.end()
    return "".join(pieces) + ("" if depth else text[position:])
