import asyncio
import json
from contextlib import AsyncExitStack
from uuid import uuid4

import aiohttp
import pytest

from gateway.contracts.api import MessageEvent, Overview
from gateway.contracts.cards import Card
from gateway.sessions.links import OwnAddress
from gateway.state.tokens import Tokens
from tests.gateway.conftest import memory, shared_redis, start, store  # noqa: F401
from tests.support.gateway import eventually


class Client:
    """An editor, as the gateway sees it."""

    def __init__(self, http):
        self.http, self.raw, self.messages, self.views, self.overview = http, "", {}, [], None

    async def follow(self):
        async with self.http.get("events") as response:
            async for line in response.content:
                self.raw += line.decode()
                field, _, value = line.decode().strip().partition(": ")
                if field == "event":
                    kind = value
                elif field == "data" and kind == "message":
                    event = MessageEvent.from_json(value)
                    self.messages[event.id] = event
                elif field == "data" and kind == "overview":
                    self.overview = Overview.from_json(value)
                elif field == "data":
                    self.views += json.loads(value)["commands"]

    async def get(self, path, **query):
        async with self.http.get(path, params=query) as response:
            return await response.json()

    async def post(self, path, **body):
        async with self.http.post(path, json=body) as response:
            return await response.json(content_type=None)

    async def open(self, **opening):
        return (await self.post("conversations", **opening))["conversation"]

    async def read(self, command):
        """The card, or the refusal's text."""
        given = await self.get("conversations/editor/card", command=command)
        return given.get("error") or Card.from_json(json.dumps(given))

    async def send(self, conversation, text, **fields):
        return (await self.post(f"conversations/{conversation}/messages", id=uuid4().hex, text=text, **fields))["cause"]

    async def ask(self, conversation, text, **fields):
        cause = await self.send(conversation, text, **fields)

        def last():
            cards = [event.card for event in self.messages.values() if event.cause == cause]
            return next((card for card in cards if card.kind in ("answer", "error", "notice")), None)

        return await eventually(last)

    async def shows(self, text):
        return await eventually(lambda: next((e for e in self.messages.values() if text in e.card.text), None))


@pytest.fixture
async def connect():
    async with AsyncExitStack() as stack:

        async def connect(served, name="sam"):
            token, grant = await served.parts[Tokens].create(name, "api")
            http = aiohttp.ClientSession(
                f"{served.parts[OwnAddress].url}/api/v1/", headers={"Authorization": f"Bearer {token}"}
            )
            client = Client(await stack.enter_async_context(http))
            client.grant, client.following = grant, asyncio.create_task(client.follow())
            stack.callback(client.following.cancel)
            await eventually(lambda: client.overview)
            return client

        yield connect
