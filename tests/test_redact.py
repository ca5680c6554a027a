import re
from pathlib import Path

import pytest

import hippo
from hippo.redact import find_credentials, redact, redact_credentials
from tests.sandbox import AWS_KEY, GITHUB_TOKEN

BEGIN, END = "-----BEGIN RSA " + "PRIVATE KEY-----", "-----END RSA " + "PRIVATE KEY-----"
JWT = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ.c2lnbmF0dXJlLWhlcmU"

CREDENTIALS = [
    (f"a\n{BEGIN}\nMIIEowIBAAKCAQEAabcdefgh\n{END}\nb", "a\n[redacted:pem]\nb"),
    (f"{BEGIN}\nMIIEowIBAAKCAQEAabcdefgh\ncut short", "[redacted:pem]\ncut short"),
    (f'"{BEGIN}\\nMIIEowIBAAKCAQEAabcdefgh\\n{END}"', '"[redacted:pem]"'),
    (f"key {AWS_KEY}.", "key [redacted:aws]."),
    (f"token={GITHUB_TOKEN}", "token=[redacted:github]"),
    ("github_pat_" + "A1_b" * 10, "[redacted:github]"),
    ("api_key: sk-" + "ant-api03-" + "x1" * 20, "api_key: [redacted:provider]"),
    ("sk-" + "proj-" + "x1" * 20, "[redacted:provider]"),
    ("sk-" + "x1" * 24, "[redacted:provider]"),
    ("sk_" + "live_" + "x1" * 12, "[redacted:provider]"),
    ("xox" + "b-1234567890-abcdefghij", "[redacted:provider]"),
    ("AI" + "za" + "Sy1" * 12, "[redacted:provider]"),
    (f"cookie {JWT}", "cookie [redacted:jwt]"),
    ("-H 'Authorization: Bearer abc123.def456'", "-H 'Authorization: Bearer [redacted:auth]'"),
    ('{"authorization": "Basic dXNlcjpwYXNz"}', '{"authorization": "Basic [redacted:auth]"}'),
    ("DB_PASSWORD=correct-horse-battery", "DB_PASSWORD=[redacted:kv]"),
    ('{"clientSecret": "0123456789abcdef", "a": 1}', '{"clientSecret": "[redacted:kv]", "a": 1}'),
    ('{\\"apikey\\":\\"0123456789abcdef\\"}', '{\\"apikey\\":\\"[redacted:kv]\\"}'),
    ("passwd = 'correct horse battery staple'", "passwd = '[redacted:kv]'"),
    ("**token:** `0123456789abcdefgh`", "**token:** `[redacted:kv]`"),
    ("postgres://app:p@ss@db.internal/shop", "postgres://[redacted:url]@db.internal/shop"),
    ("redis://:hunter2@cache:6379", "redis://[redacted:url]@cache:6379"),
]
PERSONAL = [
    ("Ask <a.b+c@example.co.in>.", "Ask <[redacted:email]>."),
    ("id 2345 6789 0123, 234567890123", "id [redacted:aadhaar], [redacted:aadhaar]"),
    ("call +91 98765 43210 or 9876543210.", "call [redacted:phone] or [redacted:phone]."),
    ("+919876543210", "[redacted:phone]"),
]
HARMLESS = [
    "Fixes: 617068935610",
    "Hippo-Ack: 617068935610",
    'See 617068935610 ("Turn on retries")',
    "Regression from 8577578335, follow-up to 9577578335",
    "react@18.3.1 and @types/node@20.1.0-beta.rc and logo@2x.png",
    "git@example.com:team/shop.git",
    "9876543210ab34567890123456789012345678cd and commit 234567890123",
    "550e8400-e29b-41d4-a716-446655440000 and 12345678-1234-1234-1234-987654321012",
    "password=short and token: ${DEPLOY_TOKEN_FOR_STAGING}",
    "token = self.read_next_token_from_stream()",
    "tests/test_token.py::test_refreshes_when_expired",
    "Authorization: Bearer $TOKEN; the Authorization: header; Authorization: Basic authentication",
    "postgres://app:${PASSWORD}@db/shop and https://example.com:8080/a@b",
    "task-management-and-scheduling-for-everyone",
    f"files start with {BEGIN} and nothing else",
]


@pytest.mark.parametrize(("text", "expected"), CREDENTIALS)
def test_credentials_go_from_any_text(text, expected):
    assert redact(text) == redact_credentials(text).text == expected
    assert find_credentials(text)
    assert not find_credentials(expected)


@pytest.mark.parametrize(("text", "expected"), PERSONAL)
def test_personal_data_stays_in_dictated_text(text, expected):
    assert redact(text) == expected
    assert redact_credentials(text).text == text


@pytest.mark.parametrize("text", HARMLESS)
def test_look_alikes_survive(text):
    assert redact(text) == text


def test_a_scan_gives_lines_and_kinds():
    assert find_credentials(f"one\n{AWS_KEY}\n\ntoken={GITHUB_TOKEN}") == [(2, "aws"), (4, "github")]


@pytest.mark.parametrize("piece", ["token", "a@", "eyJa", "://a:", BEGIN, "9", 'token="', "a.", "sk-"])
def test_a_megabyte_of_near_misses_is_got_through(piece):
    text = piece * (1_000_000 // len(piece))
    assert len(redact(text)) <= len(text)


def test_the_place_of_a_secret_is_not_one():
    places = "token_url: https://example.com/oauth2/token and password_file=/run/secrets/db_password"
    assert redact(places) == places
    assert redact("secret_url: https://example.com/h/9f8a7c6d5e") == "secret_url: [redacted:kv]"


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, as in Debian 12, such a group can end in the wrong place. An atomic one does not."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    sources = Path(hippo.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if possessive.search(path.read_text(encoding="utf-8"))] == []
