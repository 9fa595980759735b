"""An answer that is not the platform's own, as from a proxy in front of it, never refuses for good."""

import time

import pytest
from aiohttp import web

from adapters.slack.offer import adapter as slack_adapter
from gateway.contracts.cards import File
from gateway.contracts.errors import CannotTell, Refused, Unavailable, Uncertain
from gateway.delivery import sender
from gateway.toolkit.masking import Masker
from gateway.toolkit.service import Missing, Rejected, Service
from tests.adapters.slack.helpers import outgoing
from tests.support.chat import Chat
from tests.support.gateway import PEOPLE, eventually
from tests.support.launching import launching
from tests.support.memory import Memory
from tests.support.slack_api import PAGES


def page(status):
    return {"status": status, "text": "<html>Blocked by policy</html>", "content_type": "text/html"}


def words(status, text):
    return {"status": status, "text": text}


def json(status, text):
    return {"status": status, "text": text, "content_type": "application/json"}


@pytest.fixture
async def answering(aiohttp_server):
    """Gives the address of a server that answers every call in that one way."""

    async def serve(answer):
        async def handle(_):
            return web.Response(**answer)

        app = web.Application()
        app.router.add_route("*", "/{path:.*}", handle)
        return str((await aiohttp_server(app)).make_url("/api/"))

    return serve


async def test_an_answer_gets_through_to_slack_once_the_proxy_lets_it(
    slack, store, shared_redis, tmp_path, monkeypatch
):
    monkeypatch.setattr(sender, "LANDING_TIME", 0)
    adapters, dm = {"slack": (slack_adapter, slack_adapter.settings(**slack.settings))}, Chat(slack, "DSAM")
    for status in (403, 408):
        slack.fault("chat.postMessage", status, when=lambda call: "Echo" in call["text"])
    async with launching(shared_redis, tmp_path) as launch:
        await launch(Memory(), adapters, people=PEOPLE, assistant={"enabled": False})
        await slack.connected()
        await dm.say("hello")
        await eventually(lambda: dm.showing("Echo: hello") or dm.showing("could not be sent"))

    assert (len(dm.showing("Echo: hello")), dm.showing("could not be sent")) == (1, [])


@pytest.mark.parametrize("status", PAGES)
async def test_no_page_refuses_a_file_or_a_slash_commands_reply(slack, host, status):
    slack.workspace.outside.add("C9")
    await slack.slash("U1", "status", "C9")
    file = File(name="a.txt", mime="text/plain", content=b"a")
    for route, message in (
        ("upload", outgoing(files=(file,))),
        ("respond", outgoing("Hi", "C9", cause=host.inbox[0].id)),
    ):
        slack.fault(route, status)
        with pytest.raises(Unavailable):
            await host.channel.post(message)


@pytest.mark.parametrize(
    "answer",
    [
        *map(page, (200, 302, 400, 401, 403, 404, 407, 408, 413)),
        words(403, "RBAC: access denied"),
        json(403, '{"error": "forbidden"}'),
        json(403, '{"error": {"code": 403, "message": "Blocked"}}'),
        json(403, "[" * 5000),
    ],
)
async def test_nothing_else_is_taken_for_slacks_or_metas_refusal(answering, slack, idle_host, start, cloud, answer):
    url = await answering(answer)
    await idle_host.start(slack.settings | {"api_url": url})
    bay = await start(cloud, {"api_url": url}, up=False)

    with pytest.raises(Unavailable, match="any proxy"):
        await idle_host.channel.post(outgoing("Hello"))
    with pytest.raises(Unavailable, match="any proxy"):
        await bay.whatsapp.graph.send("15555550100@s.whatsapp.net", {}, "")


async def test_blind_repeats_are_not_used_up_on_a_proxy(answering, slack, idle_host, start, cloud):
    url, message = await answering(page(502)), outgoing("Psst", only_for="U1")
    await idle_host.start(slack.settings | {"api_url": url})
    for channel in (idle_host.channel, (await start(cloud, {"api_url": url}, up=False)).whatsapp):
        with pytest.raises(Unavailable):
            await channel.find(message, time.time())
    with pytest.raises(CannotTell):
        await (await start(cloud, name="other")).whatsapp.find(message, time.time())


@pytest.mark.parametrize(
    ("answer", "of_a_read", "of_a_change"),
    [
        (page(200), Unavailable, Uncertain),
        (page(302), Unavailable, Unavailable),
        (page(401), Unavailable, Unavailable),
        (page(403), Unavailable, Unavailable),
        (page(404), Unavailable, Unavailable),
        (page(408), Unavailable, Uncertain),
        (words(404, "404 page not found"), Unavailable, Unavailable),
        (json(407, '{"error": "sign in to the proxy"}'), Unavailable, Unavailable),
        (json(403, '{"error": "not yours"}'), Rejected, Rejected),
        (json(404, '{"error": "no such task"}'), Missing, Missing),
        (words(404, "no such task"), Missing, Missing),
        (words(403, "RBAC: access denied"), Unavailable, Unavailable),
        (words(401, "bad token"), Rejected, Rejected),
        (words(409, "it has changed"), Rejected, Rejected),
    ],
)
async def test_only_a_service_itself_refuses(answering, answer, of_a_read, of_a_change):
    service = Service("Hub", await answering(answer), "token", Masker())
    with pytest.raises((Refused, Unavailable)) as read:
        await service.read(dict, "GET", "/tasks")
    with pytest.raises((Refused, Unavailable)) as change:
        await service.call("POST", "/tasks", {})
    await service.close()

    assert (read.type, change.type) == (of_a_read, of_a_change)
