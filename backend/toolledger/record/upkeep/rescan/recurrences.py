"""A secret that an earlier release redacted in one place and kept in another, where it had no name.

Only its finding's fingerprint is left of it, so it is known again by the fingerprints of words.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from toolledger.common.ids import first_id_at
from toolledger.common.jsondoc import Json
from toolledger.record.ledger.known_secrets import ONE_DAY
from toolledger.record.ledger.revision import CALLS, EVENTS, REQUESTS
from toolledger.rules.scanning import Spread
from toolledger.rules.scanning.fingerprints import fingerprint_of
from toolledger.rules.scanning.patterns import utf8
from toolledger.rules.scanning.spread import MAX_KNOWN, spellings
from toolledger.rules.scanning.walk import joined_strings
from toolledger.web.services import Services

_IN_CONVERSATION = "{} = ANY(ARRAY(SELECT id FROM {} WHERE (workspace, conversation_id) = ($1, $5)))"
_PLACES = [
    "user_name = $2 AND id BETWEEN $3 AND $4",
    _IN_CONVERSATION.format("call_id", CALLS),
    _IN_CONVERSATION.format("owner_id", EVENTS),
    _IN_CONVERSATION.format("request_id", REQUESTS),
]
_FOUND = " UNION ".join(
    f"""(SELECT fingerprint, min(rule) FROM findings
         WHERE workspace = $1 AND {place} AND redacted AND fingerprint IS NOT NULL GROUP BY 1 LIMIT {MAX_KNOWN})"""
    for place in _PLACES
)
# A secret may hold punctuation, or be set off by it.
_WORDS = [re.compile(rb"[^\s%b]{8,}" % ends) for ends in (b"", b"\"'`", b"\"'`=:,;()<>", b"\"'`=:,;()<>@/&?|[\\]{}")]


@dataclass(frozen=True, slots=True)
class Recurrences:
    key: bytes
    rules: dict[str, str]
    """By fingerprint."""

    @classmethod
    async def around(
        cls, services: Services, workspace: str, user: str, conversation_id: UUID | None, at: datetime
    ) -> "Recurrences":
        """Of the secrets that were found anywhere in the conversation, or in the user's reports within a day."""
        days = first_id_at(at - ONE_DAY), first_id_at(at + ONE_DAY)
        async with services.database.transaction() as connection:
            found = await connection.fetch(_FOUND, workspace, user, *days, conversation_id)
        return cls(services.auth.secret("fingerprint"), {row[0]: row[1] for row in found})

    def teach(self, spread: Spread, value: Json) -> None:
        """Have the spread know those that are in this value."""
        if not self.rules:
            return
        text = utf8("\n".join(joined_strings(value)))
        for word in {word.rstrip(b".,;:") for pattern in _WORDS for word in pattern.findall(text)}:
            if rule := self.rules.get(fingerprint := fingerprint_of(self.key, word)):
                spread.found = spread.found.adding(spellings(self.key, word, rule, fingerprint))
