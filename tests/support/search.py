"""What the search index holds."""

from toolledger.common import zstd

INDEXED_CALLS = """SELECT COALESCE(sum(documents - cardinality(dead)), 0) FROM search_segments
    WHERE workspace = $1 AND source = 'calls'"""


def indexed_calls(server, workspace="default"):
    return server.sql(INDEXED_CALLS, workspace)[0][0]


def index_holds(server, workspace, word):
    """Whether or not a search would find it."""
    blocks = server.sql("SELECT data FROM search_blocks WHERE workspace = $1", workspace)
    return any(word.encode() in zstd.decompress(data) for (data,) in blocks)
