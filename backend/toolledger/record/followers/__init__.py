"""What follows the ledger in the background: the rollup, the search index and the export of spans.

Each writes only tables of its own, which are derived from the ledger. Recording never waits for a follower.
"""
