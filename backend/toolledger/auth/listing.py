"""The lists of a workspace's tokens and sign-ins, for the console and the command line."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Select, inspect, select
from sqlmodel import col

from toolledger.auth.tokens import EXPIRY_WARNING, Kind
from toolledger.common.jsondoc import printable
from toolledger.store.tables.access import TokenRow

TOKENS = (Kind.TOKEN,)
SIGN_INS = (Kind.SESSION, Kind.INVITATION)


def select_tokens(workspace: str, user: str | None = None, kinds: tuple[Kind, ...] = TOKENS) -> Select[Any]:
    conditions = [col(TokenRow.workspace) == workspace, col(TokenRow.kind).in_([kind.value for kind in kinds])]
    if user is not None:
        conditions.append(col(TokenRow.user_name) == printable(user))
    return select(*inspect(TokenRow).columns).where(*conditions)


def status(token: TokenRow) -> str:
    now = datetime.now(UTC)
    if token.revoked_at:
        return "revoked"
    if token.expires_at <= now:
        return "expired"
    if token.kind == Kind.INVITATION:
        return "unused"
    return "expiring" if token.kind == Kind.TOKEN and token.expires_at - now <= EXPIRY_WARNING else "active"
