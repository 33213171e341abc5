"""The gateway: relays model requests, and records what the model asked for and what it was handed.

`gateway` takes a request, `model_request` reads it, `upstream` addresses it, and `relay` carries the answer back.
Meanwhile `scanned_request` scans its parts. At the end, `recording` makes the one report that goes to the ledger.
"""

from toolledger.capture.gateway.gateway import Gateway
from toolledger.web.feature import Feature
from toolledger.web.services import Services
from toolledger.wires.table import PATH_PREFIXES, SEALED_TOKEN_PREFIX, SPLIT_TOKEN_PREFIX


def feature(services: Services) -> Feature:
    gateway = Gateway(services)
    prefixes = (*PATH_PREFIXES, SEALED_TOKEN_PREFIX, SPLIT_TOKEN_PREFIX)
    return Feature(raw_handlers=dict.fromkeys(prefixes, gateway.handle), lifespan=gateway.lifespan)
