"""Clients' transcripts, read as the reports that their hooks would have sent. A new client is one more reader."""

from toolledger.laptop.transcripts.entries import Damage, Entry, LeftOut
from toolledger.laptop.transcripts.files import Transcript, find, usual_places
from toolledger.laptop.transcripts.reading import read

__all__ = ["Damage", "Entry", "LeftOut", "Transcript", "find", "read", "usual_places"]
