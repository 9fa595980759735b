"""The channel suite, for the example in adapters.md. It runs where that is installed, as test_relay.py."""

from uuid import uuid4

import pytest
from aiohttp import web
from patchbay_relay import RelaySettings, offer

from bindings.ids import Conversation
from gateway.contracts.cards import Card
from gateway.contracts.errors import Unavailable
from tests.contracts.channel import RemoteChannelContract, Rig, Seen


class Host:
    """As much of the core as this channel uses."""

    def __init__(self):
        self.inbox, self.failing = {}, False

    def mask(self, value):
        return value

    async def submit(self, message):
        if self.failing:
            raise Unavailable("Redis is down.")
        self.inbox.setdefault(message.id, message)


class RelayRig(Rig):
    conversation, identity = Conversation(channel="relay", place="sam42"), "sam42"
    finds = downloads = has_extras = False

    def __init__(self):
        self.host, self.webhook, self._cards, self._drops = Host(), None, [], False

    async def take(self, request):
        body = await request.json()
        self._cards.append(Card.model_validate({key: body[key] for key in ("text", "footer", "files")}))
        if self._drops:
            request.transport.close()
        return web.Response()

    async def say(self, text, file=None):
        self._last = {"id": uuid4().hex, "user": self.identity, "text": text}
        return await self.say_again()

    async def say_again(self):
        return (await self.webhook.post("/webhooks/relay", json=self._last)).ok

    async def choose(self, action):
        await self.say(f"!{action.command}")

    async def inbox(self):
        return list(self.host.inbox.values())

    async def seen(self):
        return [
            Seen(f"{card.text}\n{card.footer}".strip(), next(((file.name, file.content) for file in card.files), None))
            for card in self._cards
        ]

    async def acknowledged_without_storage(self, text):
        self.host.failing = True
        return await self.say(text)

    def lose_next_reply(self):
        self._drops = True


class TestRelay(RemoteChannelContract):
    @pytest.fixture
    async def rig(self, aiohttp_server, aiohttp_client):
        rig, far_side, near_side = RelayRig(), web.Application(), web.Application()
        far_side.router.add_post("/messages", rig.take)
        url = (await aiohttp_server(far_side)).make_url("")
        offered = offer(RelaySettings(url=str(url), token="secret"), rig.host)
        near_side.add_routes(offered.routes)
        [rig.channel] = offered.channels
        rig.webhook = await aiohttp_client(near_side, headers={"Authorization": "Bearer secret"})
        yield rig
        await offered.close()
