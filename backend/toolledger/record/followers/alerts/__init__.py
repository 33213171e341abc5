"""Telling someone. An *event* is news from the inbox, and a *delivery* is one message to one *destination*.

Events enter the outbox in the transaction that raises them, and a delivery keeps its id through every attempt.
"""
