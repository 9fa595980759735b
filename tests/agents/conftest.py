import os

import pytest

from gateway.toolkit.children import bare_environment
from gateway.toolkit.programs import programs_folder
from tests.support import acp_agents
from tests.support.providers import start_providers


@pytest.fixture(autouse=True)
def bare(monkeypatch):
    """The person's own variables could point an agent at a real provider."""
    for variable in os.environ.keys() - bare_environment("XDG_DATA_HOME", "PYTEST").keys():
        monkeypatch.delenv(variable)


@pytest.fixture
def providers():
    model = start_providers()
    yield model
    model.close()


@pytest.fixture(params=acp_agents.NAMES)
def name(request):
    return request.param


@pytest.fixture
def section(providers, tmp_path):
    return lambda name, **settings: acp_agents.section(name, tmp_path / f"{name}-home", providers.root, **settings)


@pytest.fixture
def make_bay(make_gateway, section, tmp_path):
    """Gives gateways that are not started yet. The first agent is the default, and a process finds no OpenCode."""
    (programs := tmp_path / "data/patchbay/programs").mkdir(parents=True)
    for program in programs_folder().iterdir():
        if "opencode" not in program.name:
            (programs / program.name).symlink_to(program)

    def make(*names, acp=None, **settings):
        agents = {name: section(name) for name in names} | (acp or {})
        environment = os.environ | {"XDG_DATA_HOME": str(tmp_path / "data")}
        return make_gateway(environment, opencode=None, default_agent=next(iter(agents)), acp=agents, **settings)

    return make


@pytest.fixture
async def bay(make_bay, name, slack):
    gateway = await make_bay(name).start_here()
    await slack.connected()
    return gateway
