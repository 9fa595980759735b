"""`patchbay serve`."""

import asyncio
import gc

import click

from gateway.contracts.cli import Config, config_option
from gateway.toolkit.lazy_imports import import_without


@click.command()
@config_option
def serve(config: Config) -> None:
    """Run the gateway until it is stopped."""
    gc.disable()  # starting makes many objects and little garbage; `run` turns it on again
    # Given the chance, these load what draws in colour or traces. It is large and slow, and a gateway never uses it.
    import_without(("rich", "pygments", "greenlet", "opentelemetry"), "structlog", "httpx", "redis")
    # Its compiled form loads the C++ runtime, for lists that aiohttp fills once.
    import_without(("frozenlist._frozenlist",), "frozenlist")
    from gateway.app.server import run

    asyncio.run(run(config))
