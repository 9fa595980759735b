import asyncio

import pytest

from bindings.store import Store
from gateway.state.redis_server import PrivateRedis, connect
from tests.support.launching import launching
from tests.support.memory import Memory


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    """One server, emptied for each test, since stopping one takes longer than most of these tests."""
    server = PrivateRedis(tmp_path_factory.mktemp("redis"))

    async def start():
        async with connect(server.url) as redis:
            await server.start(redis)
            await redis.config_set("appendonly", "no")

    # A loop of its own, so that pytest's current one stays as it is.
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(start())
        yield server
        runner.run(server.stop())


@pytest.fixture
async def store(shared_redis):
    async with connect(shared_redis.url) as redis:
        await redis.flushall()
        yield Store(redis)


@pytest.fixture
async def start(store, shared_redis, tmp_path):
    """Starts a gateway with a Memory as its only adapter. Keyword arguments replace settings."""
    async with launching(shared_redis, tmp_path) as launch:

        async def start(memory=None, others=None, **changes):
            return await launch(memory or Memory(), others, **changes)

        yield start


@pytest.fixture
async def memory(start):
    return await start()


@pytest.fixture
def channel(memory):
    return memory.channel
