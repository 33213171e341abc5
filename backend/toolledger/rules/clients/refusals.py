"""A table of the words with which a client says that it did not run a call."""

import re

from toolledger.common.sightings import Refusal


class Refusals:
    def __init__(self, **openings: str) -> None:
        """For each value of `Refusal`, an expression that matches at the start of the client's message."""
        self._openings = {Refusal(name): re.compile(source) for name, source in openings.items()}

    def found_in(self, text: str) -> Refusal | None:
        return next((refusal for refusal, opening in self._openings.items() if opening.match(text)), None)
