"""Issue, recognise and revoke credentials."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import UUID

from toolledger.auth import device_codes, keys, links, tokens
from toolledger.auth.checks import SESSION_COOKIE, SIGN_IN_SEPARATOR, cookie, presented_token, require_same_origin
from toolledger.auth.tokens import Claims, IssuedToken, Kind
from toolledger.auth.uses import Uses
from toolledger.common.errors import BadInput, NotFound, Unauthenticated, Unavailable
from toolledger.common.ids import new_id
from toolledger.common.jsondoc import printable
from toolledger.common.principal import Principal, Role
from toolledger.store import audit
from toolledger.store.database import Connection, Database, outages

REFRESH_SECONDS = 0.5
CACHED_TOKENS = 20_000
_COOKIE_TOKENS = 20
"""More than a cookie of ours holds, and few enough to verify for any request."""


class AlreadyIssued(BadInput):
    """The form has made its token."""


class Auth:
    """Recognising a token takes no query: each node holds the keys and revocations, and `follow` keeps them fresh."""

    def __init__(self, database: Database) -> None:
        self._database, self.uses = database, Uses(database)
        self._keys: dict[str, bytes] = {}
        self._revoked: set[UUID] = set()
        self._renewed_until: dict[UUID, float] = {}
        self._verified: dict[str, Claims] = {}
        self._refreshed_at: datetime | None = None

    @classmethod
    async def open(cls, database: Database) -> "Auth":
        auth = cls(database)
        async with database.transaction() as connection:
            await keys.create_missing(connection)
            await auth._refresh(connection)
        return auth

    def secret(self, name: str) -> bytes:
        """One of `keys.NAMED_SECRETS`: 32 bytes that never change."""
        return self._keys[name]

    def identify(self, headers: Mapping[str, str]) -> Principal:
        return self._used(self.claims(presented_token(headers)))

    def identify_viewer(self, method: str, headers: Mapping[str, str], workspace: str | None = None) -> Principal:
        """Like `identify`, but the console's cookie serves too, and `workspace` picks among its sign-ins."""
        if presented_token(headers):
            return self.identify(headers)
        return self._used(self.sign_in(method, headers, workspace))

    def sign_in(self, method: str, headers: Mapping[str, str], workspace: str | None) -> Claims:
        """The cookie's sign-in to the workspace. If none is named, its latest, and rather one that may read."""
        if not cookie(headers, SESSION_COOKIE):
            return self.claims(None)
        require_same_origin(method, headers)
        held = [claims for claims in self.sign_ins(headers).values() if workspace in (None, claims.principal.workspace)]
        if not held:
            raise Unauthenticated(f"you are not signed in{' to this workspace' if workspace else ''}, or no longer")
        return min(held, key=lambda claims: claims.principal.role is Role.CLIENT)

    def sign_ins(self, headers: Mapping[str, str]) -> dict[str, Claims]:
        """Those in the cookie that are still good, by token, the latest first."""
        good = {}
        for token in (cookie(headers, SESSION_COOKIE) or "").split(SIGN_IN_SEPARATOR)[:_COOKIE_TOKENS]:
            with suppress(Unauthenticated):
                good[token] = self.claims(token)
        return good

    def reviewed_workspaces(self, headers: Mapping[str, str]) -> list[str]:
        """Those whose console the cookie opens."""
        principals = (claims.principal for claims in self.sign_ins(headers).values())
        return [who.workspace for who in principals if who.role is not Role.CLIENT]

    def _used(self, claims: Claims) -> Principal:
        self.uses.note(claims)
        return claims.principal

    def claims(self, token: str | None) -> Claims:
        if not token:
            raise Unauthenticated("no credential: send a toolledger token as `Authorization: Bearer`")
        claims = self._verified.get(token)
        if claims is None:
            claims = tokens.verify(token, self._keys)
            if len(self._verified) >= CACHED_TOKENS:
                self._verified.clear()
            self._verified[token] = claims
        if claims.id in self._revoked:
            raise Unauthenticated("the token has been revoked")
        if (end := self._renewed_until.get(claims.id, claims.expires)) <= time.time():
            ended = datetime.fromtimestamp(end, UTC)
            raise Unauthenticated(f"the token expired on {ended:%Y-%m-%d at %H:%M} UTC; get a new one")
        return claims

    async def issue(
        self,
        principal: Principal,
        *,
        by: str,
        lifetime: timedelta = tokens.DEFAULT_LIFETIME,
        kind: Kind = Kind.TOKEN,
        label: str | None = None,
        form: UUID | None = None,
        renews: bool = False,
    ) -> IssuedToken:
        """A `form` makes one token, however often it is sent. One that `renews` lasts `lifetime` from its last use."""
        async with self._database.transaction() as connection:
            claims, key = await _insert(
                connection, principal, by, lifetime, kind, label=label, form=form, renews=renews
            )
        return IssuedToken(claims.id, tokens.sign(claims, key), claims.expires_at)

    async def redeem_device_code(self, device_code: str) -> IssuedToken | None:
        """None while nobody has decided."""
        async with self._database.transaction() as connection:
            if (approval := await device_codes.use_up(connection, device_code)) is None:
                return None
            who, machine = approval
            lifetime, label = device_codes.TOKEN_LIFETIME, f"connect on {machine}"
            claims, key = await _insert(connection, who, who.user, lifetime, Kind.TOKEN, label=label, renews=True)
        return IssuedToken(claims.id, tokens.sign(claims, key), claims.expires_at)

    async def issue_link_code(self, principal: Principal, *, by: str) -> str:
        code, digest = links.new_code()
        async with self._database.transaction() as connection:
            await _insert(connection, principal, by, links.LINK_LIFETIME, Kind.LINK, link_digest=digest)
        return code

    async def invite(self, guest: Principal, *, by: str, days: int) -> IssuedToken:
        """The code of a link that signs one browser in for `days`."""
        (code, digest), days = links.new_code(), tokens.lifetime_of(days).days
        async with self._database.transaction() as connection:
            claims, _ = await _insert(
                connection, guest, by, links.INVITATION_LIFETIME, Kind.INVITATION, link_digest=digest, sign_in_days=days
            )
        return IssuedToken(claims.id, code, claims.expires_at)

    async def find_link(self, code: str, *, use_up: bool) -> links.Link:
        async with self._database.transaction() as connection:
            return await links.find(connection, code, use_up=use_up)

    async def revoke(self, workspace: str, *, by: str, token_id: UUID | None = None, user: str | None = None) -> int:
        """Revoke one credential, or all of one user's, and return how many were still good."""
        user = user and printable(user)
        async with self._database.transaction() as connection:
            scope = "workspace = $1 AND (id = $2 OR user_name = $3)"
            if not await connection.fetchval(f"SELECT 1 FROM tokens WHERE {scope}", workspace, token_id, user):
                raise NotFound(f"the workspace {workspace} has no such token")
            revoked = await _revoke(connection, by, scope, workspace, token_id, user)
        self._revoked.update(revoked)
        return len(revoked)

    async def rotate_key(self, workspace: str, *, by: str, retire_old: bool) -> int:
        """Sign with a new key from now on, and return how many credentials end with the old keys."""
        async with self._database.transaction() as connection:
            key_id = await keys.add_signing_key(connection)
            await audit.record(connection, workspace, by, "key.rotated", f"signing key {key_id}")
        await asyncio.sleep(keys.SETTLING.total_seconds())
        if not retire_old:
            return 0
        async with self._database.transaction() as connection:
            retired = await keys.retire_older_than(connection, key_id)
            await audit.record(connection, workspace, by, "key.retired", f"signing keys {', '.join(retired)}")
            return len(await _revoke(connection, by, "signing_key = ANY($1)", retired))

    async def forget_ended_sign_ins(self) -> None:
        async with self._database.transaction() as connection:
            await connection.execute(
                "DELETE FROM tokens WHERE kind <> 'token' AND expires_at < now() - interval '1 day'"
            )
            await device_codes.forget_expired(connection)

    async def follow(self) -> None:
        """Learn of revocations, renewals and keys, on a connection that a busy pool cannot hold up."""
        while True:
            with suppress(Unavailable, TimeoutError):
                connection = await self._database.connect()
                try:
                    with outages(connection):
                        while True:
                            async with asyncio.timeout(5):
                                await self._refresh(connection)
                            await asyncio.sleep(REFRESH_SECONDS)
                finally:
                    connection.terminate()
            await asyncio.sleep(REFRESH_SECONDS)

    async def _refresh(self, connection: Connection) -> None:
        # The overlap covers a change that was stamped before the last refresh, and committed after it.
        [(now, revoked)] = await connection.fetch(
            """SELECT now(), ARRAY(SELECT id FROM tokens WHERE expires_at > now() - interval '1 hour'
               AND revoked_at > coalesce($1::timestamptz - interval '1 minute', '-infinity'))""",
            self._refreshed_at,
        )
        renewed = await connection.fetch(
            """SELECT id, expires_at FROM tokens
               WHERE renewed_at > coalesce($1::timestamptz - interval '1 minute', '-infinity')""",
            self._refreshed_at,
        )
        self._revoked.update(revoked)
        self._renewed_until.update((token_id, end.timestamp()) for token_id, end in renewed)
        self._refreshed_at = now
        if (current := await keys.read_all(connection)) != self._keys:
            self._keys, self._verified = current, {}


async def _insert(
    connection: Connection,
    who: Principal,
    by: str,
    lifetime: timedelta,
    kind: Kind,
    *,
    label: str | None = None,
    form: UUID | None = None,
    link_digest: bytes | None = None,
    sign_in_days: int | None = None,
    renews: bool = False,
) -> tuple[Claims, keys.SigningKey]:
    tokens.check_names(who)
    now = datetime.now(UTC)
    claims = Claims(new_id(now), who, kind, int((now + lifetime).timestamp()), renews)
    key = await keys.current_signing_key(connection)
    is_new = await connection.fetchval(
        """INSERT INTO tokens (workspace, id, kind, user_name, role, issued_by, signing_key, expires_at,
                               label, form_key, link_digest, sign_in_days, renewal_days)
           VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT DO NOTHING RETURNING true""",
        *(who.workspace, claims.id, kind, who.user, who.role, by, key.id, claims.expires_at),
        *(tokens.checked_label(label), form, link_digest, sign_in_days, lifetime.days if renews else None),
    )
    if not is_new:
        raise AlreadyIssued("this form has made its token")
    await audit.record(connection, who.workspace, by, f"{kind}.created", f"{claims.id} for {who.user} as {who.role}")
    return claims, key


async def _revoke(connection: Connection, by: str, scope: str, *arguments: object) -> list[UUID]:
    rows = await connection.fetch(
        f"""UPDATE tokens SET revoked_at = clock_timestamp()
            WHERE {scope} AND revoked_at IS NULL AND expires_at > now() RETURNING workspace, id, kind, user_name""",
        *arguments,
    )
    for workspace, token_id, kind, user in rows:
        await audit.record(connection, workspace, by, f"{kind}.revoked", f"{token_id} of {user}")
    return [row["id"] for row in rows]
