"""Record tool calls from inside a Python program.

    toolledger.sdk.record(server)    # every tool of a server that is written with the official MCP SDK

    @toolledger.sdk.tool             # or one plain function
    def refund(order: int) -> str: ...

`toolledger.sdk.artifacts` makes typed results. Nothing here imports the ledger, the store or the web server.
"""

from toolledger.sdk.functions import Denied, session, tool
from toolledger.sdk.middleware import record

__all__ = ["Denied", "record", "session", "tool"]
