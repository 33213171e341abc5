import csv
import io
import json

import pytest

from toolledger.rules.scanning import MARKER
from toolledger.rules.scanning.secrets.rows import MAX_QUOTED
from toolledger.rules.scanning.secrets.tables import MAX_HEADER, MAX_STRAY_LINES


def delimited(**options):
    def write(rows):
        text = io.StringIO()
        csv.writer(text, **{"lineterminator": "\n"} | options).writerows(rows)
        return text.getvalue()

    return write


def drawn(row, ruling="", *, top=False):
    """`row` and `ruling` each give a line's left edge, delimiter and right edge."""

    def write(rows):
        def line(edges, cells):
            return edges[0] + edges[1].join(cells) + edges[2] + "\n"

        header, *body = (line(row, cells) for cells in rows)
        rule = line(ruling, [ruling[3] * 9] * len(rows[0])) if ruling else ""
        return rule * top + header + rule + "".join(body) + rule * top

    return write


def html(heading="<th>{}</th>", cell="<td>{}</td>", row="<tr>{}</tr>\n"):
    def write(rows):
        forms = [heading] + [cell] * len(rows)
        lines = (row.format("".join(map(form.format, cells))) for form, cells in zip(forms, rows, strict=False))
        return f"<table>\n{''.join(lines)}</table>\n"

    return write


PSQL = drawn((" ", " | ", " "), ("", "+", "", "-"))
MYSQL = drawn(("| ", " | ", " |"), ("+", "+", "+", "-"), top=True)
FORMATS = {
    "csv": delimited(),
    "quoted csv": delimited(quoting=csv.QUOTE_ALL),
    "semicolons": delimited(delimiter=";"),
    "tsv": delimited(delimiter="\t"),
    "sqlite": delimited(delimiter="|"),
    "markdown": drawn(("| ", " | ", " |"), ("|", "|", "|", "-")),
    "psql": PSQL,
    "mysql": MYSQL,
    "box": drawn(("│ ", " │ ", " │"), ("├", "┼", "┤", "─"), top=True),
    "aligned": drawn(("", "   ", ""), ("", "  ", "", "-")),
    "html": html(),
    "html without headings": html("<TD><B>{}</B></TD>", "<TD>{}", "<TR>{}\n"),
    "styled html": html('<th scope="col"> <span>{}</span> </th>', '<td class="cell"><code>{}</code></td>'),
}
SURROUNDINGS = {
    "alone": lambda text: text,
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last line break": str.rstrip,
    "prose": lambda text: f"Sure, here it is, all of it:\n{text}\nThat is all, thank you, goodbye\n",
    "numbered": lambda text: "".join(f"{at:6}\t{line}\n" for at, line in enumerate(text.splitlines(), 1)),
    "grep": lambda text: "".join(f"a.csv:{at}:{line}\n" for at, line in enumerate(text.splitlines(), 1)),
    "json text": lambda text: json.dumps({"stdout": text, "note": "one,two,three"}, ensure_ascii=False),
    "json text with crlf": lambda text: json.dumps([text.replace("\n", "\r\n")], ensure_ascii=False),
    "among strings": lambda text: {"first": "a,b,c", "stdout": text, "last": "some,other,words"},
}


@pytest.mark.parametrize("surrounding", SURROUNDINGS)
@pytest.mark.parametrize("form", FORMATS)
def test_a_secret_column_is_redacted_and_nothing_else(scanner, make, form, surrounding):
    columns = {
        "password": ["meadowlark", make.password(), make.memorable(), make.digits(6)],
        "Secret access key": [make.base64(30) for _ in range(4)],
        "api_key": [make.hex(32), make.alnum(24), make.uuid(), make.urlsafe(40)],
        "refreshToken": [make.alnum(40) for _ in range(4)],
    }

    def table(name, values, place):
        rows = [["site", "User name"], *[["intranet", "builder"]] * len(values)]
        rows = [[*row[:place], value, *row[place:]] for row, value in zip(rows, [name, *values], strict=True)]
        return SURROUNDINGS[surrounding](FORMATS[form](rows))

    for name, values in columns.items():
        for place in range(3):
            assert scanner.scan(table(name, values, place)).value == table(name, [MARKER] * 4, place)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ('name,note,password\n"a, b","one\ntwo ""2""","§"\n', 'wil,low ""x""'),
        ("name,url,username,password,note\nsite,https://site.test/,dev-1,§\n", "meadowlark"),
        ("user,password\n\n\ndev-1,\n\n\n\ndev-2,§\n", "meadowlark"),
        ("user,password\rdev-1,\rdev-2,§\r", "meadowlark"),
        ("user,password,note\ndev-1,,x\ndev-2,§", '"meadowl'),
        ("user, password\ndev-1, \ndev-2, §\n", "orbit42"),
        ("user,password\ndev-1,password\ndev-2,§\n", "meadowlark"),
        ("id,name\n1,dev-1\nuser,password\ndev-1,\ndev-2,§\n", "Orbit-velvet42"),
        (" id | password \n----+-----\n  1 | §\n(1 row)\n", "wil|low"),
        (" password \n----------\n §\n §\n(2 rows)\n\nDone", "meadowlark"),
        ("+---+\n| password |\n+---+\n| § |\n+---+\n1 row in set", "meadowlark"),
        ("| User | **Password** |\n|:--|--:|\n| dev-1 | `§` |\n\n| a | other |\n", "meadowlark"),
        ("NAME    PASSWORD     AGE\ndev-1   §   4d\n", "meadowlark"),
        ("<table><tr><th>User</th><td>dev-1</td></tr><tr><th>Password:</th><td>§</td></tr></table>", "orbit42"),
        (
            "<tr>\n  <th>Password</th>\n</tr>\n<tr>\n  <td>\n    §\n  </td>\n</tr></table><tr><td>other</td>",
            "meadowlark",
        ),
        ("<table><tr><th>User<th>Password<tr><th colspan=2>Admins<tr><td>dev-1<td>§</table>", "meadowlark"),
        ("<tr><th>User<th>Password<tr><th>dev-1<td></td><tr><th>dev-2<td>§</td>", "meadowlark"),
        ("<tr><td></td><th>Password</th><tr><td></td><td></td><tr><td>1</td><td>§", "meadowlark"),
    ],
)
def test_tables_as_they_are_really_written(scanner, template, secret):
    assert scanner.redact(template.replace("§", secret)) == template.replace("§", MARKER)


@pytest.mark.parametrize("form", FORMATS)
def test_counts_ids_hashes_and_placeholders_are_left_alone(scanner, make, form):
    columns = {
        "model": "claude-3-5-sonnet-20241022",
        "input_tokens": "1234567",
        "token": "tokenization",
        "key": make.alnum(32),
        "cache_key": make.hex(32),
        "password_hash": "$2b$12$" + make.alnum(53),
        "password_last_used": "2031-04-02T10:11:12+00:00",
        "has_password": "maybe",
        "password": "NULL",
        "api_key": "${API_KEY}",
        "pass": "12345678",
        "secret_id": make.uuid(),
    }
    text = FORMATS[form]([list(columns), *[list(columns.values())] * 3])

    assert scanner.redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "| Option | Type |\n|---|---|\n| password | string |\n| timeout | number |\n| retries | number |\n",
        "+--+--+\n| Option | Type |\n+--+--+\n| password | text |\n+--+--+\n| timeout | number |\n+--+--+\n",
        "password,unset\nhost,localhost\nport,5432\n",
        "connect(\n    host, password, port,\n    timeout, retries, verbose,\n)\n",
        "ret = hash(\n    buffer, passwd, limit\n)\ncheck(\n    a, ret == 0,\n)\n",
        "type Login struct {\n\tPassword  string\n\tHostname  string\n}\n",
        "     1\tpassword\n     2\ttimeout\n",
        "<tr><th>Option</th><th>Type</th><tr><td>password</td><td>string</td><tr><td>timeout</td><td>number</td>",
        "<table><tr><td>password</td><td>string</td><tr><td>timeout</td><td>number</td></table>",
        "Password\n--------\nChoose\nwisely\n",
    ],
)
def test_what_only_looks_like_a_header_is_left_alone(scanner, text):
    assert scanner.redact(text) == text


def test_a_cell_has_the_fingerprint_of_its_secret(scanner, make):
    key = make.alnum(32)

    (finding,) = scanner.scan(f'user,api_key,note\ndev-1,"{key}",\n').findings

    assert (finding.rule, finding.fingerprint) == ("named-secret", scanner.fingerprint(key))


@pytest.mark.parametrize(("more", "is_found"), [(0, True), (1, False)])
def test_the_limits_of_a_table(scanner, more, is_found):
    header = "user,password".ljust(MAX_HEADER - 1 + more, ",")
    strays = "warning\n" * (MAX_STRAY_LINES - 1 + more)
    note = ",".ljust(MAX_QUOTED + more, ",")
    tables = [
        f"{header}\ndev-1,meadowlark\n",
        f"user,password\n{strays}dev-1,meadowlark\n",
        f'note,password\n"{note}",meadowlark\n',
    ]

    assert [MARKER in scanner.redact(table) for table in tables] == [is_found] * 3


@pytest.mark.parametrize("surrounding", ["alone", "bom and crlf", "numbered", "json text"])
@pytest.mark.parametrize("form", FORMATS)
def test_a_header_holds_for_rows_in_later_windows(scanner, make, form, surrounding):
    def table(values):
        rows = [["note", "password", "user"], *(["né" * (1 + at % 400), one, "dev"] for at, one in enumerate(values))]
        return SURROUNDINGS[surrounding](FORMATS[form](rows))

    is_right = scanner.redact(table([make.memorable() for _ in range(600)])) == table([MARKER] * 600)

    assert is_right


@pytest.mark.parametrize("rows", ["rows", "data", "items"])
@pytest.mark.parametrize("column", [str, lambda name: {"name": name, "type": "text"}], ids=["names", "objects"])
def test_a_cell_of_a_json_table_stands_under_its_columns_name(scanner, make, rows, column):
    def table(one, other):
        cells = [["dev-1", one, "plain"], ["dev-2", other, "plain", "more"], ["dev-3"], [], "total"]
        return {"columns": [*map(column, ("user", "password", "role"))], rows: cells}

    scanned = scanner.scan(table(make.memorable(), make.memorable()))

    assert scanned.value == table(MARKER, MARKER)
    assert [finding.pointer for finding in scanned.findings] == [f"/{rows}/0/1", f"/{rows}/1/1"]


@pytest.mark.parametrize(
    "header", [["user", "Password"], ["API key", "user", "password"], ["password"], ["password", "user"]]
)
def test_a_first_row_of_names_is_a_header(scanner, make, header):
    def sheet(secret):
        rows = [["meadowlark" if name == "user" else secret() for name in header] for _ in range(3)]
        return {"range": "A1:C9", "values": [header, *rows, []]}

    assert scanner.scan(sheet(lambda: make.alnum(32))).value == sheet(lambda: MARKER)


def test_the_second_of_a_pair_stands_under_the_first(scanner, make):
    def pairs(password, key):
        return [["password", password], ["user", "meadowlark"], ["x-api-key", key], ["host", "db-01"]]

    assert scanner.scan(pairs("orbit42", make.alnum(32))).value == pairs(MARKER, MARKER)


@pytest.mark.parametrize(
    "rows",
    [
        [["password", "email"], ["username", "surname"]],
        [["dev-1@site.test", "reset password"], ["dev-2@site.test", "signed-in"]],
        [["T-1", "Cannot change password", "open"], ["T-2", "Printer jammed", "open"]],
        [["grant_type", "password"], ["username", "dev-one"], ["scope", "openid"]],
        "<table><tr><td>T-1<td>Cannot change password<td>open<tr><td>T-2<td>Printer jammed<td>open</table>",
        "<tr><th>Password</th><tr><td><a href=/new>Change</a><tr><td>&bull;&bull;&bull;&bull;<tr><td>&lt;hidden&gt;",
        [["model", "input_tokens", "key"], ["claude-3-5-sonnet-20241022", "1234567", "a" * 32]],
    ],
)
def test_rows_that_only_mention_a_secret_are_left_alone(scanner, rows):
    assert scanner.scan(rows).value is rows


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ('{"columns": ["password", "host"], "rows": [["§", "db-prod-01"]]}', "MyPassword2024"),
        ('[["password", "host"], ["§", "db-prod-01"]]', "MyPassword2024"),
        ('{"passwords": [["§", "token"], ["a", "§"]]}', "meadowlark"),
        ('[["user", "password", null], ["dev-1", "§", 1]]', "meadowlark"),
    ],
)
def test_a_guess_at_a_header_or_a_pair_takes_away_no_other_name(scanner, template, secret):
    scanned = scanner.scan(json.loads(template.replace("§", secret)))

    assert scanned.value == json.loads(template.replace("§", MARKER))


@pytest.mark.parametrize(
    ("form", "note"), [("csv", "<tr><th>Password</th></tr>"), ("html", "\nuser,password,note\n1,,3\n")]
)
def test_a_header_in_a_cell_does_not_end_a_long_table_of_another_form(scanner, form, note):
    rows = [["user", "password", "note"], *([f"dev-{at}", "meadowlark", "one, two" * 9] for at in range(3000))]
    rows[500][2] = note

    assert scanner.redact(FORMATS[form](rows)).count("meadowlark") == 0


def test_a_tag_that_one_string_leaves_open_hides_nothing_in_the_next(scanner):
    table = "x > 1 <tr><td>user</td><td>password</td></tr><tr><td>dev-1</td><td>{}</td></tr>"

    assert scanner.scan(("if a <td b", table.format("meadowlark"))).value[1] == table.format(MARKER)


@pytest.mark.parametrize("password", ["abc<TD>def99x", "Xy7k</A>29Lm"])
def test_outside_markup_a_tag_is_part_of_the_password(scanner, password):
    assert scanner.redact(f"password={password}") == f"password={MARKER}"
