"""Gateways in the test's own loop, each with a Memory among its adapters."""

from contextlib import AsyncExitStack, asynccontextmanager

from gateway.app.server import serving
from gateway.contracts.cli import Config
from gateway.contracts.settings import Section, Settings
from gateway.toolkit.masking import Masker
from tests.support.memory import PEOPLE


@asynccontextmanager
async def launching(redis, folder):
    """Gives a function that starts one. Those that `memory.stop` has not stopped end on the way out."""
    defaults = {"state_dir": folder, "redis_url": redis.url, "http": {"port": 0}, "people": PEOPLE}
    async with AsyncExitStack() as everything:

        async def launch(memory, others=None, **changes):
            """`others` are further adapters, as name: (Adapter, section). Keyword arguments replace settings."""
            adapters = {"memory": (memory.adapter, Section())} | (others or {})
            changes = {"default_agent": memory.agent.name if memory.agent else ""} | changes
            config = Config(folder, Settings(**defaults | changes), adapters)
            running = await everything.enter_async_context(AsyncExitStack())
            memory.parts, memory.stop = await running.enter_async_context(serving(config, Masker())), running.aclose
            return memory

        yield launch
