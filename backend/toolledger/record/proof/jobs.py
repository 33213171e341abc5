"""The sealer's job in a server."""

from toolledger.record.proof.sealing import PAUSE_SECONDS, Sealer
from toolledger.web.feature import Feature, Job
from toolledger.web.services import Services


def feature(services: Services) -> Feature:
    return Feature(jobs=[Job("sealer", PAUSE_SECONDS, Sealer(services.database).run)])
