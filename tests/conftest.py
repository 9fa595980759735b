import subprocess

import httpx
import pytest
from hypothesis import settings

from bindings.store import Store
from gateway.state.redis_server import PrivateRedis, connect
from tests.support.chat import Chat
from tests.support.gateway import Gateway
from tests.support.gitea import Gitea
from tests.support.github import GitHub
from tests.support.model import ScriptedModel
from tests.support.opencode import OpenCodeServer
from tests.support.proxy import StreamProxy
from tests.support.repository import make_sample_repository
from tests.support.slack import FakeSlack
from tests.support.workspace import Site

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model():
    model = ScriptedModel().start()
    yield model
    model.close()


@pytest.fixture(scope="session")
def opencode(model, tmp_path_factory):
    """One real server for all tests that do not kill it."""
    server = OpenCodeServer(tmp_path_factory.mktemp("opencode"), model.url).start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def gitea(tmp_path_factory):
    """One real server. Each test makes repositories of its own there."""
    server = Gitea(tmp_path_factory.mktemp("gitea")).start()
    yield server
    server.stop()


@pytest.fixture
def github(tmp_path_factory):
    """A stand-in, with the same helpers as `gitea`. Each test has its own, and so its own rate limits."""
    server = GitHub(tmp_path_factory.mktemp("github")).start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def sample_repository(tmp_path_factory):
    return make_sample_repository(tmp_path_factory.mktemp("calc"))


@pytest.fixture
def workspace(sample_repository):
    """The same folder each time, as new, since each new one costs OpenCode a second and 60 MB."""
    subprocess.run("git checkout -q . && git clean -qfd", shell=True, cwd=sample_repository, check=True)
    return sample_repository


@pytest.fixture(scope="session")
def sample_site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site")).create()


@pytest.fixture
def site(sample_site):
    """A workspace with projects. Like `workspace`, it is the same folder each time."""
    return sample_site.reset()


@pytest.fixture
async def opencode_api(opencode, workspace):
    """OpenCode as its own interfaces use it."""
    options = {"auth": ("opencode", opencode.password), "params": {"directory": str(workspace)}, "timeout": 60}
    async with httpx.AsyncClient(base_url=opencode.url, trust_env=False, verify=False, **options) as client:
        yield client


@pytest.fixture
async def proxy(opencode):
    proxy = await StreamProxy(opencode.url).start()
    yield proxy
    await proxy.close()


@pytest.fixture
async def slack():
    slack = FakeSlack()
    await slack.start()
    yield slack
    await slack.close()


@pytest.fixture
async def redis_server(tmp_path):
    server = PrivateRedis(tmp_path)
    async with connect(server.url) as redis:
        await server.start(redis)
    yield server
    await server.stop()


@pytest.fixture
async def store(redis_server):
    async with connect(redis_server.url) as redis:
        yield Store(redis)


@pytest.fixture
async def make_gateway(tmp_path, workspace, slack, request):
    """Gives gateways that are not started yet. Keyword arguments replace settings; None removes one."""
    made = []

    def make(environment=None, **settings):
        if "opencode" not in settings:
            server = request.getfixturevalue("opencode")
            settings["opencode"] = {"url": server.url, "password": server.password}
        defaults = {"workspace": str(workspace), "slack": slack.settings}
        made.append(Gateway(tmp_path / f"gateway{len(made)}", environment, **defaults | settings))
        return made[-1]

    yield make
    for gateway in made:
        await gateway.close()


@pytest.fixture
async def gateway(make_gateway, slack):
    gateway = await make_gateway().start_here()
    await slack.connected()
    return gateway


@pytest.fixture
async def terminal(gateway):
    return await gateway.terminal()


@pytest.fixture
def thread(slack):
    return Chat(slack, "C1")


@pytest.fixture
def dm(slack):
    return Chat(slack, "DSAM")
