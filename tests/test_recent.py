import time

import pytest

from toolledger.recent import Recent


@pytest.mark.parametrize("limits", [{"limit": 100, "idle_seconds": -1}, {"limit": 1}])
def test_what_is_read_stays_and_the_rest_goes(limits):
    memory = Recent(**limits)
    memory.put("ended", 2)
    memory.put("in use", 1)

    assert [memory.get("in use") for _ in range(3)] == [1, 1, 1]
    assert memory.get_each(["in use", "ended"]) == [1, None]


def test_a_heavy_entry_takes_the_room_of_many():
    memory = Recent(100, weigh=len)

    for key, text in (("light", "x"), ("heavy", "x" * 60), ("as heavy", "y" * 60)):
        memory.put(key, text)

    assert memory.get_each(["light", "heavy", "as heavy"]) == [None, None, "y" * 60]


def test_reading_one_entry_after_a_long_pause_drops_no_other():
    memory = Recent(100, idle_seconds=0.2)
    for key in "abc":
        memory.put(key, key)
    time.sleep(0.25)
    memory.put("d", "d")
    time.sleep(0.25)

    assert memory.get_each("abcd") == list("abcd")
