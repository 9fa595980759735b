"""A gateway with WhatsApp, whose agent and second channel live in memory."""

import aiohttp

from adapters.whatsapp.identities import conversation
from bindings.store import Store
from gateway.contracts.api import ADDRESS_FILE
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels
from gateway.contracts.events import Step, Stepped
from gateway.contracts.requests import Ask
from gateway.contracts.settings import Settings
from tests.support.gateway import eventually
from tests.support.memory import Memory
from tests.support.whatsapp import SAM

REMOVE = Ask(id="remove", kind="permission", title="run a command", tool="shell", targets=("rm -rf build",))


class Bay(Memory):
    @property
    def url(self):
        return (self.parts[Settings].state_dir / ADDRESS_FILE).read_text()

    @property
    def whatsapp(self):
        return self.parts[Channels]["whatsapp"]

    @property
    def health(self):
        return self.whatsapp.health()

    async def readiness(self):
        async with aiohttp.ClientSession() as http, http.get(f"{self.url}/readyz") as response:
            return await response.json()

    async def post(self, text, chat=SAM, **card):
        """As a digest is posted: with nobody having asked."""
        await self.host.notify(text, Card(text=text, **card), conversation(chat))

    async def drained(self):
        queues = ("inbox", "decisions", "posts:memory", "posts:whatsapp", "edits:whatsapp")

        async def empty():
            return not await self.parts[Store].redis.exists(*(f"lanes:{queue}" for queue in queues))

        await eventually(empty)

    async def busy(self, phones, text="wait", chat=SAM, **options):
        """Start a turn that lasts until the agent is told to finish."""
        prompts = len(self.agent.prompts)
        await phones.say(text, **options | ({} if chat == SAM else {"chat": chat}))
        await eventually(lambda: len(self.agent.prompts) > prompts)
        await phones.shows("Working on it", chat)

    async def asking(self, phones, ask=REMOVE, shows="May the agent", chat=SAM):
        """The request's message, once the sender has recorded it."""
        times = len(phones.showing(shows, chat)) + 1
        self.agent.ask(ask)
        request = await phones.shows(shows, chat, times)
        await self.drained()
        return request

    def noting_files(self):
        """A list that gets the contents of each prompt's files."""
        noted, send = [], self.agent.send

        async def noting(session, prompt, files):
            noted.append([file.content for file in files])
            await send(session, prompt, files)

        self.agent.send = noting
        return noted

    def reads(self, target):
        self.agent._emit(Stepped(self.agent._latest[0], Step(id=target, kind="read", target=target, state="running")))

    async def decision(self):
        return (await eventually(lambda: self.agent.decisions))[-1][1]

    async def caught_up(self, phones, **options):
        """All that was said before has been dealt with, once a command said after it has been answered."""
        chat = options.get("chat", options.get("sender", SAM))
        times = len(phones.showing("You are", chat)) + 1
        await phones.say("!whoami", **options)
        await phones.shows("You are", chat, times)
        await self.drained()
