"""The rollup: counts by conversation, skill and period, which follow the ledger's changes.

Writers leave *stale ranges*. The job widens them to *windows* of whole one-minute *slices*, counts those afresh, and
adds the difference from the stored slices to every total. Nothing else is ever recounted.
"""
