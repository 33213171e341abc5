"""What a store holds, read without any knowledge of its tables."""

from tests.support.postgres import sql
from toolledger.cli import local
from toolledger.store.packing import unpacked


def everything_stored(server):
    """Every column of every table but the audit trail, with bodies decompressed, a row a line."""
    with local.store_url(server.data_dir, server.database_url) as url:
        tables = sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'audit_events'")
        rows = [(table, row) for (table,) in tables for row in sql(url, f"SELECT * FROM {table}")]
    return "\n".join(f"{table} {[unpacked(one) if type(one) is bytes else one for one in row]}" for table, row in rows)


def tables_with(server, word):
    return {line.partition(" ")[0] for line in everything_stored(server).lower().split("\n") if word in line}


def files_with(folder, word):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if _holds(path, word.encode())}


def _holds(path, word):
    try:
        return path.is_file() and word in path.read_bytes()
    except FileNotFoundError:
        return False
