import pytest


@pytest.fixture
def workspace(site):
    return site.root


@pytest.fixture
async def gateway(make_gateway, slack):
    gateway = await make_gateway(assistant={"enabled": True}).start_here()
    await slack.connected()
    return gateway
