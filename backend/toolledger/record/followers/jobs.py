"""The followers' jobs in a server."""

from functools import partial

from toolledger.record.followers.alerts.sending import alert_jobs
from toolledger.record.followers.devices import silence
from toolledger.record.followers.devices.follower import devices_job
from toolledger.record.followers.review.follower import review_job
from toolledger.record.followers.rollup import job as rollup
from toolledger.record.followers.search.indexer import index_job
from toolledger.web.feature import Feature, Job
from toolledger.web.services import Services

SPAN_PAUSE_SECONDS = 2


def feature(services: Services) -> Feature:
    database = services.database
    jobs = [
        index_job(database),
        Job("conversation_rollup", rollup.PAUSE_SECONDS, partial(rollup.catch_up, database)),
        Job("awaited_conversations", rollup.RECONNECT_SECONDS, partial(rollup.count_awaited, database)),
        review_job(services),
        devices_job(services),
        Job("silent_devices", silence.PAUSE.total_seconds(), silence.Watch(database).run),
        *alert_jobs(services),
    ]
    if settings := services.config.telemetry:
        from toolledger.record.followers.telemetry.export import SpanExport  # protobuf is slow to load

        jobs.append(Job("span_export", SPAN_PAUSE_SECONDS, SpanExport(database, settings).run))
    return Feature(jobs=jobs)
