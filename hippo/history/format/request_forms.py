"""Takes the text of a pull request's form out of a commit's description."""

import re

_FORM_HEADING = re.compile(
    r"(?i)#+ .*\b(?:checklist|test plan|testing|tests|verification|validation|screenshots?|how to test|type of change)\b"
)
_CHECKBOX = re.compile(r"(?m)^\s*[*-] \[[ xX]\] ")


def without_form(body: str) -> str:
    """Return a description without what a pull request's form added: its hints, checklists and test plans."""
    if "<!--" not in body and "#" not in body and "] " not in body:
        return body
    body = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", body)
    sections = (each for each in re.split(r"(?m)^(?=#{2,6} )", body) if not _FORM_HEADING.match(each))
    paragraphs = re.split(r"\n[ \t]*\n", "".join(sections))
    return "\n\n".join(paragraph for paragraph in paragraphs if not _CHECKBOX.search(paragraph))
