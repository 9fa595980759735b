"""`patchbay outbox`."""

from datetime import datetime

import click

from bindings.store import Store, Transaction
from gateway.cli.store import note, with_store
from gateway.contracts.cli import Config, config_option
from gateway.contracts.errors import Refused
from gateway.state.outbox import Outbox
from gateway.toolkit.markdown import as_text, shorten
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import count


@click.command()
@click.argument("action", type=click.Choice(["list", "retry", "clear"], case_sensitive=False), default="list")
@click.argument("ids", nargs=-1)
@config_option
def outbox(action: str, ids: tuple[str, ...], config: Config) -> None:
    """List, retry or discard the messages that could not be sent. With IDS, only those."""

    async def act(store: Store) -> None:
        box, tx = Outbox(store, Masker()), Transaction()
        entries = [entry for entry in await box.list_set_aside() if not ids or entry.envelope.id in ids]
        if unknown := set(ids) - {entry.envelope.id for entry in entries}:
            raise Refused(f"No message with the id {min(unknown)} is set aside. List them with: patchbay outbox")
        if not entries:
            click.echo("No messages are set aside.")
        elif action == "list":
            for entry in entries:
                at = f"{datetime.fromtimestamp(entry.at, config.settings.timezone):%Y-%m-%d %H:%M}"
                click.echo(f"{entry.envelope.id}  {at}  {entry.envelope.conversation.key}")
                card = await box.card_of(entry.envelope)
                click.echo(f"  {shorten(card.text, 100) if card else '(expired)'!r}\n  {as_text(entry.reason)}")
            click.echo("Once the cause is mended, send them with `patchbay outbox retry`.", err=True)
        else:
            box.clear_set_aside(tx, entries, retry=action == "retry")
            done = f"{'Queued' if action == 'retry' else 'Discarded'} {count(len(entries), 'message')}"
            note(store, config.settings, tx, f"outbox {action}: {done}")
            await store.commit(tx)
            click.echo(f"{done}.")

    with_store(config.settings, act)
