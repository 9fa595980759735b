"""`patchbay serve`."""

import asyncio
import gc

import click

from gateway.contracts.cli import Config, config_option


@click.command()
@config_option
def serve(config: Config) -> None:
    """Run the gateway until it is stopped."""
    gc.disable()  # starting makes many objects and little garbage; `run` turns it on again
    from gateway.app.server import run

    asyncio.run(run(config))
