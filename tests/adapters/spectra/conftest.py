import json
from dataclasses import replace
from uuid import uuid4

import pytest

from adapters.spectra.offer import adapter
from adapters.spectra.settings import SpectraSettings
from bindings.ids import Conversation
from bindings.store import Transaction
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call
from gateway.sessions.access import Access
from gateway.toolkit.commands import CommandRegistry, parse_command
from tests.gateway.conftest import shared_redis, store  # noqa: F401
from tests.support.gateway import eventually, words
from tests.support.launching import launching
from tests.support.memory import PEOPLE, Memory
from tests.support.spectra import FakeSpectra

ROOM = Conversation(channel="memory", place="room")


def runs(folder):
    """What the stand-in program in that folder was asked to do."""
    return (
        [json.loads(line) for line in (folder / "runs").read_text().splitlines()] if (folder / "runs").exists() else []
    )


class Room(Memory):
    """A chat with threads that takes whole cards, as an editor does."""

    def __init__(self):
        super().__init__()
        self.channel.abilities = replace(self.channel.abilities, threads=True, whole_cards=True)

    def texts(self, where=ROOM):
        return self.channel.texts(where)

    async def shows(self, text, where=ROOM):
        return await self.channel.shows(text, where)

    async def card(self, text, where=ROOM, **fields):
        """The next card there."""
        seen = len(self.channel.posts)
        await self.say(text, where, **fields)
        return (await eventually(lambda: [p for p in self.channel.posts[seen:] if p.conversation == where], 10))[0].card

    async def words(self, text, where=ROOM, **fields):
        return words(await self.card(text, where, **fields))

    async def press(self, actions, label, text="", **fields):
        [action] = [action for action in actions if action.label == label]
        await self.say(f"!{action.command} {text}", ROOM, pressed=True, **fields)

    async def run(self, text, by_agent=False):
        """Outside the inbox, as an editor's view or an assistant's tool is."""
        command, rest = self.parts[CommandRegistry].resolve(*parse_command(text))
        assert command.tool if by_agent else command.is_safe_to_try
        message = Inbound(id=uuid4().hex, conversation=ROOM, sender="sam", text=text)
        return await command.run(
            Call(message.id, self.parts[Access].people["sam"], message, rest, Transaction(), by_agent)
        )


@pytest.fixture
async def spectra():
    spectra = await FakeSpectra().start()
    yield spectra
    await spectra.close()


@pytest.fixture
async def start(spectra, store, shared_redis, tmp_path):  # noqa: F811
    """Starts a gateway whose owner last wrote in ROOM. Other keyword arguments are the `[spectra]` settings."""
    await store.redis.hset("home:sam", "direct", ROOM.key)
    async with launching(shared_redis, tmp_path) as launch:

        async def start(
            room=None, *, name="gateway", workspace="/src/calc/lib", connects=True, people=PEOPLE, **section
        ):
            section = SpectraSettings(**section if "path" in section else spectra.settings | section)
            settings = {"state_dir": tmp_path / name, "workspace": workspace, "timing": {"lease": 2}, "people": people}
            room = await launch(room or Room(), {"spectra": (adapter, section)}, **settings)
            if connects:
                await eventually(lambda: spectra.streams, 10)
                await eventually(lambda: store.redis.exists("adapter:spectra:cursor"), 10)
                await eventually(lambda: store.redis.exists("adapter:spectra:connected"), 10)
            return room

        yield start


@pytest.fixture
async def room(start):
    return await start(notifications="all")
