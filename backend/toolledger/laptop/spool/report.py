"""One request to the server, in a form that can wait."""

import json
import os
import time

DELIVERY_HEADER = "x-toolledger-delivery"
DEVICE_HEADER = "x-toolledger-device"
EVENT_HEADER = "x-hook-event"
RULES_HEADER = "x-toolledger-rules"


class Report:
    __slots__ = ("at", "body", "device", "event", "nonce", "route", "rules", "ruling", "status")

    def __init__(
        self, route: str, body: bytes, event: str | None = None, at: float | None = None, nonce: str | None = None
    ) -> None:
        self.route, self.body = route, body
        self.event = event
        """A hook's name, where its payload has none."""
        self.at = time.time() if at is None else at
        self.nonce = nonce or os.urandom(16).hex()
        """Sent with every attempt, so that one whose answer was lost is not counted again."""
        self.rules: str | None = None
        """The edition of the rules that the hook command has kept."""
        self.device: str | None = None
        """This machine's status. It is not kept with a report that waits, as it would be out of date."""
        self.ruling: tuple[str, str] | None = None
        """The verdict and the rule, where the hook command decided by itself."""
        self.status: int | None = None
        """The server's, at the last attempt."""

    def headers(self) -> dict[str, str]:
        known = {
            DELIVERY_HEADER: self.nonce,
            EVENT_HEADER: self.event,
            RULES_HEADER: self.rules,
            DEVICE_HEADER: self.device,
        }
        return {"content-type": "application/json"} | {name: value for name, value in known.items() if value}

    def sealed(self, public_key: str) -> bytes:
        """Bytes that only the server can read: a line of JSON with all but the body, and then the body."""
        from nacl.bindings import crypto_box_seal  # slow to import, and needed only while the server is away

        head = json.dumps({name: getattr(self, name) for name in ("route", "event", "at", "nonce", "ruling")})
        return crypto_box_seal(b"%s\n%s" % (head.encode(), self.body), bytes.fromhex(public_key))
