"""`patchbay audit`."""

from datetime import datetime

import click

from bindings.store import Store
from gateway.cli.store import with_store
from gateway.contracts.cli import Config, config_option
from gateway.state.audit import Audit
from gateway.toolkit.masking import Masker


@click.command()
@click.argument("words", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@config_option
def audit(words: tuple[str, ...], as_json: bool, config: Config) -> None:
    """Print who allowed or changed what, the latest first."""

    async def show(store: Store) -> None:
        async for record in Audit(store, config.settings.retention, Masker()).records():
            if record.matches(" ".join(words)):
                at = f"{datetime.fromtimestamp(record.at, config.settings.timezone):%Y-%m-%d %H:%M:%S}"
                printable = "".join(each if each.isprintable() else " " for each in record.what)
                click.echo(record.to_json() if as_json else f"{at}  {record.by}  {printable}  {record.where}".rstrip())

    with_store(config.settings, show)
