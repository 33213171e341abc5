"""Delivery from a user's machine: a report goes to the server at once, or waits on disk until the server is back.

`toolledger hook` runs this for every hook, so these modules import next to nothing: no typing, pathlib or dataclasses.
"""

from toolledger.laptop.spool.connection import Connection
from toolledger.laptop.spool.delivery import deliver, drain
from toolledger.laptop.spool.report import Report
from toolledger.laptop.spool.storage import Spool

__all__ = ["Connection", "Report", "Spool", "deliver", "drain"]
