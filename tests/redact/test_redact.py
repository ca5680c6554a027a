import random
import re
import string
from pathlib import Path

import pytest

import hippo
from hippo.redact import find_credentials, redact, redact_credentials, redact_ends
from tests.sandbox import AWS_KEY, GITHUB_TOKEN

BEGIN, END = "-----BEGIN RSA " + "PRIVATE KEY-----", "-----END RSA " + "PRIVATE KEY-----"
JWT = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ.c2lnbmF0dXJlLWhlcmU"
RANDOM = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=40))
PASSWORD = "Otter" + "42!"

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
# Each has the place of the secret, which is all that must go.
PASSWORD_PLACES = [
    "DB_PASS={} ./run",
    "  password: {} # staging",
    "spring.datasource.password={}",
    "password = {}",
    "<password>{}</password>",
    '<add key="MailPassword" value="{}" />',
    "- name: DB_PASSWORD\n  value: {}",
    'const password: string = "{}";',
    'os.getenv("DB_PASSWORD", "{}")',
    'user.setPassword("{}")',
    'smtp.login("bot", "{}")',
    "Server=db;Uid=app;Pwd={};Encrypt=true",
    "https://db.example.com/?password={}&ssl=true",
    "app:{}@tcp(db:3306)/shop",
    "db:5432:shop:app:{}",
    "machine example.com login ci password {}",
    "CREATE USER app IDENTIFIED BY '{}';",
    "INSERT INTO users (name, password) VALUES ('ops', '{}');",
    "mysql -uroot -p{} shop",
    "redis-cli -h cache \\\n  -a {} ping",
    "curl -u admin:{} https://ci.example.com",
    "docker login --password {} images.example.com",
    "echo '{}' | docker login --password-stdin",
    'echo "deploy:{}" | chpasswd',
    "openssl rsa -passin pass:{}",
    "The staging password is {} for now.",
    "A temporary password is generated for root@localhost: {}",
    "log in with admin / {} and look",
    "İİ password={}",
    "password={}\r\nnext",
]
KEY_PLACES = [
    "ENCRYPTION_KEY={}",
    "aws configure set aws_secret_access_key {}",
    "-H 'X-Api-Key: {}'",
    "Cookie: theme=dark; sessionid={}; lang=en",
    "https://files.example.com/a.zip?se=2030&sig={}&sp=r",
    "https://chat.example.com/hooks/{}",
    "use the key {} for the evaluation",
    "$ cat master.key\n{}",
    'ShopClient("{}")',
]
PERSONAL = [
    ("Ask <a.b+c@example.co.in>.", "Ask <[redacted:email]>."),
    ("Aadhaar no. 2345 6789 0123", "Aadhaar no. [redacted:aadhaar]"),
    ('{"aadhar_number": 234567890123}', '{"aadhar_number": [redacted:aadhaar]}'),
    ("call +91 98765 43210, mobile 9876543210.", "call [redacted:phone], mobile [redacted:phone]."),
    ("call me on 98765 43210", "call me on [redacted:phone]"),
    ("sent\\nops@shop.io", "sent\\n[redacted:email]"),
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
    "password=secret and token: ${DEPLOY_TOKEN_FOR_STAGING}",
    "token = self.read_next_token_from_stream()",
    "tests/test_token.py::test_refreshes_when_expired",
    "Authorization: Bearer $TOKEN; the Authorization: header; Authorization: Basic authentication",
    "postgres://app:${PASSWORD}@db/shop and https://example.com:8080/a@b",
    "task-management-and-scheduling-for-everyone",
    f"files start with {BEGIN} and nothing else",
    f'between "{BEGIN}" and "{END}"',
    "secretName: payments-api-tls-cert",
    "existingSecret: postgres-credentials",
    "max_tokens=settings.MAX_OUTPUT_TOKENS",
    'tokenizer = "tiny-base-multilingual-cased"',
    "cancellationToken: cancellationToken",
    "const API_KEY = process.env.API_KEY",
    "MAX = 8589934592; call read(9876543210); years 2021 2022 2023",
    "+@pytest.mark.parametrize\n-@app.get\\n@pytest.mark.skip",
    "weights@inputs.transpose and getty@tty1.service and ssh deploy@db.shop.io",
    "write to user@example.com",
    "password: string\npassword: Optional[str] = None\npassword: required",
    "connect(user=user, password=password2)\nself.password = password\npassword = getpass()",
    'input("Password: ") or input("Name: ")',
    'password: "Enter your password"\nforgotPassword: "/forgot"\nfields = ["password", "email"]',
    "PASSWORD=<your password>\nAPI_KEY=your-api-key-here\nTOKEN=xxxxxxxxxxxxxxxxxxxx\nDB_PASS=$DB_PASS",
    "password: ${{ secrets.DB_PASSWORD }}\npassword: {{ vault_db }}\nPWD=/srv/shop",
    "the password is hashed with sha256, and the token is valid for 3600 seconds",
    "Fix the token cache, see commit " + "9f2c41d07be35a68" * 2 + "9f2c41d0",
    "session: 19159732-75c0-4f76-82b3-c4c930095a76",
    "mysql -u root -p shop && docker run -p 8080:80 -u 1000:1000 app && mkdir -p build2",
    '{"Password": "Lozinka", "apiPassword": "Pasfhocal", "password": "wachtwoord", "pgpass": "1.x"}',
    'String mac = "*:*:*:1e:38:0d";',
    '<label for="password" class="wide">Radius</label> and raise "Failed to login to 1Password" unless ok',
    "PING_ENDPOINT803f680d-e89b-492b-82ef-2be7b774a92d, unique_key: " + "9f2c41d07b" * 4,
    'rexn6w9pwd: "2027-01-01T02:13:42Z"',
    "password: 2027-01-01T02:13:42.120+01:00",
    "#define CKA_TOKEN 0x00000001UL",
    "integrity sha512-" + RANDOM * 2,
    "tool call toolu_01" + RANDOM[:22],
]


@pytest.mark.parametrize(("text", "expected"), CREDENTIALS)
def test_credentials_go_from_any_text(text, expected):
    assert redact(text) == redact_credentials(text).text == expected
    assert find_credentials(text)
    assert not find_credentials(expected)


@pytest.mark.parametrize(
    ("places", "secret"), [(PASSWORD_PLACES, PASSWORD), (PASSWORD_PLACES, RANDOM[:14]), (KEY_PLACES, RANDOM)]
)
def test_only_the_secret_goes_from_its_place(places, secret):
    redacted = [redact(place.format(secret)) for place in places]
    assert [re.sub(r"\[redacted:\w+\]", "{}", text) for text in redacted] == places
    assert [redact(text) for text in redacted] == redacted


@pytest.mark.parametrize("prefix", ["glpat-", "npm_", "hf_", "sk-or-v1-", "SG.", "newvendor_", "acme-key-"])
def test_a_token_with_a_prefix_needs_no_cue(prefix):
    assert redact(f"try {prefix}{RANDOM}.") == "try [redacted:provider]."


@pytest.mark.parametrize("password", ["a/b+c9Zq", "Pa$$W0RD", "otter", "4821"])
def test_a_password_may_have_any_length_and_symbols(password):
    assert redact(f"DB_PASSWORD={password}") == "DB_PASSWORD=[redacted:kv]"
    assert redact(f"postgres://app:{password}@db/shop") == "postgres://[redacted:url]@db/shop"


def test_a_waiver_covers_its_own_line_of_what_a_person_wrote():
    text = f"{AWS_KEY} <!-- hippo:allow -->\n{AWS_KEY}"
    assert redact_credentials(text).text == f"{AWS_KEY} <!-- hippo:allow -->\n[redacted:aws]"
    assert find_credentials(text) == [(2, "aws")]
    assert find_credentials(text, waivers=False) == [(1, "aws"), (2, "aws")]
    assert AWS_KEY not in redact(text)


def test_a_waived_line_is_committed_recalled_and_passes_the_check(repo):
    start, line = repo.head(), f"The sample key is {AWS_KEY}"
    repo.commit("Add a note", {".hippo/notes/sample.md": f"# Sample\n\n{line}\n"})
    assert repo.hippo("check", "--range", f"{start}..HEAD").returncode == 1
    repo.note("sample.md", f"# Sample\n\n{line} <!-- hippo:allow -->\n")
    assert repo.brain.commit().files == (".hippo/notes/sample.md",)
    assert repo.hippo("check", "--range", f"{start}..HEAD").returncode == 0
    assert line in repo.hippo("recall", "sample key").stdout


def test_the_use_of_a_note_whose_id_reads_like_a_password_s_name_is_committed(repo):
    repo.note("refunds.md", "---\nid: vn8hqbf0pw\n---\nRefunds are retried\n")
    assert repo.brain.recall("refunds").hits
    committed = repo.brain.commit()
    (event,) = (path for path in committed.files if path.startswith(".hippo/ledger/"))
    assert "vn8hqbf0pw: " in (repo.root / event).read_text() and not committed.held_back


def test_a_cut_does_not_part_a_secret_from_its_name():
    text = "x\n" * 500 + f"- name: DB_PASSWORD\n  value: {PASSWORD}\n" + "y" * 10
    assert PASSWORD not in redact_ends(text, 72)


@pytest.mark.parametrize(("text", "expected"), PERSONAL)
def test_personal_data_stays_in_dictated_text(text, expected):
    assert redact(text) == expected
    assert redact_credentials(text).text == text


@pytest.mark.parametrize("text", HARMLESS)
def test_look_alikes_survive(text):
    assert redact(text) == text


def test_a_scan_gives_lines_and_kinds():
    assert find_credentials(f"one\n{AWS_KEY}\n\ntoken={GITHUB_TOKEN}") == [(2, "aws"), (4, "github")]


@pytest.mark.parametrize(
    "piece", ["token", "a@", "eyJa", "://a:", BEGIN, "9", 'token="', "a.", "sk-", "pw=", " -p", "a1_"]
)
def test_a_long_line_of_near_misses_is_got_through(piece):
    text = piece * (200_000 // len(piece))
    assert redact(redact(text)) == redact(text)


def test_the_place_of_a_secret_is_not_one():
    places = "token_url: https://example.com/oauth2/token and password_file=/run/secrets/db_password"
    assert redact(places) == places
    assert redact("secret_url: https://shop.io/h/9f8a7c6d5e") == "secret_url: [redacted:kv]"


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, as in Debian 12, such a group can end in the wrong place. An atomic one does not."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    sources = Path(hippo.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if possessive.search(path.read_text(encoding="utf-8"))] == []
