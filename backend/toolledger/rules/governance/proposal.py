"""What the chain is asked about."""

from collections.abc import Sequence

from msgspec import Struct

from toolledger.common.principal import Principal
from toolledger.common.sightings import Sighting
from toolledger.rules.scanning import Finding


class Proposal(Struct, frozen=True):
    """A call that is about to run."""

    principal: Principal
    sighting: Sighting
    findings: Sequence[Finding] | None
    """Those of the call's input; None if it could not be scanned."""
    match: bytes
    """A hash of server, tool and input that is equal across vantage points."""
    late: bool = False
    """The answer cannot stop the call: the report was spooled, or comes from a place that only watches."""
    can_ask: bool = False
    """The client will show its user a prompt if told to."""
