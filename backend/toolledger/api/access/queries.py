"""Who is asking, and what admins may look up."""

from typing import Annotated

import strawberry
from sqlalchemy import inspect, select
from sqlmodel import col

from toolledger.api.access.types import AuditEvent, Role, Token, Viewer
from toolledger.api.graph.context import Info
from toolledger.api.graph.paging import After, Connection, First, page
from toolledger.auth import listing, require
from toolledger.common import principal
from toolledger.store.tables.access import AuditEventRow

OnlyUser = Annotated[str | None, strawberry.argument(description="Only this user's.")]


@strawberry.type
class AccessQueries:
    @strawberry.field(description="Whose credential this request carries.")
    def viewer(self, info: Info) -> Viewer:
        viewer = info.context.viewer
        return Viewer(user=viewer.user, role=Role(viewer.role), workspace=viewer.workspace)

    @strawberry.field(description="Admins only. The workspace's tokens, newest first.")
    async def tokens(
        self, info: Info, user: OnlyUser = None, first: First = None, after: After = None
    ) -> Connection[Token]:
        require(info.context.viewer, principal.Role.ADMIN)
        return await page(info.context, listing.select_tokens(info.context.workspace, user), Token, first, after)

    @strawberry.field(description="Admins only. Browsers' sign-ins and open invitations, newest first.")
    async def sign_ins(
        self, info: Info, user: OnlyUser = None, first: First = None, after: After = None
    ) -> Connection[Token]:
        require(info.context.viewer, principal.Role.ADMIN)
        sign_ins = listing.select_tokens(info.context.workspace, user, listing.SIGN_INS)
        return await page(info.context, sign_ins, Token, first, after)

    @strawberry.field(description="Admins only. The workspace's audit trail, newest first.")
    async def audit_events(self, info: Info, first: First = None, after: After = None) -> Connection[AuditEvent]:
        require(info.context.viewer, principal.Role.ADMIN)
        events = select(*inspect(AuditEventRow).columns).where(col(AuditEventRow.workspace) == info.context.workspace)
        return await page(info.context, events, AuditEvent, first, after)
