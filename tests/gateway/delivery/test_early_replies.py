"""A reply to a message that the platform has shown, and whose reference a killed gateway did not store."""

import asyncio

import pytest

from bindings.ids import Conversation
from bindings.sessions import Session, SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.errors import Unavailable
from gateway.delivery import sender, unconfirmed
from gateway.intake import unknown_quotes
from gateway.state.outbox import Envelope, Outbox
from tests.support.gateway import eventually
from tests.support.memory import thread

ROOM = Conversation(channel="memory", place="room")


async def builder_says(memory, text, where):
    builder = Session(key="builder", agent="memory", folder="/work", name="ironman", started_by="sam")
    memory.parts[SessionStore].add(tx := Transaction(), builder)
    memory.parts[Outbox].show(tx, Envelope(id=text, conversation=where, session=builder.key), Card(text=text))
    await memory.parts[Store].commit(tx)


def prompted_sessions(memory):
    sessions, send = [], memory.agent.send

    async def note(session, prompt, files):
        sessions.append(session.key)
        await send(session, prompt, files)

    memory.agent.send = note
    return sessions


@pytest.fixture
async def in_doubt(start, monkeypatch):
    """A restarted gateway, which cannot look for its last post until `can_look` is set."""
    monkeypatch.setattr(sender, "LANDING_TIME", 0)
    monkeypatch.setattr(unconfirmed, "TIME_TO_FINISH", 0)
    memory = await start()
    channel, post, find = memory.channel, memory.channel.post, memory.channel.find
    memory.can_look = asyncio.Event()

    async def land_and_hang(message):
        await post(message)
        await asyncio.Future()

    async def find_later(message, since):
        if not memory.can_look.is_set():
            raise Unavailable("Slow down.")
        return await find(message, since)

    channel.post, channel.find = land_and_hang, find_later
    await builder_says(memory, "Which colour?", ROOM)
    await channel.shows("Which colour?", ROOM)
    await memory.stop()
    channel.post = post
    return await start(memory)


@pytest.mark.parametrize("how", ["in its thread", "by a quote"])
async def test_it_reaches_the_session_that_spoke(in_doubt, how, monkeypatch):
    memory, ref, sessions = in_doubt, in_doubt.channel.posts[0].ref, prompted_sessions(in_doubt)
    look_up = memory.parts[Outbox].look_up_quote

    async def settle_once_it_is_read(message):
        found = await look_up(message)
        memory.can_look.set()
        return found

    monkeypatch.setattr(memory.parts[Outbox], "look_up_quote", settle_once_it_is_read)
    await (memory.say("Blue", thread(ref)) if how == "in its thread" else memory.say("Blue", ROOM, reply_to=ref))

    assert await eventually(lambda: sessions) == ["builder"]


async def test_a_message_that_starts_a_thread_or_is_in_a_bound_one_does_not_wait(in_doubt, monkeypatch):
    monkeypatch.setattr(unknown_quotes, "PATIENCE", 3600)
    await in_doubt.say("one", thread("17.5"), id="room:17.5")
    await in_doubt.channel.shows("Echo: one", thread("17.5"))
    await in_doubt.say("two", thread("17.5"))

    await in_doubt.channel.shows("Echo: two", thread("17.5"))


async def test_a_doubt_that_lasts_does_not_hold_a_reply_for_ever(in_doubt, monkeypatch):
    monkeypatch.setattr(unknown_quotes, "PATIENCE", 0)
    await in_doubt.say("hello", thread("another's"))

    await in_doubt.channel.shows("Echo: hello", thread("another's"))
