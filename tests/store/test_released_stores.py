"""Every later release must open these stores, whole.

Before a release that changes the stored format, add one with `python -m tests.store.test_released_stores`.
Never change one that has been released.
"""

import gzip
import json
import tempfile
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.processes import eventually
from tests.support.server import Server, toolledger

STORES = Path(__file__).parents[1] / "data" / "stores"
LISTS = {
    "toolCalls": """id state tool toolUseId sessionId input parent { id } request { id }
        execution { id source correlation outcome durationMs } sightings { kind }
        artifact { type createdAt digest sizeBytes uri body findings { scanner rule pointer }
                   provenance { client traceId decision { verdict policy } } }""",
    "requests": "id model sessionId toolCallCount requestBody { sha256 sizeBytes } responseBody { body }",
}


def read_all(server):
    content = {}
    for name, fields in LISTS.items():
        query = f"""query($after: String) {{
            {name}(first: 50, after: $after) {{ nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }} }} }}"""
        content[name], info = [], {"hasNextPage": True, "endCursor": None}
        while info["hasNextPage"]:
            page = server.graphql(query, {"after": info["endCursor"]}, workspace="demo")[name]
            content[name] += page["nodes"]
            info = page["pageInfo"]
    return content


@pytest.mark.parametrize("dump", sorted(STORES.glob("*.dump")), ids=lambda dump: dump.stem)
def test_a_released_store_opens_with_all_that_it_held(dump, tmp_path):
    server = Server(tmp_path)

    restored = toolledger("restore", dump, "--data-dir", server.data_dir)

    assert restored.returncode == 0, restored.stderr
    with server:
        assert read_all(server) == json.loads(gzip.decompress(dump.with_suffix(".json.gz").read_bytes()))
        eventually(lambda: not server.sql("SELECT FROM tool_calls WHERE effect_flags IS NULL"))
        commands = "{ toolCalls(filter: {counted: COMMANDS, effect: {kind: PROGRAM}}) { nodes { id } } }"
        assert server.graphql(commands, workspace="demo")["toolCalls"]["nodes"]
        eventually(lambda: not server.sql("SELECT FROM stale_ranges"))  # until the rollup is counted afresh
        assert server.cli("doctor", "--store").stdout == "The store is sound.\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        dump = STORES / f"{version('toolledger')}.dump"
        server.cli("demo", check=True)
        dump.with_suffix(".json.gz").write_bytes(gzip.compress(json.dumps(read_all(server)).encode()))
        server.cli("backup", dump, check=True)
