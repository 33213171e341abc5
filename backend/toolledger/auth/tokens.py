"""The form of a credential: a JWT that names its workspace, user and role."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from uuid import UUID

import jwt

from toolledger.auth.keys import SIGNING_PREFIX, SigningKey
from toolledger.common.errors import BadInput, Unauthenticated
from toolledger.common.principal import WORKSPACE_NAME, Principal, Role
from toolledger.laptop.spool.connection import WARNING_DAYS

DEFAULT_LIFETIME = timedelta(days=365)
MAX_LIFETIME_DAYS = 3650
EXPIRY_WARNING = timedelta(days=WARNING_DAYS)
MAX_USER_CHARACTERS = 200
MAX_LABEL_CHARACTERS = 100


class Kind(StrEnum):
    TOKEN = "token"
    SESSION = "session"
    """The console's cookie."""
    LINK = "link"
    """A one-time sign-in link."""
    INVITATION = "invitation"
    """A one-time sign-in link that is sent to someone else."""
    COMMAND = "command"
    """Made by a local command for its own use."""


@dataclass(frozen=True, slots=True)
class IssuedToken:
    id: UUID
    token: str = field(repr=False)
    expires_at: datetime


@dataclass(frozen=True, slots=True)
class Claims:
    id: UUID
    principal: Principal
    kind: Kind
    expires: int
    renews: bool = False
    """Each use moves its end in the store. The token itself never changes, so nothing that holds it must."""

    @property
    def expires_at(self) -> datetime:
        return datetime.fromtimestamp(self.expires, UTC)


def lifetime_of(days: int) -> timedelta:
    if not 1 <= days <= MAX_LIFETIME_DAYS:
        raise BadInput(f"a token or a sign-in lasts from 1 to {MAX_LIFETIME_DAYS} days")
    return timedelta(days)


def check_names(principal: Principal) -> None:
    user = principal.user
    if not re.fullmatch(WORKSPACE_NAME, principal.workspace):
        raise BadInput("a workspace's name is 1 to 63 letters, digits, dots, dashes or underscores")
    if not 0 < len(user) <= MAX_USER_CHARACTERS or not user.isprintable() or user != user.strip():
        raise BadInput(f"a user's name is 1 to {MAX_USER_CHARACTERS} printable characters, with no space at either end")


def checked_label(label: str | None) -> str | None:
    if label and (len(label) > MAX_LABEL_CHARACTERS or not label.isprintable()):
        raise BadInput(f"a label is at most {MAX_LABEL_CHARACTERS} printable characters")
    return (label and label.strip()) or None


def sign(claims: Claims, key: SigningKey) -> str:
    who = claims.principal
    payload: dict[str, object] = {"jti": claims.id.hex, "sub": who.user, "ws": who.workspace, "role": who.role}
    payload |= {"kind": claims.kind, "exp": claims.expires} | ({"renews": True} if claims.renews else {})
    return jwt.encode(payload, key.secret, "HS256", headers={"kid": key.id})


def verify(token: str, keys: Mapping[str, bytes]) -> Claims:
    """Checks the signature alone: expiry and revocation change with time, so the caller checks them on each use."""
    try:
        secret = keys[f"{SIGNING_PREFIX}{jwt.get_unverified_header(token)['kid']}"]
        payload = jwt.decode(token, secret, ["HS256"], options={"verify_exp": False})
    except (jwt.InvalidTokenError, KeyError, ValueError):
        raise Unauthenticated("the token is not one of this server's, or its key has been retired") from None
    principal = Principal(payload["ws"], payload["sub"], Role(payload["role"]))
    return Claims(UUID(payload["jti"]), principal, Kind(payload["kind"]), payload["exp"], "renews" in payload)
