import pytest

from toolledger.errors import Unavailable
from toolledger.web.room import LARGE_BYTES, ORDINARY_ROOM_BYTES, OWN_ROOM_BYTES, Room

GREEDY, OTHER = ("default", "greedy"), ("default", "other")


@pytest.mark.parametrize("filled_by", [GREEDY, None], ids=["hooks", "other routes"])
def test_a_full_room_still_takes_each_other_users_request_for_a_verdict(filled_by):
    room = Room()
    for _ in range(ORDINARY_ROOM_BYTES // LARGE_BYTES):
        room.resize(0, LARGE_BYTES, filled_by)

    room.resize(0, OWN_ROOM_BYTES - 1, OTHER)
    room.resize(0, 1, OTHER)

    for user in (filled_by, OTHER):
        with pytest.raises(Unavailable):
            room.resize(0, 1, user)
    room.resize(1, 0, OTHER)
    room.resize(0, 1, OTHER)
