"""Proving the record: sealing the journal, checking the store against it, and handing out a part as evidence.

A workspace's entries are the leaves of one Merkle tree, kept in **blocks**. A **checkpoint** is a signed note of the
tree's size and root, and the **head** is the latest.
"""
