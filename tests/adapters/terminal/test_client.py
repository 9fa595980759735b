"""The client against a server that fails at chosen moments."""

from contextlib import aclosing

import httpx
import pytest
from aiohttp import web

from adapters.terminal.client import Address, Client
from gateway.contracts.api import MessageEvent
from gateway.contracts.cards import Card
from gateway.contracts.errors import Refused


@pytest.fixture
async def client_of(aiohttp_server):
    async def connect(handler):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", handler)
        server = await aiohttp_server(app)
        return Client(http, lambda: Address(f"http://127.0.0.1:{server.port}", "token"), "terminal")

    async with httpx.AsyncClient(trust_env=False) as http:
        yield connect


async def test_a_message_is_repeated_with_the_same_id_until_it_is_stored(client_of):
    ids = []

    async def handler(request):
        ids.append((await request.json())["id"])
        if len(ids) == 1:
            request.transport.abort()
        if len(ids) == 2:
            return web.json_response({"error": "Redis is down."}, status=503)
        return web.json_response({"cause": "c"}, status=202)

    assert await (await client_of(handler)).send("hello") == "c"
    assert ids == [ids[0]] * 3


async def test_the_stream_resumes_after_the_last_whole_event(client_of):
    async def handler(request):
        number = int(request.headers["Last-Event-ID"]) + 1
        event = MessageEvent(id=str(number), conversation="terminal", card=Card(text="a\u2028b"))
        body = f": hello\n\nid: {number}\ndata: {event.to_json()}\n\n: still here\n\nid: 99\ndata: {{"
        return web.Response(text=body, content_type="text/event-stream")

    async with aclosing((await client_of(handler)).follow("4", lambda _: None)) as events:
        assert [(await anext(events)).id for _ in range(3)] == ["5", "6", "7"]


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [(413, '{"error": "Too long."}', "Too long"), (404, "<html>", "Check the address"), (200, "<html>", "not a Patch")],
)
async def test_a_refusal_is_explained_and_not_repeated(client_of, status, body, message):
    async def handler(request):
        return web.Response(status=status, text=body)

    with pytest.raises(Refused, match=message):
        await (await client_of(handler)).send("hello")
