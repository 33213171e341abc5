"""A made-up week of five agents' work, played through the real routes.

`tasks` and `business` say what happens, `hosts` and `wires` how each client would send it, and `player` sends it.
`stage` stands in for the providers and MCP servers. The player sets `clock` back for each session.
"""
