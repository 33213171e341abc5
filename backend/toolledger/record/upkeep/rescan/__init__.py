"""Applying today's rules to what is already stored, so that a secret that was missed is removed.

`walk` goes through a workspace newest first, and `rows` scans a few rows of one conversation at a time. A body in which
a secret is found gets a redacted copy, and the row is pointed at that, which frees the original. Each row changes in
one transaction with its findings, so a rescan can be cut short, repeated, or run twice at once.
"""
