"""The policies that judge a tool call before it runs."""

from toolledger.rules.governance.chain import Chain
from toolledger.rules.governance.proposal import Proposal
from toolledger.rules.governance.settings import GovernanceSettings

__all__ = ["Chain", "GovernanceSettings", "Proposal"]
