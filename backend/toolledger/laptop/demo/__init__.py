"""A made-up week of five agents' work, played through the real routes.

`tasks`, `coding` and `business` say what happens, `hosts` and `wires` how each client would send it, and `player`
sends it, with `clock` set back for each session. `stage` stands in for the providers and MCP servers.
"""
