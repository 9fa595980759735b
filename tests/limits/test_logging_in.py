"""An owner logs real OpenCode in through the API, as the editor does."""

import asyncio
import json
from itertools import count

import httpx
import pytest

from adapters.opencode.client import Client
from gateway.state.tokens import Tokens
from tests.support.gateway import Gateway, eventually
from tests.support.logins import CODE, GRANTED_KEY, KEY, LockedModel, holding
from tests.support.model import script

BY_KEY, IN_THE_BROWSER, BY_CODE = ({"method": f"scripted {number}"} for number in range(3))
STORED = "home/data/opencode/auth.json"


@pytest.fixture
def locked():
    model = LockedModel().start()
    yield model
    model.close()


@pytest.fixture
async def gateway(locked, tmp_path, workspace, monkeypatch):
    for name, value in locked.environment(tmp_path / "home").items():
        monkeypatch.setenv(name, value)
    gateway = await Gateway(tmp_path / "gateway", workspace=str(workspace)).start_here()
    yield gateway
    await gateway.close()


async def post(gateway, step, **body):
    return (await gateway.call("POST", f"/api/v1/login/{step}", json=body)).json()


async def log_in(gateway, key):
    await post(gateway, "begin", secret=key, **BY_KEY)
    return await post(gateway, "finish", **BY_KEY)


async def test_a_key_is_tried_used_at_once_and_kept_only_by_the_agent(gateway, locked, tmp_path):
    (other := tmp_path / "other").mkdir()
    elsewhere = await gateway.terminal("elsewhere")
    await elsewhere.say(f"!new {other}")
    assert "log in from the editor" in await elsewhere.say("hello")
    assert (await post(gateway, "check"))["state"] == "missing"
    assert "Copy it again" in (await post(gateway, "begin", secret="my key is 123", **BY_KEY))["error"]
    assert "no such way" in (await post(gateway, "begin", method="../session 0", secret=KEY))["error"]

    refused = await log_in(gateway, "mistyped-key")
    assert (refused["state"], "provided: [secret]" in refused["text"].replace("\\", "")) == ("missing", True)
    assert await log_in(gateway, f' "{KEY}"\u200b\n') == {"state": "works", "text": "`scripted/test` answers."}

    assert "Echo: again" in await elsewhere.say("again")
    assert "began a login of OpenCode: Scripted" in await elsewhere.say("!audit")
    assert holding(KEY, gateway.folder) == holding("mistyped-key", gateway.folder) == []
    assert tmp_path / STORED in holding(KEY, tmp_path / "home/data/opencode")

    mias, _ = await gateway.parts[Tokens].create("mia", "api")
    for route in ("GET agents", "GET methods", "POST check", "POST begin", "POST finish"):
        method, path = route.replace(" ", " /api/v1/login/").split()
        response = await gateway.call(method, path, json=BY_KEY, headers={"Authorization": f"Bearer {mias}"})
        assert "Only an owner" in response.json()["error"]


async def test_a_key_that_works_gives_way_only_to_another_that_does(gateway, locked, tmp_path):
    await log_in(gateway, KEY)
    assert "the new one was refused" in (await post(gateway, "begin", secret="mistyped-key", **BY_KEY))["error"]
    terminal = await gateway.terminal()
    running = await terminal.send(script({"gate": "long", "text": "Done at last."}))
    await eventually(lambda: locked.reached("long"))
    assert "cannot be tried" in (await post(gateway, "begin", secret=GRANTED_KEY, **BY_KEY))["error"]
    locked.release("long")
    assert (await terminal.response_to(running)).text == "Done at last."
    assert json.loads((tmp_path / STORED).read_text())["scripted"]["key"] == KEY

    assert (await log_in(gateway, GRANTED_KEY))["state"] == "works"
    assert "Echo: next" in await terminal.say("next")
    assert locked.keys[-1] == GRANTED_KEY


async def test_a_login_that_was_renewed_elsewhere_is_used_after_a_refusal(gateway, tmp_path):
    terminal = await gateway.terminal()
    assert "log in from the editor" in await terminal.say("hello")
    (tmp_path / STORED).write_text(json.dumps({"scripted": {"type": "api", "key": KEY}}))
    assert "Echo: again" in await terminal.say("again")


async def test_a_key_is_used_though_opencode_passes_over_a_call_to_reload(gateway, monkeypatch):
    assert (await post(gateway, "check"))["state"] == "missing"
    await post(gateway, "begin", secret=KEY, **BY_KEY)
    dispose, calls = Client._dispose, count()

    async def every_other_time(*arguments):
        return next(calls) % 2 == 0 or await dispose(*arguments)

    monkeypatch.setattr(Client, "_dispose", every_other_time)
    assert (await post(gateway, "finish", **BY_KEY))["state"] == "works"


async def test_the_browser_grants_one_and_no_turn_is_cut_off_for_it(gateway, locked):
    await log_in(gateway, KEY)
    terminal = await gateway.terminal()
    running = await terminal.send(script({"gate": "long", "text": "Done at last."}))
    await eventually(lambda: locked.reached("long"))

    step = await post(gateway, "begin", answers={"plan": "own"}, **IN_THE_BROWSER)
    assert (step["then"], step["text"].replace("\\", "")) == ("finish", "Enter WXYZ-1234 there.")
    finishing = asyncio.create_task(post(gateway, "finish", **IN_THE_BROWSER))
    httpx.get(step["url"].replace("login.localhost", "127.0.0.1"), trust_env=False)
    assert "once its running turns have ended" in (await finishing)["text"]
    locked.release("long")
    assert (await terminal.response_to(running)).text == "Done at last."
    assert set(locked.keys) == {KEY}

    assert "Echo: next" in await terminal.say("next")
    assert (locked.keys[-1], locked.grants) == (GRANTED_KEY, ["plan=own"])

    assert (await post(gateway, "begin", **BY_CODE))["then"] == "code"
    assert "did not go through" in (await post(gateway, "finish", secret="wrong-code", **BY_CODE))["error"]
    await post(gateway, "begin", **BY_CODE)
    assert (await post(gateway, "finish", secret=f" {CODE} ", **BY_CODE))["state"] == "works"
