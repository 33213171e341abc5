import pytest

from live.telemetry.model import StrictModel
from tests.support.processes import eventually

CALLS = """{ toolCalls { nodes {
    client tool server sessionId input ran failed correlation sightings { vantage } artifact { body } } } }"""
USAGE = "{ usage(by: MODEL) { requests inputTokens outputTokens cacheReadTokens } }"


@pytest.fixture(scope="session")
def model():
    with StrictModel() as model:
        yield model


@pytest.fixture
def calls(server, workspace):
    """Oldest first, each with the set of its vantage points."""

    def calls():
        found = reversed(server.graphql(CALLS, workspace=workspace)["toolCalls"]["nodes"])
        return [call | {"seen": {sighting["vantage"] for sighting in call["sightings"]}} for call in found]

    return calls


@pytest.fixture
def expect_requests(server, workspace):
    """The model says the same of each answer."""

    def expect_requests(count):
        def usage():
            is_counted = not server.sql("SELECT FROM stale_ranges WHERE workspace = $1", workspace)
            return is_counted and server.graphql(USAGE, workspace=workspace)["usage"]

        tokens = {"inputTokens": 100 * count, "outputTokens": 20 * count, "cacheReadTokens": 1000 * count}
        eventually(lambda: usage() == [{"requests": count} | tokens], 60)

    return expect_requests
