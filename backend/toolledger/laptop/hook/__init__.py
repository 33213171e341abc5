"""The hook command.

`answering` reports one event and gives the answer. Importing it takes longer than starting Python, so the `launcher`
that `connect` installs runs `entry`, which hands the event to a `relay`: a process that has `answering` loaded.
"""
