"""`patchbay token`."""

from datetime import datetime

import click

from bindings.store import Store, Transaction
from gateway.cli.store import note, with_store
from gateway.contracts.cli import Config, config_option
from gateway.contracts.errors import Refused
from gateway.state.roster import PeopleList, Roster
from gateway.state.tokens import Grant, Tokens


@click.group()
def token() -> None:
    """Make, list and revoke people's tokens."""


@token.command()
@click.argument("person", required=False)
@click.option("--api", is_flag=True, help="Also open /api/v1, for an editor or terminal. Never give this to an agent.")
@click.option("--label", default="", help="What it is for.")
@config_option
def create(person: str | None, api: bool, label: str, config: Config) -> None:
    """Print a new token for /mcp. It has PERSON's rights (default: the first owner's)."""

    async def make(store: Store) -> tuple[str, str, Grant]:
        whom = await Roster(store, config.settings).find(person)
        made = await Tokens(store).create(whom.id, "api" if api else "mcp", label)
        await _note(store, config, f"made {'an API' if api else 'an MCP'} token for {whom.name}")
        return whom.name, *made

    name, secret, grant = with_store(config.settings, make)
    click.echo(secret)
    click.echo(f"It acts as {name}, and is not shown again. Revoke it with: patchbay token revoke {grant.id}", err=True)


@token.command("list")
@config_option
def list_tokens(config: Config) -> None:
    """List the tokens, without their secrets."""

    async def read(store: Store) -> tuple[list[Grant], PeopleList]:
        return await Tokens(store).all(), await Roster(store, config.settings).read()

    grants, people_list = with_store(config.settings, read)
    for grant in grants:
        made = f"{datetime.fromtimestamp(grant.at, config.settings.timezone):%Y-%m-%d}"
        whose, label = people_list.name_of(grant.person), " ".join(grant.label.split())
        click.echo(f"{grant.id}  {grant.scope}  {made}  {whose}  {label}".rstrip())
    if not grants:
        click.echo("There are no tokens. Make one with: patchbay token create PERSON")


@token.command()
@click.argument("id")
@config_option
def revoke(id: str, config: Config) -> None:
    """End a token at once, with the sign-ins that were made through it."""

    async def end(store: Store) -> None:
        if not await Tokens(store).revoke(id.strip().lower()):
            raise Refused("No token has that id. See them with: patchbay token list")
        await _note(store, config, f"revoked the token {id}")

    with_store(config.settings, end)
    click.echo("Revoked.")


async def _note(store: Store, config: Config, what: str) -> None:
    note(store, config.settings, tx := Transaction(), what)
    await store.commit(tx)
