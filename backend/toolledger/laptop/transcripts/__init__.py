"""Clients' transcripts, read as the reports that their hooks would have sent. A new client is a line in HISTORIES."""

from toolledger.laptop.transcripts.entries import Damage, Entry, LeftOut
from toolledger.laptop.transcripts.files import find, usual_places
from toolledger.laptop.transcripts.history import Transcript
from toolledger.laptop.transcripts.reading import read, read_lines

__all__ = ["Damage", "Entry", "LeftOut", "Transcript", "find", "read", "read_lines", "usual_places"]
