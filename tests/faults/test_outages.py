"""Processes that are killed, and a database that is away or out of space."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from tests.faults.audit import audit, calls_in
from tests.faults.load import Load, Upstream
from tests.support.processes import eventually
from tests.support.search import indexed_calls
from tests.support.server import Server
from toolledger.store.embedded import EmbeddedPostgres

pytestmark = pytest.mark.slow

LONG_OUTAGE_SECONDS = 60


def signal_postgres(data_dir, number):
    """The postmaster first, so that it starts no process that would be missed."""
    postmaster = psutil.Process(EmbeddedPostgres(data_dir).pid)
    known = postmaster.children()
    postmaster.send_signal(number)
    with suppress(psutil.NoSuchProcess):
        known += postmaster.children()
    for process in known:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def assert_all_that_ran_is_recorded(server, load, upstream):
    served = upstream.served.copy()
    eventually(lambda: served <= calls_in(server, load.workspace).keys())


@pytest.fixture(scope="module")
def long_outage(tmp_path_factory):
    """Begins before the first test, and goes on beside the others."""
    folder = tmp_path_factory.mktemp("outage")
    with Upstream() as upstream, EmbeddedPostgres(folder / "database") as postgres:
        postgres.wait_until_ready()
        with Server(folder, postgres.url, upstream.config) as server, ExitStack() as working:
            load = working.enter_context(Load(server))
            os.kill(postgres.pid, signal.SIGINT)
            load.is_refused()
            began, served = time.monotonic(), upstream.served.copy()

            def end():
                time.sleep(max(began + LONG_OUTAGE_SECONDS - time.monotonic(), 0))
                assert not server.is_healthy()
                assert upstream.served == served
                with postgres.kept_running(), working:
                    load.goes_on()
                return server, load, upstream

            yield end


@pytest.mark.usefixtures("long_outage")
def test_a_killed_server_loses_and_repeats_nothing(start_server, upstream):
    server = start_server(upstream.config)
    with Load(server) as load:
        for _ in range(2):
            server.kill()
            server.start()
            load.goes_on()

    audit(server, load, at_once=True)


def test_when_one_of_two_nodes_is_killed_the_other_takes_its_clients_and_its_jobs(start_server, upstream, redis_url):
    options = {"arguments": ["--redis-url", redis_url]}
    first = start_server(upstream.config, **options)
    second = start_server(upstream.config, database_url=first.database_url, **options)
    with Load(first, second) as load:
        first.kill()
        load.goes_on()

    calls = audit(second, load, at_once=True)
    eventually(lambda: indexed_calls(second, load.workspace) >= len(calls))


def test_a_killed_database_is_started_again_and_so_is_all_after_a_power_cut(tmp_path, upstream):
    with Server(tmp_path, config=upstream.config) as server:
        with Load(server) as load:
            signal_postgres(server.data_dir, signal.SIGKILL)
            eventually(lambda: "starting again" in server.log)
            load.goes_on()
            assert_all_that_ran_is_recorded(server, load, upstream)

            server.kill()
            signal_postgres(server.data_dir, signal.SIGKILL)
            server.start()
            load.goes_on()

        audit(server, load, at_once=True)


def test_a_frozen_database_leaves_no_request_hanging(tmp_path, upstream):
    with Server(tmp_path, config=upstream.config) as server:
        reviewer = server.headers("admin-1", "admin")
        with Load(server) as load:
            signal_postgres(server.data_dir, signal.SIGSTOP)
            try:
                page = server.http.post("/graphql", json={"query": "{ toolCalls { nodes { id } } }"}, headers=reviewer)
                load.is_refused()
                assert not server.is_healthy()
            finally:
                signal_postgres(server.data_dir, signal.SIGCONT)
            load.goes_on()

        assert page.status_code == 503 or "took more than" in page.text
        assert_all_that_ran_is_recorded(server, load, upstream)
        audit(server, load)


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("mounting is not allowed here; the next test limits the size of files instead")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@contextmanager
def filled(disk):
    with (disk / "ballast").open("wb", buffering=0) as ballast, suppress(OSError):
        for _ in range(257):
            ballast.write(bytes(1 << 20))
    try:
        yield
    finally:
        (disk / "ballast").unlink()


def test_a_full_disk_is_an_outage_until_there_is_space_again(small_disk, upstream):
    with Server(small_disk, config=upstream.config) as server:
        with Load(server) as load:
            with filled(small_disk):
                load.is_refused()
                served = upstream.served.copy()
                load.is_refused()
                assert not server.is_healthy()
                assert upstream.served == served
                signal_postgres(server.data_dir, signal.SIGKILL)  # as it ends itself when its own log cannot grow
                load.is_refused()
                time.sleep(2)  # it is started again each second, in vain
            load.goes_on()

        assert_all_that_ran_is_recorded(server, load, upstream)
        audit(server, load)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux changes the limits of a running process")
def test_a_database_that_cannot_write_a_byte_is_tried_until_it_can(tmp_path, upstream):
    with Server(tmp_path, config=upstream.config) as server:
        with Load(server) as load:
            usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))  # PostgreSQL inherits it
            signal_postgres(server.data_dir, signal.SIGKILL)
            load.is_refused()
            time.sleep(2)
            assert not server.is_healthy()
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
            load.goes_on()

        assert_all_that_ran_is_recorded(server, load, upstream)
        audit(server, load)


def test_while_the_database_is_stopped_for_a_minute_nothing_runs_and_afterwards_all_does(long_outage):
    server, load, upstream = long_outage()

    assert_all_that_ran_is_recorded(server, load, upstream)
    audit(server, load)
