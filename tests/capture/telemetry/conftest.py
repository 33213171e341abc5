import pytest

from tests.support.otlp import as_protobuf, export_of

CALLS = """{ toolCalls(first: 500) { nodes {
    client server tool sessionId conversationId traceId project machine input inputMissing inputIsPartial effectsUnknown
    ran runEvidence failed secretCount correlation execution { source durationMs } artifact { body }
    sightings { vantage }
} } }"""


@pytest.fixture
def send(server, workspace):
    def send(*signals, **origin):
        export, request = export_of(list(signals), **origin)
        headers = server.headers(workspace=workspace) | {"content-type": "application/x-protobuf"}
        response = server.http.post(f"/otlp/v1/{export}", content=as_protobuf(request), headers=headers)
        assert (response.status_code, response.content) == (200, b"")

    return send


@pytest.fixture
def calls(server, workspace):
    """`calls()` gives each whole, oldest first, and `calls(*names)` those fields of each."""

    def calls(*names):
        found = server.graphql(CALLS, workspace=workspace)["toolCalls"]["nodes"][::-1]
        return [tuple(call[name] for name in names) for call in found] if names else found

    return calls
