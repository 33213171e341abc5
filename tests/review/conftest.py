import pytest

from tests.api.conftest import services  # noqa: F401
from tests.review.inbox import Inbox


@pytest.fixture
def inbox(server, services, workspace):  # noqa: F811
    return Inbox(server, services, workspace)
