"""Follows the transcript that is named. A hook starts this."""

import os
import sys
from pathlib import Path

from toolledger.laptop.spool import Connection
from toolledger.laptop.usage.following import follow

if connection := Connection.load():
    os.nice(10)
    follow(connection, Path(sys.argv[1]))
