"""`patchbay pair`."""

import click

from bindings.store import Store, Transaction
from gateway.cli.store import note, with_store
from gateway.contracts.cli import Config, config_option
from gateway.contracts.people import Person
from gateway.people.codes import OWN_LIFE, PairingCodes
from gateway.state.roster import Roster


@click.command()
@click.argument("person", required=False)
@config_option
def pair(config: Config, person: str | None) -> None:
    """Print a code that links a chat account. It is for PERSON (default: the first owner)."""
    show_code(config, person)


def show_code(config: Config, person: str | None = None) -> None:
    async def issue(store: Store) -> tuple[Person, str]:
        whom, tx = await Roster(store, config.settings).find(person), Transaction()
        code = await PairingCodes(store).issue(tx, whom.id, OWN_LIFE)
        note(store, config.settings, tx, f"made a code for {whom.name}")
        await store.commit(tx)
        return whom, code

    whom, code = with_store(config.settings, issue)
    who = whom.role_with_article if whom.name == whom.role else f"{whom.name}, {whom.role_with_article}"
    click.echo(f"With Patchbay running, send it this from your chat app within {OWN_LIFE // 60} minutes:\n")
    click.secho(f"  !pair {code}\n", bold=True)
    click.echo(f"It works once, and makes the sender {who}. For another code, run: patchbay pair")
