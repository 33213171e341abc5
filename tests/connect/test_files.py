import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolledger.common.errors import BadInput
from toolledger.laptop.connect import jsonc
from toolledger.laptop.connect.files import Action, Edit, SettingsFile, save

EDITS = [
    Edit("", ("hooks", "Stop"), [{"command": "ours"}], Action.APPEND),
    Edit("", ("model",), "ours"),
    Edit("", ("servers", "a", "args"), ["wrap", "--"], Action.PREPEND),
    Edit("", ("servers", "a", "headers", "x-token"), "t"),
    Edit("", ("servers", "b"), {"url": "u", "headers": {"k": "v"}}),
]
LAYOUTS = {
    "empty.json": "{}\n",
    "one-line.json": '{"model": "mine", "servers": {"a": {"args": ["x"]}}}',
    "tabs.json": '{\n\t"hooks": {\n\t\t"Stop": [\n\t\t\t{"command": "mine"}\n\t\t]\n\t},\n\t"n": 1.50\n}\n',
    "comments.jsonc": '// top\n{\n  "url": "http://h/*x*/", // why\n  "hooks": {\n    // none yet\n  } /* end */\n}\n',
    "commas.jsonc": '{\n  "servers": {"a": {"args": ["x",],},},\n  "hooks": {"Stop": [1, // mine\n  ]}, // last\n}\n',
    "windows.json": '\ufeff{\r\n  "name": "Zürich"\r\n}\r\n',
    "tables.toml": '# top\nmodel = "mine" # why\n\n[servers.a] # first\nargs = ["x"]\n\n# next\n[other]\nn = 1\n',
    "inline.toml": '[servers]\na = { args = ["x"], headers = { k = "v" } }\n',
    "scattered.toml": '[servers.a]\nargs = []\n\n[other]\nn = 1\n\n[servers.c]\nurl = "u"',
    "dotted.toml": 'servers.a.args = [\n  # first\n  "x",\n]\nhooks = {}\n',
    "windows.toml": "\ufeff# top\r\n[other]\r\nn = 1\r\n",
}


def opened(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return SettingsFile(folder / name)


@pytest.mark.parametrize("name", LAYOUTS)
def test_edits_take_effect_and_undoing_them_gives_back_every_byte(tmp_path, name):
    file = opened(tmp_path, name, LAYOUTS[name])
    applied = [file.apply(edit) for edit in EDITS]
    file = opened(tmp_path, name, file.encoded().decode())
    assert all(file.holds(edit) for edit in EDITS)

    for step in reversed(applied):
        file.undo(step)

    assert file.encoded().decode() == LAYOUTS[name]


def test_a_comment_written_after_our_table_outlives_it(tmp_path):
    file = opened(tmp_path, "c.toml", "a = 1\n")
    step = file.apply(EDITS[-1])
    file = opened(tmp_path, "c.toml", file.text + "# mine\n[later]\nn = 1\n")

    file.undo(step)

    assert file.text.split() == ["a", "=", "1", "#", "mine", "[later]", "n", "=", "1"]


def test_an_env_file_keeps_its_other_lines(tmp_path):
    text = "# keys\nexport A=1\n\nB='two\nlines'\n"
    file = opened(tmp_path, ".env", text)

    step = file.apply(Edit("", ("C",), "a: b"))
    assert (file.get("B"), file.get("C")) == ("two\nlines", "a: b")
    file.undo(step)

    assert file.text == text


_GAPS = st.sampled_from(["", " ", "\n", "\n  ", " // c, ]\n", " /* } */ ", "\n// c\n"])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, 3), st.booleans(), st.data())
def test_an_array_edit_is_right_wherever_comments_and_commas_stand(count, trailing, data):
    items = list(range(count))
    tokens = ['{"a":', "[", *",".join(map(str, items)), *([","] if trailing and items else []), "]", "}"]
    text = "".join(token + data.draw(_GAPS) for token in tokens)
    comments = text.count("// c") + text.count("/*")

    edits = {json.dumps([*items[:n], "new", *items[n:]]): jsonc.add(text, ("a", n), "new") for n in range(count + 1)}
    edits |= {json.dumps(items[:n] + items[n + 1 :]): jsonc.remove(text, ("a", n)) for n in items}

    for wanted, edited in edits.items():
        assert jsonc.parse(edited) == {"a": json.loads(wanted)}
        assert edited.count("// c") + edited.count("/*") == comments
        if not trailing and not comments:
            assert json.loads(edited)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("cut.json", '{\n"a": [1,', "line 2"),
        ("list.json", "[]", "must hold an object"),
        ("bad.toml", "a =", "bad.toml"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(BadInput, match=cause):
        opened(tmp_path, name, text)


def test_a_setting_of_another_type_is_not_overwritten(tmp_path):
    with pytest.raises(BadInput, match=r"hooks in .* must be an object"):
        opened(tmp_path, "s.json", '{"hooks": []}').apply(EDITS[0])


def test_saving_follows_a_link_and_makes_only_a_file_with_the_secret_private(tmp_path):
    real, link, other = tmp_path / "real", tmp_path / "link", tmp_path / "other"
    link.symlink_to(real)
    for path in (real, other):
        path.touch()
        path.chmod(0o644)

    save([(link, b"has secret"), (other, b"plain")], b"secret")

    assert link.is_symlink()
    assert [(p.read_bytes(), p.stat().st_mode & 0o777) for p in (real, other)] == [
        (b"has secret", 0o600),
        (b"plain", 0o644),
    ]


def test_no_file_changes_unless_all_can_be_written(tmp_path):
    (tmp_path / "blocked").touch()

    with pytest.raises(BadInput, match="cannot write"):
        save([(tmp_path / "first", b"1"), (tmp_path / "blocked" / "second", b"2")])

    assert [path.name for path in tmp_path.iterdir()] == ["blocked"]
