import pytest

from adapters.slack.offer import adapter
from tests.gateway.conftest import shared_redis, store  # noqa: F401
from tests.support.launching import launching
from tests.support.memory import Memory
from tests.support.slack_host import MemoryHost

ROLES = {"sam": "owner", "mia": "member", "jo": "member"}
PEOPLE = {name: {"role": role, "slack": f"U{name.upper()}"} for name, role in ROLES.items()}


@pytest.fixture
async def idle_host(slack):
    host = MemoryHost(slack)
    yield host
    await host.stop()


@pytest.fixture
def settings(slack, request):
    """Socket Mode, unless a test asks for `both_modes`."""
    return getattr(slack, getattr(request, "param", "settings"))


@pytest.fixture
async def host(idle_host, settings):
    await idle_host.start(settings)
    await idle_host.caught_up(idle_host.started)
    return idle_host


@pytest.fixture
def channel(host):
    return host.channel


@pytest.fixture
async def start(slack, store, shared_redis, tmp_path):  # noqa: F811
    """Starts the core with this adapter, and an agent that echoes."""
    async with launching(shared_redis, tmp_path) as launch:

        async def start(memory=None, **changes):
            slack_adapter = {"slack": (adapter, adapter.settings(**slack.settings))}
            settings = {"people": PEOPLE, "assistant": {"enabled": False}}
            memory = await launch(memory or Memory(), slack_adapter, **settings | changes)
            await slack.connected()
            return memory

        yield start
