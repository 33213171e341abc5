import pytest

from toolledger.common.errors import Unavailable
from toolledger.web.memory import LARGE_BYTES, ORDINARY_POOL_BYTES, USER_RESERVE_BYTES, MemoryBudget

GREEDY, OTHER = ("default", "greedy"), ("default", "other")


@pytest.mark.parametrize("filled_by", [GREEDY, None], ids=["hooks", "other routes"])
def test_a_full_pool_still_takes_each_other_users_request_for_a_verdict(filled_by):
    memory = MemoryBudget()
    for _ in range(ORDINARY_POOL_BYTES // LARGE_BYTES):
        memory.resize(0, LARGE_BYTES, filled_by)

    memory.resize(0, USER_RESERVE_BYTES - 1, OTHER)
    memory.resize(0, 1, OTHER)

    for user in (filled_by, OTHER):
        with pytest.raises(Unavailable):
            memory.resize(0, 1, user)
    memory.resize(1, 0, OTHER)
    memory.resize(0, 1, OTHER)
