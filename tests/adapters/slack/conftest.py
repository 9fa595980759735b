import pytest

from tests.support.slack_host import MemoryHost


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
