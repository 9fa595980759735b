"""Real OpenCode, made to look older or like a fork by relays. `make test-releases` tries the real ones."""

import re
from contextlib import AsyncExitStack

import pytest

from adapters.opencode.checks import WrongPassword, try_server
from adapters.opencode.connection import connect
from adapters.opencode.programs import OLDEST, TESTED
from adapters.opencode.settings import OpenCodeSettings
from adapters.opencode.versions import TooOld, numbers
from adapters.opencode.workspace import OpenCodeWorkspace
from gateway.contracts.settings import Settings
from gateway.contracts.workspace import Script
from gateway.sessions.health import HealthReport
from tests.support.gateway import eventually
from tests.support.proxy import StreamProxy

RENAMED, FORGETFUL = (b"config/opencode", b"config/ourbuild"), (b'"metadata"', b'"dropped_"')
DEAF = (b'"directory":"/tmp/', b'"directory":"/own/')


def numbered(version):
    ours = f'"version":"{TESTED}"'.encode()
    return ours, f'"version":"{version}"'.encode().ljust(len(ours))


@pytest.fixture
async def disguised(opencode, proxy):
    """Gives a connection to the server, with these changes in its replies. Keyword arguments are settings."""
    async with AsyncExitStack() as stack:

        async def disguised(*changes, **settings):
            outer = proxy
            for change in changes:
                outer = await StreamProxy(outer.url).start()
                outer.garble = change
                stack.push_async_callback(outer.close)
            section = OpenCodeSettings(**{"url": outer.url, "password": opencode.password} | settings)
            return await stack.enter_async_context(connect(section, Settings()))

        yield disguised


@pytest.fixture
def requests(proxy):
    seen = []
    proxy.on_request = lambda data: seen.extend(re.findall(r"^[A-Z]+ /\S*", data.decode(errors="replace")))
    return seen


def test_versions_are_compared_as_numbers():
    assert numbers("1.9.99") < numbers("1.18.4") < numbers(OLDEST) <= numbers(f"v{TESTED}-beta") < numbers("1.100.0")
    assert numbers("local") == numbers("0.0.0-dev-202601") == ()


async def test_an_old_opencode_is_refused_by_name_before_any_script(disguised, workspace):
    old, told = await disguised(numbered("1.14.9")), f"OpenCode 1.14.9 is too old: Patchbay needs {OLDEST} or newer"
    with pytest.raises(TooOld, match=told):
        await OpenCodeWorkspace(old.client, old.runtime).run(str(workspace), Script("touch ran"))
    assert not (workspace / "ran").exists()
    with pytest.raises(TooOld, match=told):
        await try_server(old)


async def test_chat_is_told_and_an_upgrade_needs_no_restart_of_the_gateway(
    make_gateway, slack, proxy, opencode, thread
):
    gateway = await make_gateway(opencode={"url": proxy.url, "password": opencode.password}).start_here()
    await slack.connected()
    await thread.say("before")
    await thread.shows("Echo: before")
    await thread.settles()

    proxy.garble = numbered("1.14.9")
    proxy.cut_all()
    await eventually(lambda: "too old" in gateway.parts[HealthReport].read()["agents"]["opencode"].detail)
    await thread.say("meanwhile")
    await thread.shows("OpenCode 1.14.9 is too old")

    proxy.garble = None
    await thread.say("after")
    await thread.shows("Echo: after")
    assert not thread.showing("Echo: meanwhile")


async def test_a_release_that_is_new_enough_costs_one_request(disguised, requests):
    client = (await disguised()).client
    for _ in range(2):
        await client.get("/project")
    assert requests == ["GET /global/health", "GET /project", "GET /project"]


@pytest.mark.parametrize("version", ["0.3.1", "7.7.7"])
async def test_a_fork_passes_by_its_trial_whatever_its_number(disguised, opencode_api, version):
    finding, _ = await try_server(await disguised(numbered(version), RENAMED))
    assert (finding.state, finding.text.startswith(f"Ourbuild {version}, a fork")) == ("warning", True)
    left = await opencode_api.get("/experimental/session", params={"search": "Patchbay trial"})
    assert left.json() == []


@pytest.mark.parametrize(
    ("version", "lack", "settings"),
    [("7.0.3", FORGETFUL, {}), ("7.0.3", DEAF, {}), (TESTED, FORGETFUL, {"env_prefix": "OURS"})],
)
async def test_a_fork_that_fails_its_trial_is_refused_whatever_its_number(disguised, requests, version, lack, settings):
    fork = await disguised(numbered(version), RENAMED, lack, **settings)
    for _ in range(2):
        with pytest.raises(TooOld, match=f"Ourbuild {version} is too old: Patchbay needs a fork of OpenCode {OLDEST}"):
            await fork.client.get("/project")
    assert sum(each.startswith("POST /session") for each in requests) == 1


async def test_doctor_warns_of_a_release_that_is_newer_than_any_tested(disguised):
    finding, _ = await try_server(await disguised(numbered("2.0.0")))
    assert (finding.state, f"tested with {TESTED}" in finding.text) == ("warning", True)


async def test_advice_names_a_forks_own_variable(disguised):
    with pytest.raises(WrongPassword, match="`KILO_SERVER_PASSWORD`"):
        await try_server(await disguised(env_prefix="kilo", password="not-the-one"))


async def test_each_call_for_a_script_names_its_folder(disguised, proxy, requests, workspace):
    server, proxy.refuse_websockets = await disguised(), True
    await OpenCodeWorkspace(server.client, server.runtime).run(str(workspace), Script(":"))
    assert any("/shell" in each for each in requests)
    assert [each for each in requests if "directory=" not in each] == ["GET /global/health"]
