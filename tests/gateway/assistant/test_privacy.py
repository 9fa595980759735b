"""What an assistant in real OpenCode can reach, and who can get at what it has read."""

import json

import pytest
from aiohttp import web

from bindings.sessions import SessionStore
from bindings.store import Store, Transaction
from gateway.assistant.pages import Pages
from tests.gateway.assistant.test_assistant import offered, result, using
from tests.support.chat import Chat


def context(model):
    return json.dumps(model.requests[-1]["body"]["messages"], ensure_ascii=False)


async def as_the_first_release_left_it(gateway, opencode_api, model):
    key = await gateway.parts[SessionStore].key_of("opencode", remote_id := model.requests[-1]["session"])
    rules = [{"permission": tool, "pattern": "*", "action": "allow"} for tool in ("webfetch", "websearch")]
    (await opencode_api.patch(f"/session/{remote_id}", json={"permission": rules})).raise_for_status()
    (tx := Transaction()).do("HDEL", f"session:{key}", "context_of")
    await gateway.parts[Store].commit(tx)


async def test_in_a_group_each_person_has_a_context_of_their_own(gateway, slack, model, opencode_api):
    async def ask(user, prompt, answer):
        await (thread := Chat(slack, "CDEV", user)).say(prompt, mention=False)
        await thread.shows(answer)
        return context(model)

    await Chat(slack, "CDEV").ask("!bind category ai-dev")
    assert "0012 Slack gateway" in await ask("USAM", using("projects", then="Looked."), "Looked.")
    assert "0012 Slack gateway" not in await ask("UMIA", "what did you read?", "Echo: what")
    sams = await ask("USAM", "and now?", "Echo: and now?")
    assert "0012 Slack gateway" in sams
    assert "what did you read?" not in sams

    await as_the_first_release_left_it(gateway, opencode_api, model)
    assert "0012 Slack gateway" not in await ask("UMIA", "tell me", "Echo: tell me")


@pytest.fixture
def loopback_is_the_web(monkeypatch):
    monkeypatch.setattr("gateway.commands.fetching.Pages", lambda: Pages(lambda address: address == "127.0.0.1"))


async def test_a_fetch_waits_for_a_yes_to_its_exact_address(
    loopback_is_the_web, gateway, dm, model, opencode_api, aiohttp_raw_server
):
    fetched = []

    async def page(request):
        fetched.append(str(request.url))
        return web.Response(text="<p>High tide is at noon.", content_type="text/html")

    address = str((await aiohttp_raw_server(page)).make_url("/tides?port=a_b*c"))
    await dm.say("remember the tides")
    await dm.shows("Echo: remember")
    await as_the_first_release_left_it(gateway, opencode_api, model)

    await dm.say(using("fetch", address.replace("127.0.0.1", "[::ffff:127.0.0.1]"), then="Not that one."))
    await dm.shows("Not that one.")
    assert "private address" in result(model)
    assert "remember the tides" in context(model)
    assert {tool for tool in offered(model) if not tool.startswith("patchbay_")} == {"question"}

    await dm.say(using("fetch", address))
    asked = await dm.shows("Fetch this address")
    assert address in asked.text
    assert fetched == []
    await dm.press(asked, "Confirm")
    await dm.shows("Echo: Read http")
    assert fetched == [address]
    assert "High tide is at noon." in result(model)
