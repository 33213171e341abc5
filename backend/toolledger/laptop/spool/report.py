"""One request to the server, in a form that can wait."""

import json
import os
import time

DELIVERY_HEADER = "x-toolledger-delivery"
EVENT_HEADER = "x-hook-event"


class Report:
    __slots__ = ("at", "body", "event", "nonce", "route")

    def __init__(
        self, route: str, body: bytes, event: str | None = None, at: float | None = None, nonce: str | None = None
    ) -> None:
        self.route, self.body = route, body
        self.event = event
        """A hook's name, where its payload has none."""
        self.at = time.time() if at is None else at
        self.nonce = nonce or os.urandom(16).hex()
        """Sent with every attempt, so that one whose answer was lost is not counted again."""

    def headers(self) -> dict[str, str]:
        event = {EVENT_HEADER: self.event} if self.event else {}
        return {"content-type": "application/json", DELIVERY_HEADER: self.nonce, **event}

    def sealed(self, public_key: str) -> bytes:
        """Bytes that only the server can read: a line of JSON with all but the body, and then the body."""
        from nacl.bindings import crypto_box_seal  # slow to import, and needed only while the server is away

        head = json.dumps({"route": self.route, "event": self.event, "at": self.at, "nonce": self.nonce})
        return crypto_box_seal(b"%s\n%s" % (head.encode(), self.body), bytes.fromhex(public_key))
