"""Both transports, by the contract of every channel."""

import asyncio
import re

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from adapters.whatsapp.identities import conversation, identity
from adapters.whatsapp.offer import adapter
from adapters.whatsapp.settings import WhatsAppSettings
from gateway.contracts.errors import Unavailable
from gateway.contracts.people import Person
from gateway.contracts.settings import Settings
from gateway.toolkit.tasks import cancel
from tests.contracts.channel import RemoteChannelContract, Rig, Seen
from tests.support.gateway import eventually
from tests.support.whatsapp import PEOPLE, SAM


class Host:
    def __init__(self, state_dir):
        self.settings = Settings(state_dir=state_dir, people=PEOPLE)
        self.inbox, self.storage, self.failing, self.refusals = {}, {}, False, 0

    async def submit(self, message):
        if self.failing:
            self.refusals += 1
            raise Unavailable("Redis is down.")
        self.inbox.setdefault(message.id, message)

    async def senders(self, channel):
        people = self.settings.people.items()
        return {identity(one.whatsapp): Person(name=name, role=one.role) for name, one in people}

    async def is_pairing(self, channel, sender):
        return False

    def mask(self, value):
        return value

    async def recall(self, key):
        return self.storage.get(key)

    async def remember(self, key, value, keep):
        self.storage[key] = value


class WhatsAppRig(Rig):
    conversation, identity, finds = conversation(SAM), PEOPLE["sam"]["whatsapp"], False

    def __init__(self, phones, host, channel):
        self.phones, self.host, self.channel = phones, host, channel

    async def say(self, text, file=None):
        await self.phones.say(text, file=file)

    async def pass_on(self, text, file):
        await self.phones.say(text, file=file, forwarded=True)

    async def send_unreadable(self):
        await self.phones.send_sticker()

    async def inbox(self):
        return list(self.host.inbox.values())

    async def seen(self):
        return [Seen(post.text, post.file) for post in self.phones.posts()]


class CloudRig(WhatsAppRig):
    async def say_again(self):
        assert await self.phones.deliver(self.phones.last) == 200

    async def choose(self, action):
        await self.phones.press(self.phones.posts()[-1], action.label)

    async def acknowledged_without_storage(self, text):
        self.host.failing = True
        message = self.phones.message(text={"body": text})
        return await self.phones.deliver(self.phones.batch({"messages": [message]})) == 200

    def lose_next_reply(self):
        self.phones.faults.append("drop")


class DeviceRig(WhatsAppRig):
    async def say_again(self):
        self.phones.emit(self.phones.last)

    async def choose(self, action):
        await self.say(re.search(f"{action.label}: `(.*)`", self.phones.texts()[-1])[1])

    async def acknowledged_without_storage(self, text):
        """WhatsApp acknowledges by itself, so here the spool is the storage."""
        self.host.failing = True
        await self.say(text)
        await eventually(lambda: self.host.refusals)
        return not any(text in path.read_text() for path in self.host.settings.state_dir.glob("whatsapp/spool/*"))

    def lose_next_reply(self):
        self.phones.faults["SendMessage"] = ["timed out waiting for message send response"]


class TestWhatsApp(RemoteChannelContract):
    @pytest.fixture
    async def rig(self, phones, cloud, tmp_path):
        host = Host(tmp_path)
        if phones is cloud:
            offer = adapter.offer(WhatsAppSettings(**cloud.settings()), host)
        else:
            phones.link(tmp_path / "whatsapp")
            offer = phones.adapter().offer(WhatsAppSettings(), host)
        [channel], app = offer.channels, web.Application()
        app.add_routes(offer.routes)
        jobs = [asyncio.create_task(job()) for job in (*offer.jobs, channel.run)]
        async with TestServer(app) as server:
            phones.webhook = server.make_url("/webhooks/whatsapp")
            await eventually(lambda: channel.health().state == "up")
            yield (CloudRig if phones is cloud else DeviceRig)(phones, host, channel)
        await cancel(jobs)
        await asyncio.gather(*jobs, *([offer.close()] if offer.close else []), return_exceptions=True)
