"""What nodes share, and what happens when one of them, or Redis, goes."""

import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.hooks import report
from tests.support.processes import eventually, is_listening
from tests.support.streams import anthropic_stream, request_to
from tests.support.tail import live_tail
from toolledger.common.principal import Principal, Role

pytestmark = pytest.mark.slow

RATE_LIMIT = '[governance.rate_limit]\nmode = "deny"\nmax_calls = 4\nper = "user"\n'
JOB_LOCKS = """SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND classid = hashtext('toolledger job')::oid
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""


def jobs_run_by(node):
    metrics = node.http.get("/metrics", headers=node.headers(role="reviewer")).text
    return set(re.findall(r'^toolledger_job_runs_total\{job="(.+?)",outcome="succeeded"', metrics, re.MULTILINE))


def test_nodes_that_start_together_on_an_empty_database_migrate_once_and_share_their_keys(new_server, databases):
    url = databases.empty()
    nodes = [new_server(database_url=url) for _ in range(2)]

    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        first, second = threads.map(stack.enter_context, nodes)

        assert (first.log + second.log).count("Migrating") == 1
        assert second.graphql("{ viewer { user } }", token=first.token(role="admin")) == {"viewer": {"user": "dev-1"}}


def test_each_job_runs_on_one_node_and_moves_when_that_node_is_killed(new_nodes, redis_url):
    with new_nodes(redis_url) as (first, second):
        count = eventually(lambda: first.sql(JOB_LOCKS)[0][0])
        eventually(lambda: len(jobs_run_by(first)) == count)
        jobs = jobs_run_by(first)
        assert "search_index" in jobs
        assert jobs_run_by(second) == set()

        first.kill()
        report(second, "afterwards")

        eventually(lambda: jobs_run_by(second) == jobs)
        eventually(lambda: second.sql("SELECT FROM search_segments"))


def test_a_rate_limit_is_shared_and_nothing_is_lost_while_redis_is_away(new_nodes, redis):
    with (
        new_nodes(redis.url, RATE_LIMIT) as nodes,
        live_tail(nodes[0].url, nodes[0].headers(role="reviewer")) as next_burst,
    ):
        report(nodes[1], "before")
        assert next_burst() == ["before"]

        redis.kill()
        report(nodes[1], "without")
        assert next_burst() == ["without"]
        answers = [report(nodes[1], f"alone-{n}", "PreToolUse", user="dev-2").text for n in range(5)]
        assert ["deny" in answer for answer in answers] == [False] * 4 + [True]
        assert all(node.is_healthy() for node in nodes)

        redis.start()
        report(nodes[1], "after")
        eventually(lambda: "after" in next_burst())
        attempts = itertools.count()

        def is_shared():
            user = f"dev-{next(attempts)}-again"
            starts = [report(nodes[n % 2], f"shared-{n}", "PreToolUse", user=user).text for n in range(6)]
            return ["deny" in answer for answer in starts] == [False] * 4 + [True] * 2

        eventually(is_shared)
        recorded = nodes[0].sql("SELECT tool_use_id FROM tool_calls WHERE user_name IN ('dev-1', 'dev-2') ORDER BY id")
        assert [row[0] for row in recorded] == ["before", "without", *(f"alone-{n}" for n in range(5)), "after"]


def test_a_token_works_on_every_node_until_one_of_them_revokes_it(nodes, workspace):
    token = nodes[0].issue(Principal(workspace, "leaver", Role.REVIEWER)).token

    def status():
        return nodes[1].http.post("/graphql", json={"query": "{ viewer { user } }"}, headers={"x-api-key": token})

    assert status().status_code == 200
    nodes[0].graphql('mutation { revokeUser(user: "leaver") }', workspace=workspace)
    eventually(lambda: status().status_code == 401)


def test_a_stop_lets_a_workers_stream_finish_and_records_it(start_server, upstreams):
    node = start_server(upstreams.config, env=upstreams.env, arguments=["--workers", 2])
    frames, may_end = anthropic_stream("On it.", ("toolu_1", "Bash", "{}")), threading.Event()
    upstreams.model.stream(frames[0], may_end, *frames[1:])
    path, body = request_to("anthropic", stream=True)

    with node.http.stream("POST", path, json=body, headers=node.headers()) as response:
        node.process.terminate()
        eventually(lambda: not is_listening(node.port))
        may_end.set()
        assert response.read() == b"".join(frames)

    assert node.process.wait() == 0
    assert [row[0] for row in node.sql("SELECT tool_use_id FROM tool_calls")] == ["toolu_1"]
