"""What an evidence file holds, and where. Every later release must be able to check a file of this form."""

import re
from base64 import b64encode
from datetime import datetime
from hashlib import sha256

import msgspec

from toolledger.common.errors import BadInput
from toolledger.common.signed_notes import PrivateKey

_DATA_START, _DATA_END = b'<script type="application/json" id="evidence">', b"</script>\n"
_NOTE = re.compile(rb"<!--\n(toolledger evidence\n[^<]*)-->\n\Z")


class Fact(msgspec.Struct, frozen=True):
    kind: str
    content: str
    """JSON. The SHA-256 of `salt` and then this is the digest in `entry`."""
    salt: bytes
    entry: bytes
    number: int
    path: list[bytes]
    """The inclusion proof of `entry`, as leaf `number` of the checkpoint's tree."""
    adopted_at: datetime | None = None
    """The upgrade at which the row entered the journal, if it is older. Nothing vouches for it before then."""


class Evidence(msgspec.Struct, frozen=True, tag_field="format", tag="toolledger evidence 1"):
    subject: str
    made_at: datetime
    made_by: str
    key: str
    """For the reader to compare. A check never trusts it."""
    checkpoint: str
    facts: list[Fact]
    bodies: dict[str, str]
    """By SHA-256."""


def assembled(page: str, evidence: Evidence, key: PrivateKey) -> bytes:
    data = msgspec.json.encode(evidence).replace(b"<", rb"\u003c")  # so that no text ends the element
    signed = b"".join([page.encode(errors="backslashreplace"), b"\n", _DATA_START, data, _DATA_END])
    return b"%b<!--\n%b-->\n" % (signed, key.sign_note(statement_about(signed)).encode())


def statement_about(signed: bytes) -> str:
    return f"toolledger evidence\n{b64encode(sha256(signed).digest()).decode()}\n"


def taken_apart(file: bytes) -> tuple[bytes, str, Evidence]:
    """What is signed, the signed note about that, and the data in it."""
    note = _NOTE.match(file, max(file.rfind(b"<!--\n"), 0))
    signed = file[: note.start()] if note else file
    _, start, data = signed.rpartition(_DATA_START)
    if not (note and start):
        raise BadInput("this is not a whole evidence file of toolledger")
    try:
        evidence = msgspec.json.decode(data.removesuffix(_DATA_END), type=Evidence)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadInput(f"the data in this evidence file is damaged: {error}") from None
    return signed, note[1].decode(errors="replace"), evidence
