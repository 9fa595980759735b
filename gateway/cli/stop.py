"""`patchbay stop`."""

import asyncio
from pathlib import Path

import click

from gateway.config.state_dir import claim, gateway_in
from gateway.contracts.cli import Config, config_option
from gateway.toolkit.daemons import daemons_in, stop_all

SECONDS_TO_STOP = 45


@click.command()
@config_option
def stop(config: Config) -> None:
    """Stop the gateway and the agents that it started, even in the middle of a turn."""
    state_dir = config.settings.state_dir
    if gateway_in(state_dir).process() or daemons_in(state_dir):
        asyncio.run(_stop(state_dir))
        click.echo("Stopped. After the next start, `!continue` picks up a turn that was cut off.")
    else:
        click.echo(f"Nothing is running for {state_dir}.")


async def _stop(state_dir: Path) -> None:
    await gateway_in(state_dir).stop(SECONDS_TO_STOP)
    with claim(state_dir):
        await stop_all(daemons_in(state_dir))
