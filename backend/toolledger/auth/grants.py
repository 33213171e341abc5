"""From an identity provider's claims to a workspace and a role. Whoever no grant names is not admitted."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from toolledger.common.errors import Forbidden
from toolledger.common.principal import Principal, Role
from toolledger.config.access import Grant, OidcSettings

_RANK = (Role.CLIENT, Role.REVIEWER, Role.ADMIN)


def admit(settings: OidcSettings, claims: Mapping[str, Any], workspace: str | None = None) -> Principal:
    """The user in the workspace that is asked for, or else in the first matching grant's."""
    granted = admissions(settings, claims)
    if not (wanted := [principal for principal in granted if workspace in (None, principal.workspace)]):
        raise Forbidden(f"{granted[0].user} has not been granted access to this workspace")
    return wanted[0]


def admissions(settings: OidcSettings, claims: Mapping[str, Any]) -> list[Principal]:
    """The user in each workspace that admits them, in the order of the grants, with the highest role there."""
    # Some providers let people type in any address, and some send the flag as a string.
    verified = settings.trust_unverified_email or claims.get("email_verified") in (True, "true")
    email = str(claims.get("email") or "").lower() if verified else ""
    user = email if settings.user_claim == "email" else _claim(claims, settings.user_claim)
    if not user or not isinstance(user, str):
        raise Forbidden(f"the identity provider vouched for no `{settings.user_claim}` claim, which names the user")
    grants = [g for g in settings.grants if _admits(g, email, claims)]
    if not grants:
        raise Forbidden(f"{user} has not been granted access; an operator can add that under auth.oidc.grants")
    return [
        Principal(workspace, user, max((g.role for g in grants if g.workspace == workspace), key=_RANK.index))
        for workspace in dict.fromkeys(g.workspace for g in grants)
    ]


def _admits(grant: Grant, email: str, claims: Mapping[str, Any]) -> bool:
    held = _claim(claims, grant.claim)
    if any(value in grant.values for value in (held if isinstance(held, list) else [held])):
        return True
    return bool(email) and any(fnmatchcase(email, pattern.lower()) for pattern in grant.emails)


def _claim(claims: Any, name: str) -> object:
    """A dotted name reaches into objects, as for `realm_access.roles`, unless a claim has that very name."""
    if not isinstance(claims, Mapping):
        return None
    head, dot, rest = name.partition(".")
    return claims.get(name) if name in claims or not dot else _claim(claims.get(head), rest)
