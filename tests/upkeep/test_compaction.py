import pytest

from tests.support.postgres import sql
from tests.support.processes import eventually
from toolledger.record.upkeep.compaction import Compaction
from toolledger.store.database import Database
from toolledger.store.embedded import EmbeddedPostgres


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """A PostgreSQL that no other test writes to."""
    with EmbeddedPostgres(tmp_path_factory.mktemp("compaction")) as postgres:
        postgres.wait_until_ready()
        yield postgres.url


@pytest.fixture
async def database(url):
    sql(url, "DROP TABLE IF EXISTS notes")
    sql(url, "CREATE TABLE notes (id int PRIMARY KEY, text text) WITH (autovacuum_enabled = false)")
    sql(url, "INSERT INTO notes SELECT -number, md5(number::text) FROM generate_series(1, 20000) AS number")
    async with Database(url) as database:
        yield database


def value(database, expression):
    return sql(database.url, f"SELECT {expression}")[0][0]


async def idle(database, folder, *, until):
    """Runs the job until the expression holds. The statistics that it goes by come a moment late."""
    compaction = Compaction(database, folder)
    for _ in range(200):
        await compaction.run()
        if value(database, until):
            return
    pytest.fail(f"never: {until}")


async def test_the_room_of_deleted_rows_is_given_back(database, tmp_path):
    before = value(database, "pg_total_relation_size('notes')")
    sql(database.url, "DELETE FROM notes WHERE id % 10 <> 0")

    await idle(database, tmp_path, until=f"pg_total_relation_size('notes') < {before / 5}")

    assert value(database, "count(*) FROM notes") == 2000


async def test_a_half_empty_index_is_packed_once_and_its_table_is_left(database, tmp_path):
    table, before = value(database, "pg_relation_filenode('notes')"), value(database, "pg_indexes_size('notes')")

    await idle(database, tmp_path, until=f"pg_indexes_size('notes') < {before * 0.7}")
    index, compaction = value(database, "pg_relation_filenode('notes_pkey')"), Compaction(database, tmp_path)
    for _ in range(3):
        await compaction.run()

    assert value(database, "pg_relation_filenode('notes')") == table
    assert value(database, "pg_relation_filenode('notes_pkey')") == index


async def test_nothing_is_rebuilt_between_writes_or_under_a_reader(database, tmp_path):
    eventually(lambda: value(database, "pg_stat_get_tuples_inserted('notes'::regclass)"))
    index, compaction = value(database, "pg_relation_filenode('notes_pkey')"), Compaction(database, tmp_path)

    for number in range(3):
        sql(database.url, "INSERT INTO notes VALUES ($1)", number)
        await compaction.run()
    async with database.transaction() as reader:
        await reader.fetch("SELECT FROM notes WHERE id = 1")
        await compaction.run()

    assert value(database, "pg_relation_filenode('notes_pkey')") == index
    await idle(database, tmp_path, until=f"pg_relation_filenode('notes_pkey') <> {index}")
