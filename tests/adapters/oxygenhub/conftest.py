import pytest

from adapters.oxygenhub.offer import adapter
from adapters.oxygenhub.settings import OxygenHubSettings
from tests.adapters.spectra.conftest import ROOM, Room
from tests.gateway.conftest import shared_redis, store  # noqa: F401
from tests.support.gateway import eventually
from tests.support.launching import launching
from tests.support.oxygenhub import FakeHub


async def polled(hub):
    """Wait until a whole poll has begun and ended."""
    seen = hub.calls.count("GET /notifications")
    await eventually(lambda: hub.calls.count("GET /notifications") >= seen + 2, 10)


@pytest.fixture
async def hub():
    hub = await FakeHub().start()
    yield hub
    await hub.close()


@pytest.fixture
async def other():
    other = await FakeHub().start()
    yield other
    await other.close()


@pytest.fixture
async def start(hub, store, shared_redis, tmp_path):  # noqa: F811
    """Starts a gateway whose owner last wrote in ROOM. Keyword arguments are the `[oxygenhub]` settings."""
    await store.redis.hset("home:sam", "direct", ROOM.key)
    async with launching(shared_redis, tmp_path) as launch:

        async def start(room=None, **changes):
            section = OxygenHubSettings(**{"hubs": {"work": hub.settings}} | changes)
            return await launch(room or Room(), {"oxygenhub": (adapter, section)})

        yield start


@pytest.fixture
async def room(start):
    return await start()


@pytest.fixture
async def watching(start):
    return await start(poll_every=0.02)
