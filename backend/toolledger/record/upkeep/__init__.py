"""Removing, rescanning and checking what is stored. Only secrets are removed unasked."""

from functools import partial

from toolledger.record.ledger.early_results import drop_unclaimed
from toolledger.record.upkeep import compaction, rederiving, wal
from toolledger.record.upkeep.ageing import Ageing, sweep_abandoned_bodies
from toolledger.record.upkeep.rescan import job as rescan
from toolledger.record.upkeep.rescan import spreading
from toolledger.store import embedded
from toolledger.web.feature import Feature, Job
from toolledger.web.services import Services

HOUR = 3600


def feature(services: Services) -> Feature:
    is_embedded = services.database.url.startswith(embedded.URL_START)
    of_embedded = [
        Job("compaction", compaction.PAUSE_SECONDS, compaction.Compaction(services.database, services.data_dir).run),
        Job("idle_wal", wal.PAUSE_SECONDS, wal.IdleWal(services.database).run),
    ]
    return Feature(
        jobs=[
            *(of_embedded if is_embedded else []),
            Job("retention", HOUR, Ageing(services.database, services.config.retention).run),
            Job("retained_results", HOUR, services.ledger.retained.enforce),
            Job("abandoned_bodies", HOUR, partial(sweep_abandoned_bodies, services.database)),
            Job("early_results", HOUR, partial(drop_unclaimed, services.database)),
            Job("rescan", rescan.PAUSE_SECONDS, partial(rescan.catch_up, services)),
            Job("effects", rederiving.PAUSE_SECONDS, rederiving.Rederiving(services.database).run),
            Job("spread", spreading.PAUSE_SECONDS, partial(spreading.spread_back, services)),
        ],
        lifespan=partial(rescan.with_edition, services),
    )
