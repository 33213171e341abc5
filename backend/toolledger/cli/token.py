"""`toolledger token`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

import click

from toolledger.auth import links
from toolledger.auth.tokens import DEFAULT_LIFETIME, lifetime_of
from toolledger.cli import local, options
from toolledger.cli.access import server_url
from toolledger.common.principal import Principal, Role


@click.group("token")
def command() -> None:
    """Create, list and revoke tokens and invitations. These work on the store, and need no token."""


@command.command()
@click.option("--user", required=True, help="Whose calls the token records.")
@click.option("--role", type=click.Choice([role.value for role in Role]), required=True)
@click.option("--days", default=DEFAULT_LIFETIME.days, show_default=True, help="How long it lasts.")
@click.option("--label", help="What it is for, such as a machine's name.")
@options.workspace
@options.data_dir
@options.database_url
def create(
    user: str, role: str, days: int, label: str | None, workspace: str, data_dir: Path, database_url: str | None
) -> None:
    """Print a new token, and nothing else. It is not stored, so it cannot be shown again."""

    async def run() -> None:
        async with local.open_auth(data_dir, database_url) as auth:
            principal = Principal(workspace, user, Role(role))
            issued = await auth.issue(principal, by=local.local_user(), lifetime=lifetime_of(days), label=label)
            click.echo(issued.token)

    asyncio.run(run())


@command.command()
@click.option("--user", required=True, help="Who signs in with it.")
@click.option("--role", type=click.Choice([role.value for role in Role]), default="reviewer", show_default=True)
@click.option("--days", default=links.INVITED_DAYS, show_default=True, help="How long they stay signed in.")
@options.url
@options.workspace
@options.data_dir
@options.database_url
def invite(
    user: str, role: str, days: int, url: str | None, workspace: str, data_dir: Path, database_url: str | None
) -> None:
    """Print a link to send to someone, which signs one browser in to the console."""
    address = (url or server_url(data_dir)).rstrip("/")

    async def run() -> None:
        async with local.open_auth(data_dir, database_url) as auth:
            code = await auth.invite(Principal(workspace, user, Role(role)), by=local.local_user(), days=days)
            click.echo(links.invitation_url(address, code.token))

    asyncio.run(run())


@command.command("list")
@click.option("--user", help="Only this user's.")
@click.option("--sign-ins", is_flag=True, help="List browsers' sign-ins and open invitations instead.")
@options.workspace
@options.data_dir
@options.database_url
def list_(user: str | None, sign_ins: bool, workspace: str, data_dir: Path, database_url: str | None) -> None:
    """List the workspace's tokens, oldest first."""
    from toolledger.auth import listing

    tokens = listing.select_tokens(workspace, user, listing.SIGN_INS if sign_ins else listing.TOKENS)

    async def read() -> Sequence[Any]:
        async with local.open_store(data_dir, database_url) as database, database.reader.connect() as connection:
            return (await connection.execute(tokens.order_by("id"))).all()

    click.echo(f"{'ID':36}  {'STATUS':8}  {'EXPIRES':10}  {'LAST USE (UTC)':16}  {'ROLE':8}  USER (LABEL)")
    for row in asyncio.run(read()):
        used = f"{row.last_used_at:%Y-%m-%dT%H:%M}" if row.last_used_at else "-"
        holder = f"{row.user_name} ({row.label})" if row.label else row.user_name
        click.echo(f"{row.id}  {listing.status(row):8}  {row.expires_at:%Y-%m-%d}  {used:16}  {row.role:8}  {holder}")


@command.command()
@click.argument("token_id", metavar="[ID]", type=click.UUID, required=False)
@click.option("--all-of", "user", metavar="USER", help="Instead of one token, all of this user's tokens and sign-ins.")
@options.workspace
@options.data_dir
@options.database_url
def revoke(token_id: UUID | None, user: str | None, workspace: str, data_dir: Path, database_url: str | None) -> None:
    """Revoke a token, a sign-in or an invitation. Every node refuses it within two seconds."""
    if (token_id is None) == (user is None):
        raise click.UsageError("give either a token's ID, from `toolledger token list`, or --all-of USER")

    async def run() -> int:
        async with local.open_auth(data_dir, database_url) as auth:
            return await auth.revoke(workspace, by=local.local_user(), token_id=token_id, user=user)

    click.echo(f"Revoked: {asyncio.run(run())}")


@command.command("rotate-key")
@click.option("--retire-old", is_flag=True, help="Also end every token that an older key signed, in all workspaces.")
@options.workspace
@options.data_dir
@options.database_url
def rotate_key(retire_old: bool, workspace: str, data_dir: Path, database_url: str | None) -> None:
    """Sign new tokens with a new key. The workspace's audit trail records it."""

    async def run() -> int:
        async with local.open_auth(data_dir, database_url) as auth:
            return await auth.rotate_key(workspace, by=local.local_user(), retire_old=retire_old)

    click.echo(f"New tokens are signed with a new key. Revoked: {asyncio.run(run())}")
