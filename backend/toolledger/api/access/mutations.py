"""Creating and revoking tokens and invitations."""

from typing import Annotated

import strawberry

from toolledger.api.access.types import Invitation, IssuedToken, Role
from toolledger.api.graph.context import Info
from toolledger.api.graph.scalars import parse_id
from toolledger.auth import Kind, links, presented_token, require
from toolledger.auth.tokens import DEFAULT_LIFETIME, lifetime_of
from toolledger.common import principal

Label = Annotated[str | None, strawberry.argument(description="What it is for, such as a machine's name.")]


@strawberry.type
class AccessMutations:
    @strawberry.mutation(description="Admins only. The token is shown once.")
    async def create_token(
        self,
        info: Info,
        user: Annotated[str, strawberry.argument(description="Whose calls the token records.")],
        role: Annotated[Role, strawberry.argument(description="What it may do.")],
        days: Annotated[int, strawberry.argument(description="How long it lasts.")] = DEFAULT_LIFETIME.days,
        label: Label = None,
    ) -> IssuedToken:
        admin, auth = info.context.viewer, info.context.services.auth
        require(admin, principal.Role.ADMIN)
        holder = principal.Principal(admin.workspace, user, principal.Role[role.name])
        return IssuedToken.of(await auth.issue(holder, by=admin.user, lifetime=lifetime_of(days), label=label))

    @strawberry.mutation(description="A client token for the viewer, who must be signed in or an admin.")
    async def create_own_token(self, info: Info, label: Label = None) -> IssuedToken:
        viewer, auth, headers = info.context.viewer, info.context.services.auth, info.context.headers
        # A token that could make tokens would outlive its own revocation.
        if presented_token(headers) or auth.sign_in("POST", headers, viewer.workspace).kind is not Kind.SESSION:
            require(viewer, principal.Role.ADMIN)
        holder = principal.Principal(viewer.workspace, viewer.user, principal.Role.CLIENT)
        return IssuedToken.of(await auth.issue(holder, by=viewer.user, label=label))

    @strawberry.mutation(description="Admins only. A link that signs one browser in. It is shown once.")
    async def invite(
        self,
        info: Info,
        user: Annotated[str, strawberry.argument(description="Who signs in with it.")],
        role: Annotated[Role, strawberry.argument(description="What they may do.")] = Role.REVIEWER,
        days: Annotated[int, strawberry.argument(description="How long they stay signed in.")] = links.INVITED_DAYS,
    ) -> Invitation:
        admin = info.context.viewer
        require(admin, principal.Role.ADMIN)
        guest = principal.Principal(admin.workspace, user, principal.Role[role.name])
        code = await info.context.services.auth.invite(guest, by=admin.user, days=days)
        url = links.invitation_url(info.context.terminal.url, code.token)
        return Invitation(id=strawberry.ID(str(code.id)), url=url, expires_at=code.expires_at)

    @strawberry.mutation(description="Admins only. It holds on every node within two seconds. False if it had ended.")
    async def revoke_token(
        self,
        info: Info,
        id: Annotated[strawberry.ID, strawberry.argument(description="A token's or a sign-in's.")],
    ) -> bool:
        admin = info.context.viewer
        require(admin, principal.Role.ADMIN)
        return bool(
            await info.context.services.auth.revoke(admin.workspace, by=admin.user, token_id=parse_id(id, "id"))
        )

    @strawberry.mutation(description="Admins only. Ends all of a user's tokens and sign-ins, and says how many.")
    async def revoke_user(
        self, info: Info, user: Annotated[str, strawberry.argument(description="The user's name.")]
    ) -> int:
        admin = info.context.viewer
        require(admin, principal.Role.ADMIN)
        return await info.context.services.auth.revoke(admin.workspace, by=admin.user, user=user)
