import json
import random
import sysconfig
from pathlib import Path

import pytest

from tests.scanning.corpus import missed, samples, text_files
from tests.scanning.credentials import Maker
from toolledger.rules.scanning import MARKER

DATA = Path(__file__).parents[1] / "data"


@pytest.mark.parametrize("seed", [1, 2])
def test_at_least_99_in_100_of_the_corpus_are_found_whole(scanner, seed):
    corpus = list(samples(seed))

    misses = missed(scanner, corpus)

    assert len({sample.kind for sample in corpus}) >= 100
    assert len(misses) <= len(corpus) // 100, [(sample.kind, sample.surrounding) for sample in misses]


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("my password is §.", "orbit42"),
        ("db:\n  password: §\n", "meadowlark"),
        ("DB_PASSWORD=§\nPORT=1", "willow"),
        ("postgres://app:§@db/orders", "p@ss:w0rd"),
        ('{"a":"http://localhost:80","db":"postgres://u:§@h/x"}', "0rb1t7"),
        ("SECRET_KEY = '§'", "a8#(k2&=m!x@9v)z$1^q*w_e+r5t"),
        ("密码 password=§，然后", "pässwört99"),
        ("if password == '§':", "Velvet#7"),
        ('<add key="Password" value="§" />', "amber falcon"),
    ],
)
def test_a_password_that_a_person_chose_is_redacted_and_nothing_else(scanner, template, secret):
    assert scanner.redact(template.replace("§", secret)) == template.replace("§", MARKER)


def test_a_private_key_is_found_cut_short_or_split_into_lines(scanner, make):
    key = make.armoured("PRIVATE KEY", 300)
    first, *body, last = key.splitlines()

    assert scanner.redact(key[:200]) == MARKER
    assert scanner.redact("\n".join([*body[2:], last])) == f"{MARKER}\n{last}"
    assert scanner.scan([first, *body, last]).value == [MARKER] * (len(body) + 2)


def test_each_session_cookie_is_redacted(scanner, make):
    scanned = scanner.scan({"Cookie": f"theme=dark; sid={make.hex(32)}; remember_me={make.alnum(32)}"})

    assert scanned.value == {"Cookie": f"theme=dark; sid={MARKER}; remember_me={MARKER}"}


@pytest.mark.parametrize(
    "text",
    [
        "password = request.form['password']",
        "def connect(password: str | None = None, token: AccessToken2 = DEFAULT_TOKEN_V2):",
        "connect(password=password, api_key=self._api_key, secret=load_secret())",
        "const { password: newPassword, token: sessionTokenValue } = body;",
        "interface Login {\n  password: string\n}",
        "private_key: ed25519.Ed25519PrivateKey",
        "LONG_PASSWORD: Final[int]",
        "const raw = Buffer.from(password, 'base64')",
        "return self.getToken(LaTeXParser.CMD_DIV, 0)",
        "a={password:Lr(e,t),ERR_INVALID_PASSWORD:()=>pt};if(e.keyCode===229||e.keyCode===16)url.password=''",
        'print("Enter password: " + prompt + "!")',
        '{"password": "Must be at least 8 characters", "passwordLabel": "Password"}',
        "DB_PASSWORD=${DB_PASSWORD}\nAPI_KEY=your-api-key-here\nTOKEN=<token>\nSECRET=\nPWD=/srv/app",
        "password: ${{ secrets.DB_PASSWORD }}",
        "postgres://user:$PASSWORD@db/x redis://:<password>@host http://localhost:8080/a@b",
        'curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS" && docker run -u 1000:1000 app',
        "arn:aws:secretsmanager:eu-west-1:111122223333:secret:orders-Ab1Cd2",
        'HEADER = "-----BEGIN PRIVATE KEY-----"\nFOOTER = "-----END PRIVATE KEY-----"',
        "pip install sk-learn-compatible-estimators-and-tools",
    ],
)
def test_code_and_placeholders_are_left_alone(scanner, text):
    assert scanner.redact(text) == text


@pytest.mark.parametrize("line_break", ["\n", "\\n", "\\\\r\\\\n"])
def test_a_private_key_that_is_cut_within_its_first_line_is_redacted(scanner, make, line_break):
    assert scanner.redact(f"-----BEGIN PRIVATE KEY-----{line_break}{make.alnum(26)}") == MARKER


def test_ids_hashes_and_data_are_left_alone(scanner, make):
    for _ in range(100):
        value = {
            "ids": [prefix + make.alnum(24) for prefix in ("toolu_01", "call_", "msg_01", "exec_", "ses_", "req_")],
            "session_id": make.uuid(),
            "prompt_cache_key": make.uuid(),
            "idempotency_key": make.alnum(32),
            "key": make.hex(64),
            "nextPageToken": make.urlsafe(60),
            "progressToken": make.uuid(),
            "max_tokens": "32000",
            "signature": make.base64(600),
            "thoughtSignature": make.base64(300),
            "encrypted_content": "gAAAAA" + make.urlsafe(2000),
            "public_key": make.armoured("PUBLIC KEY", 290),
            "certificate": make.armoured("CERTIFICATE", 900),
            "password_hash": "$2b$12$" + make.alnum(53),
            "log": f"commit {make.hex(40)}\nimage@sha256:{make.hex(64)}\nibm_db.py,sha256={make.urlsafe(43)},12",
            "lock": f'"js-tokens": {{"version": "4.0.0", "integrity": "sha512-{make.base64(64)}"}}',
        }
        for form in value, json.dumps(value):
            assert scanner.scan(form).value == form


def test_lock_files_are_left_alone_whatever_their_packages_are_called(scanner, make):
    for name in "password", "auth-token", "secret", "api-key", "credentials":
        locks = [
            f"'@kit/{name}': 4.0.1(@types/node@20.1.0)\n  resolution: {{integrity: sha512-{make.base64(64)}}}",
            f'"@kit/{name}": "npm:^4.0.1"\n  checksum: 10c0/{make.hex(128)}\n"{name}": "workspace:*"',
            f'{name}@^4.0.0:\n  resolved "https://registry.test/{name}/-/{name}-4.0.0.tgz#{make.hex(40)}"',
            f"code.test/x/{name} v0.0.0-20300101120000-{make.hex(12)} h1:{make.base64(32)}",
            f'name = "{name}"\nversion = "0.5.0"\nchecksum = "{make.hex(64)}"',
            f"{name}==1.2.3 \\\n    --hash=sha256:{make.hex(64)}",
        ]
        assert scanner.scan(locks).value == locks


def test_real_source_code_is_left_alone(scanner):
    library = Path(sysconfig.get_path("stdlib"))
    packages = ("asyncio", "email", "http", "logging", "xmlrpc")
    sources = [*library.glob("*.py"), *(path for package in packages for path in (library / package).glob("*.py"))]

    texts = {path.name: path.read_text() for path in sources}

    assert len(texts) > 150
    assert [name for name, text in texts.items() if scanner.redact(text) is not text] == [
        "secrets.py"
    ]  # a sample token


def test_clients_traffic_is_left_alone_but_for_its_secrets(scanner):
    captures = [(path, text) for path, text in text_files(DATA / "captures") if path.suffix == ".jsonl"]

    redacted = {
        path.stem
        for path, text in captures
        for line in text.split("\n")
        if line and any(finding.redacted for finding in scanner.scan(json.loads(line)).findings)
    }

    assert redacted == {"secret"}


@pytest.mark.parametrize("escapes", [{"/": r"\/"}, {'"': r"\u0022", "+": r"\u002B"}, {"_": r"\\u005f", "/": r"\\\/"}])
def test_json_inside_a_string_is_read_with_its_escapes(scanner, escapes):
    make = Maker(random.Random(4))
    values = {
        "aws_secret_access_key": f"{make.alnum(12)}/{make.alnum(13)}+{make.alnum(13)}",
        "url": f"https://hooks.slack.com/services/T{make.upper(8)}/B{make.upper(9)}/{make.alnum(24)}",
        "note": f"ghp_{make.alnum(36)}",
    }

    def spelled(values):
        return json.dumps({"path": "東京/a+b"} | values, ensure_ascii=False).translate(str.maketrans(escapes))

    scanned = scanner.scan(spelled(values))

    assert scanned.value.count(MARKER) == 3
    assert scanned.value.startswith(spelled({})[:-1])
    assert not any(value[-12:] in scanned.value for value in values.values())
    assert scanner.fingerprint(values["note"]) in {finding.fingerprint for finding in scanned.findings}
