"""Finds a secret by the name that it is given, in settings, code, command lines, SQL and prose."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from hippo.redact import values
from hippo.redact.key_names import Secrecy, secrecy_of
from hippo.redact.scanner import Rule, SecretSpan, compile_lazily, text_after, text_before

QUOTED = (
    r"(?:[bru@LN]|\$)?(?:\\\"(?P<escaped>[^\"\\\n]{1,10000}+)\\\"|\"(?P<double>(?>(?:[^\"\\\n]|\\.){1,10000}))\""
    r"|'(?P<single>[^'\n]{1,10000}+)'|`(?P<ticked>[^`\n]{1,10000}+)`|[“‘](?P<curly>[^”’\n]{1,10000}+)[”’])"
)
"""A string in any kind of quotes. The one group that takes part is its content."""
VALUE = rf"(?:{QUOTED}|(?P<bare>(?>(?:[^\s\"'`\\]|\\(?![nrt\"'\s]))+)))"
"""A string in quotes, or else the group `bare`, which runs to the next space."""

_NAME_END = r"(?![Aa]uthor|[Aa]uthenti|[Pp]ass(?:ed|ing|es)\b)(?P<name>[\w.-]{1,60}+)[\\\"'`\]*]{0,4}+"
_NEXT_LINE = r"[ \t]*+\r?\n[ \t+]*+"
# The ways in which a name can be joined to its value. The first that fits is taken.
_JOINS = (
    # <add key="Password" value="x"/>, or name and value on two lines, as in Kubernetes.
    rf"(?P<pair>,?(?:{_NEXT_LINE}|[ \t]{{1,8}})\\?\"?(?i:value|ParameterValue)\\?\"?[ \t]*[:=][ \t]*)",
    r"(?P<tags></(?:name|key)>\s{0,40}<(?:value|string)>)",
    r"(?P<hcl> \{(?:[^{}]{0,200}?\s)?default[ \t]*=[ \t]*)",
    r"(?P<element>(?: [^<>\n]{1,80})?>(?:<!\[CDATA\[)?(?=[^<\n]{1,400}(?:</|\]\]>)))",
    rf"(?P<block>:[ \t]*[|>][+-]?{_NEXT_LINE})",
    rf"(?P<wrapped>[ \t]*=\(?{_NEXT_LINE}(?=[\"']))",
    r"(?P<typed>(?::[ \t]*[\w&\[\]|<>?.' ]{1,30}?|[ \t]+string|\[\d*\])[ \t]*=[ \t]*(?=[bru@]?[\"']))",
    # A default for a variable of the environment, a form that a test fills in, a setter or a wrapper.
    r"(?P<argument>(?:\)?[ \t]*(?:\|\||\?\?|\?:|or|===?|!==?)[ \t]*|\)\.(?:send_?[kK]eys|fill|type|equals)\(|\("
    r"|[ \t]*:?=[ \t]*(?:\[\]byte|SecretStr|String::from|new String|Some|ConvertTo-SecureString )\(?)(?=[bru@]?[\"']))",
    r"(?P<listed>,[ \t]*(?:default=)?(?=[\"']))",
    r"(?P<operator>[ \t]{0,40}(?::=|=>|\?=|:-|<-|=(?![=~])|:(?!:)|：)\*{0,2}[ \t]{0,40})",
    r"(?P<phrase>(?: (?:for|of|on|to)(?: [\w.@-]+){1,4}?)?(?::|(?: (?:is|was|to|now|still|be|set|as|been|has|changed|reset)){1,4}:?) )",
    r"(?P<cell>[ \t]*\|[ \t]*)",
    # Most cues are words in a sentence, and a short word after one needs no closer look.
    r"(?P<space>[ \t]{1,40}+(?![A-Za-z]{1,5}[.,]?\s))",
)
_ASSIGNMENT = rf"{_NAME_END}(?:{'|'.join(_JOINS)}){VALUE}"
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_SETTING_LINE = r"[\s+>#*-]*(?:\d+[\t:→|]\s*)?"
_DIRECTIVE_LINE = rf"(?:{_SETTING_LINE}(?:ENV|ARG|setenv|set -g?x)|.*\b(?:login \S+|configure set|config set|CONFIG SET))\s+"
_DIRECTIVES = ("requirepass", "masterauth", "rootpw", "bindpw")
_SETTER = r"(?i)(?:env|environ\.get|fetch|define|set\w*|put|property|config)\(\s*[\"']$"
_PASSPHRASE = r"[a-z]{3,}(?:[-. ][a-z]{3,}){2,}"
_TIMESTAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)?"
_DISTANT = rf"(?<![A-Za-z])(?i:password|passphrase|secret|token|key)(?: [\w@.'-]+){{1,8}}: +{VALUE}"


class _Assignment(NamedTuple):
    """A name, the value that is joined to it, and the rest of their line."""

    name: str
    join: str
    """The name of the group in `_JOINS` that matched."""
    separator: str
    value: str
    quotes: str
    """The name of the group in `VALUE` that matched."""
    start: int
    before: str
    after: str
    is_name_quoted: bool

    @property
    def fills_line(self) -> bool:
        """Return whether nothing else is on the line, apart from a list's bullet or a comment."""
        return compile_lazily(_SETTING_LINE).fullmatch(self.before) is not None and self.ends_line

    @property
    def ends_line(self) -> bool:
        """Return whether nothing but a comment follows the value."""
        return compile_lazily(r"\s*(?:\s[#;].*|\\n.*)?").fullmatch(self.after) is not None


def _find_assigned(match: re.Match[str]) -> Iterator[SecretSpan]:
    """Find a value that is joined to a secret's name, and that is no name or placeholder itself."""
    # The end of the name is enough to pass over most matches, which are words in a sentence.
    secrecy = secrecy_of(match["name"])
    if secrecy is Secrecy.NONE or (secrecy is Secrecy.GENERATED and len(match[match.lastgroup or 0]) < 6):
        return
    assignment = _read_assignment(match)
    if assignment and _is_secret(assignment):
        yield SecretSpan("kv", assignment.start, assignment.start + len(assignment.value))


def _find_distant(match: re.Match[str]) -> Iterator[SecretSpan]:
    """Find an unmistakable secret after a colon that ends a sentence about one."""
    group = match.lastgroup or "bare"
    start, value = match.start(group), match[group].rstrip(".,")
    if match[0].lower().startswith("pass"):
        found = values.is_strong_password(value)
    else:
        found = values.is_generated(value, 24) and value not in (value.lower(), value.upper())
    if found and not compile_lazily(r"(?i)public|fingerprint|\bid\b").search(
        text_before(match.string, start)
    ):
        yield SecretSpan("kv", start, start + len(value))


def _read_assignment(match: re.Match[str]) -> _Assignment | None:
    """Return the parts of a match, or None if its whole name, which begins before the cue, is no secret's."""
    text = match.string
    before = text_before(text, match.start())
    prefix = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    before = before.removesuffix(prefix)
    if before.endswith("\\") and prefix[:1] in ("n", "t"):
        before, prefix = "", prefix[1:]
    name = prefix + match["name"]
    if secrecy_of(name) is Secrecy.NONE:
        return None
    join = next(group for group, text in match.groupdict().items() if text is not None and group != "name")
    quotes = match.lastgroup or "bare"
    start, value = match.start(quotes), match[quotes]
    if quotes == "bare":
        value = _trim(value, join, before)
        passphrase = compile_lazily(rf"({_PASSPHRASE})\s*").fullmatch(text_after(text, start))
        if passphrase and join == "operator" and values.could_be_password(passphrase[1]):
            value = passphrase[1]
    after = text_after(text, start + len(value))
    is_name_quoted = match.end("name") < match.start(join)
    return _Assignment(name, join, match[join], value, quotes, start, before, after, is_name_quoted)


def _trim(bare: str, join: str, before: str) -> str:
    """Cut an unquoted value where the syntax around it goes on."""
    if join in ("element", "tags"):
        return compile_lazily(r"</|\]\]>").split(bare)[0]
    if before.endswith(("?", "&", "#")):
        bare = bare.partition("&")[0]
    bare = compile_lazily(r"[;,&][A-Za-z][\w.]*(?:[=:]|$)|</\w|<br").split(bare)[0].rstrip(",;")
    if join in ("space", "phrase"):
        # A name and a value after a space are the next attribute or option.
        bare = compile_lazily(r"^[a-z_-]+=[^=].*").sub("", bare).rstrip(".:?").strip("*")
    for opening, closing in ("()", "{}", "[]"):
        if opening not in bare and opening in before:
            bare = compile_lazily(rf"\{closing}[)\]}}.,;:]*$").sub("", bare)
    return bare


def _is_secret(assignment: _Assignment) -> bool:
    value, secrecy = assignment.value, secrecy_of(assignment.name)
    # The ledger gives times by note id, and a random id can end like a secret's name.
    if compile_lazily(_TIMESTAMP).fullmatch(value):
        return False
    if assignment.quotes == "bare":
        is_literal = _is_bare_literal(assignment)
    else:
        is_literal = _is_quoted_literal(assignment)
    is_code = assignment.quotes in ("bare", "ticked") and values.is_expression(value)
    if is_code and not (is_literal and _is_dotted_passphrase(value)):
        return False
    if assignment.quotes == "bare" and compile_lazily(r"#\s*define\s+$").search(assignment.before):
        return False
    if (
        compile_lazily(r"(?i)\b(?:gpg|pgp|public)\W*$").search(assignment.before[-10:])
        and secrecy is Secrecy.GENERATED
    ):
        return False
    if secrecy is Secrecy.ANY:
        return values.could_be_password(value) if is_literal else values.looks_like_password(value)
    if assignment.join in ("space", "phrase", "cell") and not is_literal:
        # "The key is 3f2a..." may well name a commit, so a weak name is not enough there.
        is_commit = compile_lazily("[0-9a-f]{40}").fullmatch(value) is not None
        return values.is_generated(value, 20) and not (is_commit and secrecy is Secrecy.GENERATED)
    if secrecy is Secrecy.GENERATED:
        is_secret_address = "secret" in assignment.name.lower() and values.has_random_location(value)
        is_digest = compile_lazily("[0-9a-f]{40}").fullmatch(value) and not assignment.name.isupper()
        return is_secret_address or (values.is_generated(value, 20) and not is_digest)
    is_assigned = is_literal or (
        assignment.join == "operator" and len(value) >= 16 and value.islower() and "_" not in value
    )
    if is_assigned and len(value) >= 8 and values.looks_like_password(value):
        is_name = compile_lazily(r"[A-Za-z]+(?:[-_./:][A-Za-z]+|[-_.]?v?\d{1,2}(?!\d))*").fullmatch(value)
        return not is_name or values.is_generated(value, 12)
    return values.is_generated(value, 12)


def _is_dotted_passphrase(value: str) -> bool:
    """Return whether words joined by dots say nothing of what they hold, as an attribute's name would."""
    is_dotted = compile_lazily(r"\*?\w{3,}(?:\.\w+)+!?").fullmatch(value) is not None
    return is_dotted and not values.has_word_of_code(value)


def _is_quoted_literal(assignment: _Assignment) -> bool:
    """Return whether a string is surely the name's value, and not the next item of a list or a sentence."""
    if assignment.join == "listed":
        return compile_lazily(_SETTER).search(assignment.before) is not None
    if assignment.quotes == "ticked":
        is_passphrase = compile_lazily(_PASSPHRASE).fullmatch(assignment.value) is not None
        return is_passphrase and assignment.join in ("operator", "phrase")
    opens_string = assignment.before.endswith(("'", '"', "`"))
    if assignment.join == "space":
        return not opens_string
    if assignment.join == "operator" and assignment.is_name_quoted:
        # In a table of translations, a capitalised word is a label.
        return not compile_lazily(r"[A-Z]+[a-z]*(?:-[A-Za-z]+)*").fullmatch(assignment.value)
    if assignment.join == "operator" and opens_string:
        return False  # The quote closes a string that ends in the name, as in `input("Password: ")`.
    return assignment.join not in ("argument", "cell")


def _is_bare_literal(assignment: _Assignment) -> bool:
    """Return whether an unquoted value is text in a file or command, and not a variable or the next word."""
    name, value, before, after = assignment.name, assignment.value, assignment.before, assignment.after
    if assignment.join in ("pair", "tags", "block"):
        return True
    if assignment.join == "element":
        return compile_lazily(r"<(?:\w+:)?$").search(before) is not None or before.endswith("<key>")
    if assignment.join == "space":
        if name.startswith("--"):
            return (
                value.islower()
                and not value.startswith("-")
                and (assignment.ends_line or after.startswith(" -"))
            )
        if assignment.is_name_quoted:
            return False
        is_directive = assignment.fills_line and name in _DIRECTIVES
        return is_directive or compile_lazily(_DIRECTIVE_LINE).fullmatch(before) is not None
    if assignment.join != "operator":
        return False
    if assignment.separator in ("=", ":-"):
        is_argument = before.rstrip().endswith(("(", ",")) or after.startswith((",", ")"))
        return not is_argument
    if assignment.separator.strip() in (":", ":**"):
        return assignment.fills_line or (
            assignment.ends_line and bool(compile_lazily(_PASSPHRASE).fullmatch(value))
        )
    # With spaces around the equals sign, this is an INI file or a program, where a name is a variable.
    is_plain = compile_lazily(r"[a-z]{6,}|.*[-!@# ].*").fullmatch(value) is not None
    return assignment.separator.strip() == "=" and assignment.fills_line and "." not in name and is_plain


RULES = (
    Rule(("pass", "pw", "psk", "secret", "token", "key", "auth", "cred"), _ASSIGNMENT, _find_assigned),
    Rule(("pass", "secret", "token", "key"), _DISTANT, _find_distant),
)
TOKEN_RULES = (Rule(("salt", "sess", "_pat"), _ASSIGNMENT, _find_assigned),)
"""Under these names only a long random value is a secret."""
