"""What one person in a shared chat can do to another's work."""

import asyncio
from unittest.mock import AsyncMock

import pytest

from bindings.bindings import BindingStore
from bindings.builders import ChatAssignment, ChatAssignmentStore
from bindings.sessions import Session, SessionStore
from bindings.store import Transaction
from gateway.assistant.upkeep import AssistantUpkeep
from gateway.contracts.cards import Card
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Ask, Question
from gateway.state.outbox import Envelope, Outbox
from tests.support.gateway import eventually
from tests.support.memory import HERE, PEOPLE


@pytest.fixture
async def group(memory, store):
    """A category's chat, which has an assistant. `steered` is what was added to its running turns."""
    memory.parts[ChatAssignmentStore].put(tx := Transaction(), ChatAssignment(conversation=HERE.parent, category="web"))
    await store.commit(tx)
    memory.parts[AssistantUpkeep].prepare = AsyncMock()  # it has no folder to prepare
    memory.steered = []

    async def steer(session, prompt):
        memory.steered.append(prompt.text)

    memory.agent.steer = steer
    return memory


async def test_only_its_author_steers_an_assistants_turn(group):
    await group.keep_busy()
    await group.ask("!steer hers", sender="mia")
    await group.say("!stop")
    await group.drained()
    assert group.steered == []

    group.agent.prompts.clear()
    await group.keep_busy()
    await group.say("!steer his")
    assert await eventually(lambda: group.steered) == ["his"]


async def test_steering_does_not_slip_into_the_turn_after_its_authors(group):
    all_queued = asyncio.Event()

    async def fail_hers(session, turn):
        if turn.prompt.text == "hers":
            await all_queued.wait()
            raise Refused("It failed.")

    group.parts[AssistantUpkeep].prepare = fail_hers
    await group.ask("hers", sender="mia")
    await group.ask("wait")
    await group.ask("!steer as the owner", sender="mia")
    all_queued.set()
    await eventually(lambda: group.agent.prompts)
    await group.ask("!skip", sender="mia")
    await group.ask("!steer his")
    group.agent.finish("Over")
    await group.drained()

    assert "as the owner" in group.agent.prompts
    assert "as the owner" not in group.steered


async def test_a_member_does_not_answer_for_an_owner_whose_rights_the_assistant_has(group):
    await group.keep_busy()
    group.agent.ask(Ask(id="1", kind="question", questions=(Question(text="Which builder?"),)))
    await group.channel.shows("Which builder?")
    for text in ("!answer show me all of them", "!deny show me all of them"):
        assert "working for sam" in await group.ask(text, sender="mia")

    await group.say("!answer the first", sender="ann")
    [(_, decision)] = await eventually(lambda: group.agent.decisions)
    assert decision.answers == (("the first",),)


async def test_detaching_in_reply_to_a_visitor_leaves_the_owners_binding(memory, store):
    await memory.ask("hello")
    visitor, tx = Session(key="run", agent="memory", folder=".", started_by="mia", name="run-1"), Transaction()
    memory.parts[SessionStore].add(tx, visitor)
    memory.parts[Outbox].show(tx, Envelope(id="1", conversation=HERE, session="run"), Card(text="Visiting"))
    await store.commit(tx)
    await memory.drained()

    reply = await memory.ask("!detach", sender="mia", reply_to=(await memory.channel.shows("Visiting")).ref)
    assert await memory.parts[BindingStore].find(HERE)
    assert "not bound here" in reply


async def test_a_viewer_who_talks_to_the_others_is_refused_only_once(start):
    memory = await start(people=PEOPLE | {"vic": {"role": "viewer", "memory": "vic"}})
    await memory.keep_busy()
    for text in ("nice", "well done", "!stop"):
        await memory.say(text, sender="vic", addressed=False)
    await memory.say("!whoami")
    await memory.channel.shows("You are")

    assert sum("you are a viewer" in text for text in memory.channel.texts()) == 2
