"""The only writer. A report is screened, joined to the calls already known, and committed with others in a batch.

Sighting ─screening→ StoredSighting ─join, nesting→ JoinedCall ─projection→ row ─changes→ PostgreSQL
"""

from toolledger.record.ledger.ingest import Ledger
from toolledger.record.ledger.report import Receipt, Report

__all__ = ["Ledger", "Receipt", "Report"]
