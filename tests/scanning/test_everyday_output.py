"""Secrets as real programs print them and real files hold them, and what only looks like one."""

import base64
import json
from urllib.parse import quote

import pytest

from toolledger.rules.scanning import MARKER

ESC = "\x1b"

# § is a password that a person chose.
CHOSEN = [
    "db.internal:5432:app:app_rw:§\n",
    "     3\tdb.internal:5432:*:app_rw:§\n",
    "machine git.internal\n  login ci-runner\n  password §\n",
    '{\n  "db_password": {\n    "sensitive": true,\n    "type": "string",\n    "value": "§"\n  }\n}',
    '{"conn": {"sensitive": true, "type": "string", "value": "§"}}',
    'variable "db_password" {\n  description = "For the app"\n  type    = string\n  default = "§"\n}\n',
    '{\n "Parameter": {\n  "Name": "/prod/db/main",\n  "Type": "SecureString",\n  "Value": "§"}}',
    '{\n "Name": "prod/db",\n "SecretString": "§"}',
    '{\n  "name": "db-password",\n  "tags": {},\n  "value": "§"\n}',
    '[{"value": "eu-west-1", "name": "REGION"}, {"value": "§", "name": "DB_PASSWORD"}]',
    "env:\n- name: MODE\n  value: fast-2024\n- name: DB_PASSWORD\n  value: §\n- name: TAG\n  value: build-77a\n",
    "@@ -1,3 +1,3 @@\n env:\n - name: DB_PASSWORD\n-  value: §\n+  value: §\n",
    "    11\t- name: DB_PASSWORD\n    12\t  value: §\n",
    "kind: Secret\nmetadata:\n  name: orders-db-2\nstringData:\n  username: orders-app-2\n  primary: §\n",
    "<property>\n  <name>db.password</name>\n  <value>§</value>\n</property>",
    f"DB_{ESC}[01;31m{ESC}[KPASSWORD{ESC}[m{ESC}[K=§\n",
    f"{{ user: {ESC}[32m'app'{ESC}[39m, password: {ESC}[32m'§'{ESC}[39m }}",
    "dsn=postgres%3A%2F%2Fapp%3A§%40db%3A5432%2Fapp",
    'requests.get(url, auth=("admin", "§"))\n',
    'DriverManager.getConnection(url, "orders", "§");',
    "smtp.login('dev-1@corp.test', '§')",
    "DB_PASSWORD=§\nconnecting as app with § ...\n",
    "htpasswd -bc .htpasswd admin §",
    "ldapsearch -x -D cn=admin \\\n  -w § -b dc=corp",
    "echo '§' | docker login -u ci --password-stdin",
    "echo 'deploy:§' | sudo chpasswd",
    "sqlplus orders/§@db.internal/main",
    "smbclient //files/share -U dev-1%§",
    "openssl pkcs12 -export -passout pass:§ -out a.p12",
    "rabbitmqctl add_user orders §",
    "$pw = ConvertTo-SecureString '§' -AsPlainText -Force",
    "username admin privilege 15 password 0 §\n",
    "127.0.0.1:6379> AUTH §\nOK\n",
    "INSERT INTO users (id, email, password) VALUES (1, 'a@corp.test', '§'), (2, lower('B'), '§');",
    "COPY public.users (id, password, role) FROM stdin;\n1\t§\treader\n\\.\n",
    "[wifi-security]\nkey-mgmt=wpa-psk\npsk=§\n",
    "Passwort: §\n",
    "image: postgres\nenvironment:\n  POSTGRES_PASSWORD: ${DB_PASSWORD:-§}\n",
    "git clone https://x-access-token:§@github.com/a/b.git",
    "    stats auth admin:§\n",
    "Default credentials are admin / §\n",
    "$pdo = new PDO($dsn, 'root', '§');",
    "await page.getByRole('textbox', { name: 'Password' }).fill('§');",
    "jwt.sign(claims, process.env.JWT_SECRET || '§');",
    "jwt.sign({ id: user.id }, '§', { expiresIn: '1h' });",
    "Login: dev-1@corp.test / §\n",
    "#0 db.php(12): PDO->__construct('mysql:host=db', 'shop', '§')",
    'Smtp { user: "bot", password: Some("§") }',
    "ldap_default_authtok = §\n",
    "CREATE USER app IDENTIFIED BY §;",
    'echo "§" > /run/secrets/db_password\n',
    "DB_PASSWORD_READER=§\n",
]
# § is generated.
GENERATED = [
    "Unseal Key 1: §\n",
    "[Note] A temporary password is generated for root@localhost: §\n",
    "Please use the following password to proceed to installation:\n\n§\n\nThis may also be found at",
    "Password for the elastic user (reset with `bin/reset -u elastic`):\n  §\n",
    "$ aws ecr get-login-password\n§\n",
    "Save your new API key now, as it will not be shown again: §",
    "credentials:\n  billing: §\n  region: eu-west-1\n",
    '{"apiKeyConfig": {"apiKeyString": "§"}}',
    "define('NONCE_SALT', '§');",
    '1) "requirepass"\n2) "§"\n',
    "Password for the [elastic] user successfully reset.\nNew value: §\n",
    "Invoke url: https://orders.test/api/hook?code=§\n",
    "root:§\n",
    '<string name="maps_client_secret" translatable="false">§</string>',
    "e1d70b56bf07785d\tadmin's Token\t§\tadmin\n",
    "[client.admin]\n\tkey = §\n",
]


@pytest.mark.parametrize("template", CHOSEN)
@pytest.mark.parametrize("secret", ["Meadow-lark42", "qT7vXp2LrT9sKd4W", "willow_maple85"])
def test_a_password_is_redacted_and_nothing_else(scanner, template, secret):
    assert scanner.redact(template.replace("§", secret)) == template.replace("§", MARKER)


@pytest.mark.parametrize("template", GENERATED)
def test_a_generated_secret_is_redacted_and_nothing_else(scanner, make, template):
    assert scanner.redact(template.replace("§", make.alnum(28))) == template.replace("§", MARKER)


@pytest.mark.parametrize("template", [CHOSEN[3], CHOSEN[6], CHOSEN[8], CHOSEN[9]])
def test_a_document_reads_the_same_parsed_as_in_text(scanner, template):
    scanned = scanner.scan(json.loads(template.replace("§", "Meadow-lark42")))

    assert scanned.value == json.loads(template.replace("§", MARKER))


def test_a_providers_list_of_secrets_names_its_values(scanner, make):
    def policy(value):
        return {"domain_secrets": [{"domain": "crm.test", "name": "CRM", "value": value}]}

    assert scanner.scan(policy(make.alnum(40))).value == policy(MARKER)


@pytest.mark.parametrize("secret", ["gbnf mqmg mrqp decr", "Falconglacier6619_x", "IripW9}<EwNsR;wL", "oTZEybpf"])
@pytest.mark.parametrize("template", ["MAIL_PASSWORD=§\nPORT=587", "smtp.login('dev-1@corp.test', '§')"])
def test_passwords_of_other_forms(scanner, template, secret):
    assert scanner.redact(template.replace("§", secret)) == template.replace("§", MARKER)


def test_a_password_that_is_a_number(scanner):
    assert scanner.scan({"password": 48151623, "port": 5432}).value == {"password": MARKER, "port": 5432}


@pytest.mark.parametrize("wrap", [base64.b64encode, base64.encodebytes, base64.urlsafe_b64encode])
def test_base64_that_holds_a_secret_goes_whole(scanner, make, wrap):
    key = make.armoured("PRIVATE KEY", 600)
    for text in (
        key,
        json.dumps({"private_key": key}),
        f"postgres://app:{make.password()}@db/x",
        "A=1\nDB_PASS=orbit42x",
    ):
        assert scanner.redact(f"DATA={wrap(text.encode()).decode().strip()} end") == f"DATA={MARKER} end"


def test_each_secret_in_one_run_of_base64_has_its_finding(scanner, token):
    scanned = scanner.scan(base64.b64encode(f"DB_PASSWORD=orbit42x\nCI={token}\n".encode()).decode())

    assert {one.fingerprint for one in scanned.findings} == set(map(scanner.fingerprint, (token, "orbit42x")))


def test_a_private_key_that_is_percent_encoded(scanner, make):
    assert scanner.redact(f"?pem={quote(make.armoured('PRIVATE KEY', 300))}&a=1") == f"?pem={MARKER}&a=1"


def test_a_patchs_lines_are_read_as_one_text_and_keep_their_marks(scanner, make):
    key = make.armoured("PRIVATE KEY", 300).splitlines()

    def hunks(key_lines, password):
        settings = [" - name: DB_PASSWORD", f"   value: {password}", " - name: MODE", "-  value: dev", "+  value: prod"]
        return [{"lines": ["-old", *(f"+{line}" for line in key_lines)]}, {"lines": settings}]

    scanned = scanner.scan(hunks(key, make.memorable()))

    assert scanned.value == hunks([MARKER] * len(key), MARKER)
    assert [finding.pointer for finding in scanned.findings] == ["/0/lines/1", "/1/lines/1"]


def test_a_notebooks_lines_keep_their_line_breaks(scanner, make):
    def cell(password):
        return {"source": ["config = {\n", '  "password":\n', f'    "{password}",\n', "}"]}

    assert scanner.scan(cell(make.memorable())).value == cell(MARKER)


@pytest.mark.parametrize(
    "arguments",
    [["mysql", "-u", "app", "-p§"], ["curl", "-u", "ci:§", "https://ci.test"], ["deploy", "--password", "§", "-v"]],
)
def test_arguments_are_read_as_one_command(scanner, arguments):
    def command(secret):
        return {"command": [one.replace("§", secret) for one in arguments]}

    assert scanner.scan(command("Meadow-lark42")).value == command(MARKER)


def test_an_options_value_may_hold_spaces(scanner):
    assert scanner.scan(["deploy", "--password", "amber falcon"]).value == ["deploy", "--password", MARKER]


@pytest.mark.parametrize(
    ("tool_input", "template"),
    [
        ({"command": "cat /run/secrets/db"}, "§\n"),
        ({"command": "kubectl get secret db -o jsonpath='{.data.main}' | base64 -d"}, "§"),
        ({"command": "aws configure get aws_secret_access_key"}, "§\n"),
        ({"cmd": "echo $DB_PASSWORD"}, "§\n"),
        ({"file_path": "/srv/app/.env"}, "BILLING=§\nRELEASE=v2.4.1\nCLIENT_ID=Zk3PqW8xLm2VbN7c\n"),
    ],
)
def test_the_calls_input_says_that_its_result_is_a_secret(scanner, tool_input, template):
    def result(secret):
        return {"stdout": template.replace("§", secret), "type": "text"}

    assert scanner.scan(result("qT7vXp2LrT9sKd4W"), tool_input=tool_input).value == result(MARKER)
    assert scanner.scan(result("qT7vXp2LrT9sKd4W"), tool_input={"command": "ls"}).findings == ()


@pytest.mark.parametrize(
    "text",
    [
        "date -u +%Y-%m-%dT%H:%M:%SZ",
        'now=$(date -u "+%H:%M:%S")',
        "docker exec -u www-data:www-data web ls",
        "rsync -a -u deploy@build.test:/srv/site/ site/",
        "$user = User::query()->first();",
        "var found = resources[key] ? resourceState$jscomp$0 : propValue$204;",
        "tokens = {\n  'numbers': [\n    (r'0[xX][a-fA-F0-9]+', Number),\n",
        "Restoring the cache with key: setup-uv-1-x86_64-linux-0.7.13-f6c65b29c82e49811a6907c1e3b5d7f2a",
        "--- PASS: TestToken/expired_RS256 (0.00s)",
        "DB_PASSWORD=$(openssl rand -base64 24)\nJWT_SECRET=<generate with openssl>",
        "user.signingkey=8B8557EA0BF9703E",
        "perldoc -u Some::Modulename",
        "password = ::BCrypt::Engine.hash_secret(password, bcrypt.salt)",
        "if ($response === Password::RESET_LINK_SENT) {",
        '"changePassword": "Passwort ändern",',
        '"lockPassword": "Benutzer daran hindern, das Passwort zu ändern",',
        '"newPasswordConfirm": "Confirma tu contraseña",',
        '"password": "Wachtwoord",',
        "'password' => 'パスワードは6文字以上である必要があります。',",
        "passwords:\n  updated: 您的密码已修改成功，您现在已登录。\n",
        "#define OBJ_pkcs9_challengePassword             OBJ_pkcs9,7L",
        "password: {{ .Values.db.password | b64enc }}",
        "token refreshed request_id=qT7vXp2LrT9sKd4W trace=Zk3PqW8xLm2VbN7c",
        "3f9a1c7e5b2d48a6907c1e3b5d7f2a6412345678 Rotate the API token\n9b2d48a6907c1e3b5d7f2a643f9a1c7e87654321 Add",
        "auth-token-service-7d9f8c6b5-x2x9z   1/1   Running",
        "secretKeyRef:\n  name: orders-db-2\n  key: primary-2\n",
    ],
)
def test_what_only_looks_like_a_secret_is_left_alone(scanner, text):
    assert scanner.redact(text) == text


@pytest.mark.parametrize("text", ["Returns the Curve25519 shared secret.", "Takes a secret Ed25519 key as bytes."])
def test_a_keys_algorithm_is_no_secret(scanner, text):
    assert scanner.redact(text) == text
