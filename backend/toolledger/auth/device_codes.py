"""A terminal's request for a token, which a person approves in a browser: the flow of OAuth's device grant.

The terminal keeps a secret *device code*, of which only a digest is stored. The person sees a short *user code*.
"""

import re
import secrets
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from toolledger.auth import links
from toolledger.auth.attempts import TooManyAttempts
from toolledger.common.errors import Forbidden, NotFound, Unauthenticated
from toolledger.common.principal import Principal, Role
from toolledger.store.database import Connection

CODE_LIFETIME = timedelta(minutes=15)
MAX_WAITING = 200
"""From one address, which may be a whole office's."""
TOKEN_LIFETIME = timedelta(days=90)
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # they spell no word, and none looks like another
_IS_OPEN = "user_code = $1 AND expires_at > now() AND approved IS NULL"
_NOT_OPEN = "no terminal waits with this code: check it, or run `toolledger connect` again"


@dataclass(frozen=True, slots=True)
class Waiting:
    user_code: str
    machine: str
    """As the terminal names it."""
    address: str


async def begin(connection: Connection, machine: str, address: str) -> tuple[str, str]:
    """The device code and the user code."""
    await forget_expired(connection)
    if await connection.fetchval("SELECT count(*) FROM device_codes WHERE address = $1", address) >= MAX_WAITING:
        raise TooManyAttempts("too many sign-ins from this address wait to be approved; try again later")
    device_code, digest = links.new_code()
    user_code = _spelled("".join(secrets.choice(_LETTERS) for _ in range(8)))
    await connection.execute(
        """INSERT INTO device_codes (user_code, digest, machine, address, expires_at)
           VALUES ($1, $2, $3, $4, now() + $5::interval)""",
        *(user_code, digest, machine, address, CODE_LIFETIME),
    )
    return device_code, user_code


async def find(connection: Connection, user_code: str) -> Waiting:
    query = f"SELECT user_code, machine, address FROM device_codes WHERE {_IS_OPEN}"
    if (row := await connection.fetchrow(query, _spelled(user_code))) is None:
        raise NotFound(_NOT_OPEN)
    return Waiting(*row)


async def decide(connection: Connection, user_code: str, sign_in: UUID, *, approved: bool) -> None:
    change = f"UPDATE device_codes SET approved = $2, decided_by = $3 WHERE {_IS_OPEN} RETURNING true"
    if not await connection.fetchval(change, _spelled(user_code), approved, sign_in):
        raise NotFound(_NOT_OPEN)


async def use_up(connection: Connection, device_code: str) -> tuple[Principal, str] | None:
    """Whose token the terminal gets, and its machine. None while nobody has decided."""
    digest = links.digest_of(device_code)
    request = await connection.fetchrow(
        "SELECT approved, decided_by, machine FROM device_codes WHERE digest = $1 AND expires_at > now() FOR UPDATE",
        digest,
    )
    if request is None:
        raise Unauthenticated("the code has expired; run `toolledger connect` again")
    if request["approved"] is None:
        return None
    if not request["approved"]:
        raise Forbidden("the request was denied in the browser")
    approver = await connection.fetchrow(
        "SELECT workspace, user_name FROM tokens WHERE id = $1 AND revoked_at IS NULL", request["decided_by"]
    )
    if approver is None:
        raise Unauthenticated("the sign-in that approved this has ended; run `toolledger connect` again")
    await connection.execute("DELETE FROM device_codes WHERE digest = $1", digest)
    return Principal(approver["workspace"], approver["user_name"], Role.CLIENT), request["machine"]


async def forget_expired(connection: Connection) -> None:
    await connection.execute("DELETE FROM device_codes WHERE expires_at <= now()")


def _spelled(typed: str) -> str:
    letters = re.sub("[^A-Z]", "", typed.upper())
    return f"{letters[:4]}-{letters[4:]}"
