from uuid import uuid4

import pytest
from aiohttp import web

from gateway.app.core import Core
from gateway.contracts.api import TOKEN_FILE, MessageEvent, NewMessage
from gateway.contracts.settings import Settings
from gateway.state.inbox import Entry
from gateway.toolkit.masking import Masker
from gateway.web.api import Api
from gateway.web.auth import Auth
from gateway.web.channel import START, ApiChannel, conversation_of
from tests.contracts.channel import ChannelContract, Rig, Seen


class ApiRig(Rig):
    def __init__(self, core, channel, client):
        self._core, self.channel, self._client = core, channel, client
        [self._person] = core.access.owners
        self.conversation, self.identity = conversation_of(self._person, "desk"), self._person.name

    async def say(self, text, file=None):
        self._last = NewMessage(id=uuid4().hex, text=text, files=(file,) if file else ())
        await self.say_again()

    async def say_again(self):
        assert await self._acknowledged(self._last)

    async def choose(self, action):
        assert await self._acknowledged(NewMessage(id=uuid4().hex, text=f"!{action.command}", pressed=True))

    async def inbox(self):
        return [Entry.from_json(item).message for item in await self._core.inbox.queue.items(self.conversation.key)]

    async def seen(self):
        events = [MessageEvent.from_json(event) for *_, event in await self.channel.events(self._person, START)]
        return [
            Seen(f"{card.text}\n{card.footer}".strip(), next(((file.name, file.content) for file in card.files), None))
            for card in {event.id: event.card for event in events}.values()
        ]

    async def acknowledged_without_storage(self, text):
        await self._core.store.redis.config_set("maxmemory", 1)
        return await self._acknowledged(NewMessage(id=uuid4().hex, text=text))

    async def _acknowledged(self, message):
        return (await self._client.post("/api/v1/conversations/desk/messages", data=message.to_json())).ok


class TestApi(ChannelContract):
    @pytest.fixture
    async def rig(self, store, tmp_path, aiohttp_client):
        core, channel = Core(Settings(state_dir=tmp_path), store, Masker(), "only"), ApiChannel(store)
        app = web.Application()
        app.add_routes(Api(core, channel, Auth(core)).routes())
        headers = {"Authorization": f"Bearer {(tmp_path / TOKEN_FILE).read_text().strip()}"}
        return ApiRig(core, channel, await aiohttp_client(app, headers=headers))
