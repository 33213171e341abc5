from concurrent.futures import ThreadPoolExecutor

from toolledger.laptop.spool import Spool
from toolledger.laptop.spool.storage import MAX_SEALED_BYTES


def test_reports_wait_in_the_order_of_their_own_time(tmp_path):
    spool = Spool(str(tmp_path / "spool"))
    for at in (1000, 20, 300):
        spool.add(b"%d" % at, at)

    assert [spool.read(name) for name in spool.waiting()] == [b"20", b"300", b"1000"]


def test_a_full_spool_keeps_what_it_has_and_counts_the_rest_however_many_write(tmp_path):
    def add(_):
        return Spool(str(tmp_path), max_bytes=10 * 4096).add(b"report", 1)

    with ThreadPoolExecutor(8) as pool:
        kept = sum(pool.map(add, range(40)))

    spool = Spool(str(tmp_path))
    assert (kept, len(spool.waiting()), spool.lost()) == (10, 10, 30)
    spool.remove(spool.waiting()[0])
    assert add(0)


def test_a_report_too_large_for_the_server_is_not_kept(tmp_path):
    spool = Spool(str(tmp_path))

    assert not spool.add(bytes(MAX_SEALED_BYTES + 1), 1)
    assert (spool.waiting(), spool.lost()) == ([], 1)


def test_room_comes_back_after_reports_are_removed_by_hand(tmp_path):
    spool = Spool(str(tmp_path), max_bytes=4096)
    spool.add(b"report", 1)
    (tmp_path / spool.waiting()[0]).unlink()

    assert spool.claim() is None
    assert spool.add(b"report", 2)


def test_one_process_at_a_time_may_deliver(tmp_path):
    spool = Spool(str(tmp_path))
    spool.add(b"report", 1)

    with spool.claim():
        assert spool.claim() is None
    with spool.claim() as claim:
        assert not claim.closed
