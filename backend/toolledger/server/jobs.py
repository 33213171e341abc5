"""Background jobs. A node runs a job while it holds that job's advisory lock, which ends with its connection."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress

from prometheus_client import CollectorRegistry, Counter

from toolledger.common.errors import Unavailable
from toolledger.store.database import WAIT_SECONDS, Connection, Database, outages
from toolledger.web.feature import Job
from toolledger.web.services import in_background

CLAIM_SECONDS = 1
RETRY_SECONDS = 10

log = logging.getLogger(__name__)


async def run_jobs(database: Database, jobs: Sequence[Job], registry: CollectorRegistry) -> None:
    runs = Counter("toolledger_job_runs", "Runs of background jobs.", ["job", "outcome"], registry=registry)
    while jobs:
        with suppress(Unavailable, TimeoutError):
            await _lead(await database.connect(), jobs, runs)
        await asyncio.sleep(CLAIM_SECONDS)


async def run_unclaimed(database: Database, jobs: Sequence[Job]) -> None:
    """Run once each job that no node runs, for a command that cannot count on a server."""
    connection = await database.connect()
    try:
        for job in jobs:
            if await _claim(connection, [job.name]):
                await job.run()
    finally:
        await connection.close()


async def _claim(connection: Connection, names: list[str]) -> list[str]:
    with outages(connection):
        rows = await connection.fetch(
            """SELECT name FROM unnest($1::text[]) AS name
               WHERE pg_try_advisory_lock(hashtext('toolledger job'), hashtext(name))""",
            names,
            timeout=WAIT_SECONDS,
        )
    return [row["name"] for row in rows]


async def _lead(connection: Connection, jobs: Sequence[Job], runs: Counter) -> None:
    """Claim what is free. The same query notices a lost connection, and so lost locks, and stops the jobs."""
    unclaimed = {job.name: job for job in jobs}
    async with AsyncExitStack() as running:
        running.callback(connection.terminate)
        while True:
            for name in await _claim(connection, list(unclaimed)):
                await running.enter_async_context(in_background(_repeat(unclaimed.pop(name), runs)))
            await asyncio.sleep(CLAIM_SECONDS)


async def _repeat(job: Job, runs: Counter) -> None:
    outage = None
    runs.labels(job.name, "succeeded")  # so that a job shows from the start of its first run, however long that is
    while True:
        try:
            await job.run()
        except Exception as error:
            if not isinstance(error, Unavailable):
                log.error("The job %s failed, and will be tried again", job.name, exc_info=error)
            elif outage != (outage := str(error)):
                log.warning("The job %s waits, as %s", job.name, outage)
            runs.labels(job.name, "failed").inc()
            await asyncio.sleep(min(job.pause_seconds, RETRY_SECONDS))
        else:
            outage = None
            runs.labels(job.name, "succeeded").inc()
            await asyncio.sleep(job.pause_seconds)
