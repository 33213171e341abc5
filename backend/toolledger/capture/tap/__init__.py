"""`/mcp/{server}`: relays streamable HTTP to an MCP server, and records each tool call on the way.

`tap` takes a request, `upstream` addresses it, and `relay` carries the answer back. What a later request needs to
know is in the store, through `stored_calls` and `sessions`.
"""

from functools import partial

from toolledger.capture.tap.stored_calls import give_up_overdue
from toolledger.capture.tap.tap import PREFIX, Tap
from toolledger.web.feature import Feature, Job
from toolledger.web.services import Services

_SWEEP_SECONDS = 2


def feature(services: Services) -> Feature:
    tap = Tap(services)
    sweep = Job("mcp_waits", _SWEEP_SECONDS, partial(give_up_overdue, services))
    return Feature(raw_handlers={PREFIX: tap.handle}, jobs=[sweep], lifespan=tap.lifespan)
