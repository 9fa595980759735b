"""The examples of docs/reference/adapters.md, taken from the page and installed beside the wheel."""

import re
import shutil
from pathlib import Path
from uuid import uuid4

import pytest
from aiohttp import web

from tests.docs.guide import EXAMPLES, PAGE
from tests.package.installing import Installation, run
from tests.support.gateway import eventually

pytestmark = pytest.mark.timeout(600)

TOKEN = "the-relay-token"


@pytest.fixture(scope="module")
def extended(wheel, tmp_path_factory):
    package = tmp_path_factory.mktemp("examples")
    for name, text in EXAMPLES.items():
        (package / name).write_text(text)
    return Installation(tmp_path_factory.mktemp("extended")).install(wheel, package, "pytest", "pytest-aiohttp")


class FarSide:
    """The relay and the build server."""

    def __init__(self):
        self.shown, self.retried, self.failed, self.gateway = [], [], ["b7"], None
        self.app = web.Application()
        self.app.router.add_post("/messages", self._take)
        self.app.router.add_get("/failed", self._list)
        self.app.router.add_post("/builds/{id}/retry", self._retry)

    async def _take(self, request):
        self.shown.append((await request.json())["text"])
        return web.Response()

    async def _list(self, _):
        return web.json_response(self.failed)

    async def _retry(self, request):
        self.retried.append(request.match_info["id"])
        return web.Response()

    async def say(self, text, token=TOKEN):
        said, headers = {"id": uuid4().hex, "user": "sam42", "text": text}, {"Authorization": f"Bearer {token}"}
        return (await self.gateway.call("POST", "/webhooks/relay", json=said, headers=headers)).status_code

    async def shows(self, text):
        await eventually(lambda: any(text in shown for shown in self.shown), timeout=90)


async def test_the_channel_the_agent_and_the_service_work(extended, serve, aiohttp_server, workspace):
    far = FarSide()
    section = {"url": str((await aiohttp_server(far.app)).make_url("")), "token": TOKEN}
    people = {"sam": {"role": "owner", "relay": "sam42"}}
    far.gateway = await serve(extended, people=people, relay=section, builds=section, shout={})

    terminal = await far.gateway.terminal()
    await eventually(lambda: any(card.text == "Build `b7` failed." for card in terminal.cards()))
    assert await far.say("#fix", token="wrong") == 401

    assert await far.say("#fix") == 204
    await far.shows("rm -rf build")
    await far.say("!allow")
    await far.shows("Fixed add() in calc.py.")
    assert "a + b" in (workspace / "calc.py").read_text()

    await far.say("!shout hello")
    await far.shows("HELLO")
    await far.say("!reply shout again")
    await far.shows("AGAIN")

    await far.say("!builds retry b7")
    await far.shows("It is running again.")
    assert far.retried == ["b7"]


def test_the_channel_passes_the_suite_when_run_as_the_page_says(extended, repository, tmp_path):
    shutil.copy(Path(__file__).with_name("relay_suite.py"), tmp_path / "test_relay.py")
    words = re.search(r"^pytest .*", PAGE, re.MULTILINE)[0].split()
    command = [word.replace("CHECKOUT", str(repository)) for word in words]
    assert " passed" in run(extended.python, "-m", *command, cwd=tmp_path).stdout
