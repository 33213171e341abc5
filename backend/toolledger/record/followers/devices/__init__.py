"""Who reports from where. A *device* is one user on one machine.

Its row is made of *notes*: requests leave them in memory, and a follower takes them from the calls.
"""

FOLLOWER = "devices"
