"""Delivers the saved connection's waiting reports. A hook starts this, so that the agent need not wait."""

from toolledger.laptop.spool import Connection, drain

if connection := Connection.load():
    drain(connection)
