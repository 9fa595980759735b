from uuid import uuid4

import pytest
from aiohttp import web

from bindings.store import Store
from gateway.contracts.api import TOKEN_FILE, MessageEvent, NewMessage
from gateway.sessions.access import Access
from gateway.state.inbox import Inbox, InboxEntry
from gateway.state.whereabouts import conversation_of
from gateway.web.api import Api
from gateway.web.channel import START, ApiChannel
from tests.contracts.channel import ChannelContract, Rig, Seen
from tests.support.parts import unstarted


class ApiRig(Rig):
    has_extras = False

    def __init__(self, parts, channel, client):
        self._parts, self.channel, self._client = parts, channel, client
        [self._person] = parts[Access].owners
        self.conversation, self.identity = conversation_of(self._person, "desk"), self._person.name

    async def say(self, text, file=None):
        self._last = NewMessage(id=uuid4().hex, text=text, files=(file,) if file else ())
        await self.say_again()

    async def say_again(self):
        assert await self._acknowledged(self._last)

    async def choose(self, action):
        assert await self._acknowledged(NewMessage(id=uuid4().hex, text=f"!{action.command}", pressed=True))

    async def inbox(self):
        return [
            InboxEntry.from_json(item).message for item in await self._parts[Inbox].queue.items(self.conversation.key)
        ]

    async def seen(self):
        stored = await self.channel.events(self._person, START)
        events = [MessageEvent.from_json(await self.channel.as_sent(event)) for *_, event in stored]
        return [
            Seen(f"{card.text}\n{card.footer}".strip(), next(((file.name, file.content) for file in card.files), None))
            for card in {event.id: event.card for event in events}.values()
        ]

    async def acknowledged_without_storage(self, text):
        await self._parts[Store].redis.config_set("maxmemory", 1)
        return await self._acknowledged(NewMessage(id=uuid4().hex, text=text))

    async def _acknowledged(self, message):
        return (await self._client.post("/api/v1/conversations/desk/messages", data=message.to_json())).ok


class TestApi(ChannelContract):
    @pytest.fixture
    async def rig(self, store, tmp_path, aiohttp_client):
        parts = unstarted(tmp_path, store).parts
        app = web.Application()
        app.add_routes(parts[Api].routes())
        headers = {"Authorization": f"Bearer {(tmp_path / TOKEN_FILE).read_text().strip()}"}
        return ApiRig(parts, parts[ApiChannel], await aiohttp_client(app, headers=headers))
