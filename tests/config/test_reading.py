import re
from pathlib import Path

import pytest
from msgspec import inspect

from toolledger.common.errors import BadInput
from toolledger.config import Config, load_config

DOCS = Path(__file__).parents[2] / "docs"
CLEAN = '[mcp.servers.orders]\nurl = "http://127.0.0.1:9002/mcp"\n'


def load(tmp_path, content):
    (tmp_path / "toolledger.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_config(None, tmp_path)


@pytest.mark.parametrize("saved", ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), f"\n\n{CLEAN}\n\n", CLEAN.strip()])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    assert load(tmp_path, saved).mcp.servers["orders"].url == "http://127.0.0.1:9002/mcp"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[goverance]", "unknown key `goverance`: did you mean `governance`?"),
        (CLEAN + "max_result_byte = 1", "did you mean `mcp.servers.orders.max_result_bytes`?"),
        ('[[routes]]\nmodel = "m"\nprovder = "gemini"', "unknown key `routes[0].provder`"),
        ('[governance.tool_blocklist]\nmode = "denny"', "`governance.tool_blocklist.mode` cannot be `denny`: did you"),
        ("[server]\nzzz = 1", "choose from allowed_hosts"),
        ('[auth]\nsession_hours = "8"', "Expected `int`, got `str` - at `auth.session_hours`"),
        ('[auth.oidc]\nissuer = "http://id.example.com"\nclient_id = "x"', "must be an https:// URL"),
        (CLEAN[:-8], "not valid TOML"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"# caf\xe9", "not UTF-8"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        load(tmp_path, content)


def test_only_a_file_that_was_named_has_to_exist(tmp_path):
    assert load_config(None, tmp_path) == Config()
    with pytest.raises(BadInput, match="No such file"):
        load_config(tmp_path / "gone.toml")


def setting_names(kind):
    for field in getattr(kind, "fields", ()):
        yield field.encode_name
        yield from setting_names(field.type)
    inner = [getattr(kind, name) for name in ("item_type", "value_type", "type") if hasattr(kind, name)]
    for part in (*inner, *getattr(kind, "types", ())):
        yield from setting_names(part)


def test_every_setting_is_documented():
    manual = "".join(page.read_text() for page in DOCS.rglob("*.md"))
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.S))

    assert set(setting_names(inspect.type_info(Config))) - set(re.findall(r"\w+", code)) == set()
