"""An adapter that lives in memory, for tests whose subject is the core."""

import asyncio
from dataclasses import dataclass
from uuid import uuid4

from bindings.ids import Conversation
from bindings.store import Store
from gateway.contracts.adapter import Adapter, Offer
from gateway.contracts.agent import Agent, Snapshot
from gateway.contracts.cards import Card
from gateway.contracts.channel import Abilities, Channel, Inbound
from gateway.contracts.errors import CannotTell, Gone, Uncertain
from gateway.contracts.events import Asked, Connected, Idle
from gateway.contracts.health import Health
from gateway.contracts.settings import Section
from tests.support.gateway import eventually

PEOPLE = {
    name: {"role": role, "memory": name} for name, role in (("sam", "owner"), ("ann", "owner"), ("mia", "member"))
}


def thread(name):
    return Conversation(channel="memory", place="room", thread=name)


HERE, THERE = thread("here"), thread("there")


@dataclass
class Post:
    ref: str
    id: str
    conversation: Conversation
    card: Card


class MemoryChannel(Channel):
    name = "memory"
    abilities = Abilities(max_size=500)

    def __init__(self):
        self.posts, self.attempts = [], []
        self.fails = lambda message: None
        """The error for a post, if any. The post arrives all the same if that is Uncertain and `lands` is set."""
        self.lands = self.finds = True

    def health(self):
        return Health(state="up")

    async def post(self, message):
        self.attempts.append(message.card.text)
        error = self.fails(message)
        if not error or (isinstance(error, Uncertain) and self.lands):
            self.posts.append(Post(uuid4().hex, message.id, message.conversation, message.card))
        if error:
            raise error
        return self.posts[-1].ref

    async def edit(self, ref, message):
        if not (post := next((post for post in self.posts if post.ref == ref), None)):
            raise Gone("There is no such message.")
        post.card = message.card

    async def find(self, message, since):
        if not self.finds:
            raise CannotTell
        return next((post.ref for post in self.posts if post.id == message.id), None)

    async def download(self, attachment, max_bytes):
        return attachment.ref.encode()

    def fail_once(self, error):
        errors = [error]
        self.fails = lambda _: errors.pop() if errors else None

    def texts(self, where=HERE):
        return [post.card.text for post in self.posts if post.conversation == where]

    async def shows(self, text, where=HERE):
        def found():
            return next((p for p in reversed(self.posts) if p.conversation == where and text in p.card.text), None)

        try:
            return await eventually(found, timeout=20)
        except TimeoutError:
            raise AssertionError(f"{text!r} is not in {self.texts(where)}") from None


class MemoryAgent(Agent):
    """It echoes each prompt, unless that starts with `wait`: then it works until `finish`."""

    def __init__(self, name="memory"):
        self.name, self.label = name, name.title()
        self.prompts, self.decisions, self.files = [], [], {}
        self._snapshots, self._latest = {}, None

    def health(self):
        return Health(state="up")

    async def watch(self, emit):
        self._emit = emit
        emit(Connected())
        await asyncio.Future()

    async def create(self, session, *, again):
        return session.key

    async def send(self, session, prompt, files):
        self.prompts.append(prompt.text)
        self.files |= {file.name: file.content for file in files}
        self._latest = (session.remote_id, prompt.id)
        self._snapshots[prompt.id] = Snapshot(state="working")
        if not prompt.text.startswith("wait"):
            self.finish(f"Echo: {prompt.text}")

    async def inspect(self, session, prompt):
        return self._snapshots.get(prompt.id, Snapshot(state="absent"))

    async def stop(self, session):
        if self._snapshots[self._latest[1]].state != "answered":  # a stop takes no answer back
            self.finish("", state="stopped")

    async def answer(self, session, ask, decision):
        self.decisions.append((ask.id, decision))

    def accept(self, file):
        return file

    def carry_on(self, session, prompt, snapshot):
        """As an agent that went on working while no gateway ran."""
        self._latest, self._snapshots[prompt] = (session, prompt), snapshot

    def ask(self, ask):
        session, prompt = self._latest
        self._snapshots[prompt] = Snapshot(state="working", asks=(*self._snapshots[prompt].asks, ask))
        self._emit(Asked(session, ask))

    def finish(self, answer, state="answered"):
        session, prompt = self._latest
        self._snapshots[prompt] = Snapshot(state=state, answer=answer)
        self._emit(Idle(session))


def offering(*agents):
    """Further agents, as `launch` takes them."""
    return {"further": (Adapter(Section, lambda *_: Offer(agents=agents)), Section())}


class Memory:
    """Other keyword arguments go into its Offer."""

    def __init__(self, **offered):
        self.channel, self.agent, self._offered = MemoryChannel(), MemoryAgent(), offered
        self.adapter = Adapter(Section, self._offer)
        self.host = self.parts = None

    def _offer(self, _, host):
        self.host = host
        agents = [self.agent, *self._offered.get("agents", ())]
        return Offer(channels=[self.channel], **self._offered | {"agents": agents})

    async def say(self, text, where=HERE, sender="sam", **fields):
        fields = {"id": uuid4().hex, "addressed": True} | fields
        await self.host.submit(Inbound(conversation=where, sender=sender, text=text, **fields))

    async def ask(self, text, where=HERE, **fields):
        """The text of the next message there."""
        seen = len(self.channel.texts(where))
        await self.say(text, where, **fields)
        return (await eventually(lambda: self.channel.texts(where)[seen:]))[0]

    async def keep_busy(self):
        await self.say("wait")
        await eventually(lambda: self.agent.prompts)
        await self.channel.shows("Working on it")

    async def drained(self, *, turns=True):
        """Wait until all that was submitted has been acted on, and all that was queued has been sent."""
        sending = (f"{queue}:{channel}" for queue in ("posts", "edits") for channel in ("memory", "slack"))
        queues = ("inbox", "decisions", "owed-stops:memory", *sending, *["turns:memory"] * turns)

        async def empty():
            return not await self.parts[Store].redis.exists(*(f"lanes:{queue}" for queue in queues))

        await eventually(empty)
