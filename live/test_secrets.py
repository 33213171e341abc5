"""Each client repeats a file in shapes of its own: diffs, numbered lines, notebook cells. None may keep a secret."""

import json
import secrets
import string

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from live.clients import ClaudeCode
from live.model import Call


def random_text(length):
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(length))


def private_key():
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    return rsa.generate_private_key(65537, 1024).private_bytes(*form).decode()


def handling_secrets(laptop):
    """Calls that write, edit, read and search files of secrets; and those secrets, a key's line by line."""
    key, other_key = private_key(), private_key()
    password, new_password = f"{random_text(12)}-7q", f"{random_text(12)}-8r"
    token, new_token = f"ghp_{random_text(36)}", f"ghp_{random_text(36)}"
    lines, other_lines = key.splitlines()[1:-2], other_key.splitlines()[1:-2]
    files = {
        "deploy.pem": (key, lines[5], other_lines[5]),
        "prod.env": (f"DB_HOST=db.internal\nDB_PASSWORD={password}\nDEBUG=false\n", password, new_password),
        "release.py": (f'OWNER = "acme"\nGITHUB_TOKEN = "{token}"\n', token, new_token),
    }
    calls = [call for name, parts in files.items() for call in laptop.file_calls(f"{laptop.project}/{name}", *parts)]
    calls += [laptop.shell("grep -rn . --exclude-dir=.git ."), laptop.shell("cut -d= -f2 prod.env")]
    if isinstance(laptop, ClaudeCode):
        calls += notebook_calls(laptop, f'KEY = """{key}"""\ntoken = "{token}"', f'KEY = """{other_key}"""')
    return calls, [*lines, *other_lines, password, new_password, token, new_token]


def notebook_calls(laptop, source, new_source):
    cell = {"id": "c1", "cell_type": "code", "metadata": {}, "outputs": [], "source": source.splitlines(keepends=True)}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    path = f"{laptop.project}/keys.ipynb"
    return [
        Call("Write", {"file_path": path, "content": json.dumps(notebook, indent=1)}),
        Call("Read", {"file_path": path}),
        Call("NotebookEdit", {"notebook_path": path, "cell_id": "c1", "new_source": new_source}),
    ]


def everything_stored(server, workspace):
    tables = server.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    rows = [row for (table,) in tables for (row,) in server.sql(f'SELECT whole::text FROM "{table}" AS whole')]
    return "\n".join([*rows, *server.stored_bodies(workspace)])


def test_no_secret_in_a_file_is_stored(laptop, server, workspace):
    laptop.join(server, workspace, "--gateway")
    calls, hidden = handling_secrets(laptop)

    laptop.ask(*calls)

    rows = server.graphql("{ toolCalls(first: 100) { nodes { state failed } } }", workspace=workspace)
    assert rows["toolCalls"]["nodes"] == [{"state": "EXECUTED", "failed": False}] * len(calls)
    stored = everything_stored(server, workspace)
    assert "db.internal" in stored
    assert [secret for secret in hidden if secret in stored] == []
