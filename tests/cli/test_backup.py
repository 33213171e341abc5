import secrets
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest

from tests.support.hooks import report
from tests.support.postgres import sql
from tests.support.processes import eventually
from tests.support.search import indexed_calls
from tests.support.server import Server, bearer, toolledger
from toolledger.store.backup import _without_password, write_backup

pytestmark = pytest.mark.slow

FEED = "query($after: String) { ledgerChanges(after: $after, first: 500) { changes { call { toolUseId } } cursor } }"
KEPT = """{ toolCalls(filter: {user: "dev-1"}) { nodes { id toolUseId input artifact { digest body } } } }"""
TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"


def feed(server, after=None):
    answer = server.graphql(FEED, {"after": after})["ledgerChanges"]
    return [change["call"]["toolUseId"] for change in answer["changes"]], answer["cursor"]


@pytest.fixture(scope="module")
def source(new_server, tmp_path_factory):
    """A server on an operator's database, backed up while it records."""
    file = tmp_path_factory.mktemp("backup") / "a ledger.dump"
    with new_server() as server, ThreadPoolExecutor(1) as thread:
        # Its transaction ids then run well ahead of a new PostgreSQL's.
        server.sql("DO $$ BEGIN FOR n IN 1..3000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$")
        report(server, "small")
        report(server, "awkward", tool_response="Zürich \\. \0 \t\r\n\\.\nSET transaction_timeout = 0;")
        report(server, "chunked", tool_response=secrets.token_hex(200_000))
        backup = thread.submit(server.cli, "backup", file)
        while not backup.done():
            report(server, secrets.token_hex(4), user="dev-2")
            with suppress(TimeoutError):
                backup.result(0.1)
        assert backup.result().returncode == 0, backup.result().stderr
        report(server, "too-late", user="dev-2")
        yield SimpleNamespace(server=server, file=file)


def test_a_backup_restores_into_another_postgresql_as_a_sound_store(source, tmp_path):
    restored = Server(tmp_path)

    done = toolledger("restore", source.file, "--data-dir", restored.data_dir)

    assert done.returncode == 0, done.stderr
    with restored:
        old_token = source.server.token("admin-1", "admin")
        assert restored.graphql(KEPT, token=old_token) == source.server.graphql(KEPT)

        listed, cursor = feed(restored)
        assert (listed[:3], "too-late" in listed) == (["small", "awkward", "chunked"], False)
        report(restored, "afterwards")
        assert eventually(lambda: feed(restored, cursor)[0]) == ["afterwards"]
        count = restored.sql("SELECT count(*) FROM tool_calls WHERE workspace = 'default'")[0][0]
        eventually(lambda: indexed_calls(restored) == count)

        stale = {"query": FEED, "variables": {"after": feed(source.server)[1]}}
        assert "restored" in restored.http.post("/graphql", json=stale, headers=bearer(old_token)).text

        restored.stop()
        assert restored.cli("backup", tmp_path / "again").returncode == 0
        checked = restored.cli("doctor", "--store")
        assert checked.returncode == 0, checked.stdout


def test_a_role_that_only_owns_its_database_restores_and_old_cursors_end_there_too(source, databases, tmp_path):
    url, role = databases.empty(), f"role_{secrets.token_hex(4)}"
    sql(url, f"CREATE ROLE {role} LOGIN")
    sql(url, f"ALTER DATABASE {sql(url, 'SELECT current_database()')[0][0]} OWNER TO {role}")
    url = url.replace("toolledger@", f"{role}:unused@")

    done = toolledger("restore", source.file, "--database-url", url, "--data-dir", tmp_path)

    assert done.returncode == 0, done.stderr
    lineage = "SELECT lineage FROM change_feed"
    assert sql(url, lineage) != source.server.sql(lineage)


def test_the_file_is_private_alone_and_never_overwritten(source):
    before = source.file.read_bytes()

    again = source.server.cli("backup", source.file)

    assert (again.returncode, "already exists" in again.stderr, source.file.read_bytes()) == (1, True, before)
    assert stat.S_IMODE(source.file.stat().st_mode) == 0o600
    assert list(source.file.parent.iterdir()) == [source.file]


def test_a_store_with_data_is_not_overwritten(source):
    refused = source.server.cli("restore", source.file)

    assert (refused.returncode, "already holds data" in refused.stderr) == (1, True)


def test_a_mistyped_data_directory_is_not_backed_up(tmp_path):
    refused = toolledger("backup", tmp_path / "file", "--data-dir", tmp_path / "typo")

    assert (refused.returncode, list(tmp_path.iterdir())) == (1, [])


def test_a_newer_releases_backup_is_refused(databases, tmp_path):
    url = databases.migrated()
    sql(url, "UPDATE toolledger_schema SET version_num = '9999'")
    write_backup(url, tmp_path / "newer")

    refused = toolledger("restore", tmp_path / "newer", "--data-dir", tmp_path / "data")

    assert (refused.returncode, "newer release" in refused.stderr, (tmp_path / "data").exists()) == (1, True, False)


@pytest.mark.parametrize("kept", [0, 0.5, 0.9999], ids=["empty", "half", "nearly whole"])
def test_a_cut_file_is_refused_and_leaves_the_database_empty(source, databases, tmp_path, kept):
    whole, url = source.file.read_bytes(), databases.empty()
    (tmp_path / "cut").write_bytes(whole[: int(len(whole) * kept)])

    refused = toolledger("restore", tmp_path / "cut", "--database-url", url)

    assert (refused.returncode, "Traceback" in refused.stderr, sql(url, TABLES)) == (1, False, [])


def test_a_restore_that_fails_midway_names_the_cause_and_changes_nothing(source, databases):
    url = databases.empty()
    sql(url, "CREATE TABLE tokens ()")

    refused = toolledger("restore", source.file, "--database-url", url)

    assert (refused.returncode, '"tokens" already exists' in refused.stderr) == (1, True)
    assert [row[0] for row in sql(url, TABLES)] == ["tokens"]


@pytest.mark.parametrize(
    ("url", "shown", "password"),
    [
        ("postgresql://u:a%2Fb@h:1/d?sslmode=require", "postgresql://u@h:1/d?sslmode=require", "a/b"),
        ("postgresql:///d?password=ab&host=/run", "postgresql:///d?host=/run", "ab"),
        ("postgresql://h/d", "postgresql://h/d", ""),
    ],
)
def test_a_password_stays_off_the_command_line(url, shown, password):
    assert _without_password(url) == (shown, password)
