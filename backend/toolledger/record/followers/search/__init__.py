"""The search index: how text becomes documents, and the job that keeps them current.

A *document* is the words of one call, or of one message. The index holds no copy of it, only a *posting* for each of
its distinct words. Documents are kept in *segments*, which are written once and later merged into larger ones.
"""
