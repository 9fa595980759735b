"""What can happen between a turn's admission and its prompt, while its snapshot is taken."""

import asyncio

import pytest

from gateway.projects.changes.footprints import Footprints
from tests.gateway.people.test_people import join, tell
from tests.support.gateway import eventually


@pytest.fixture
async def slow_snapshot(memory):
    """From the session's second prompt on. It gives the prompts that have waited, and what lets them go."""
    await join(memory)
    await memory.say("first")
    await memory.drained()
    waited, taken = [], asyncio.Event()

    async def mark(session, turn):
        waited.append(turn.prompt.text)
        await taken.wait()

    memory.parts[Footprints].mark = mark
    return waited, taken


async def test_a_stop_does_not_wait_for_it(memory, slow_snapshot):
    waited, taken = slow_snapshot
    await memory.say("second")
    await eventually(lambda: waited)
    await memory.say("!stop")
    await memory.channel.shows("Dropped 1 queued prompt")
    taken.set()
    await memory.say("third")
    await memory.channel.shows("Echo: third")
    assert memory.agent.prompts == ["first", "third"]


async def test_an_edit_counts(memory, slow_snapshot):
    waited, taken = slow_snapshot
    await memory.say("second", id="m")
    await eventually(lambda: waited)
    await memory.say("better", id="m", change="edited")
    taken.set()
    await memory.drained()
    assert memory.agent.prompts == ["first", "better"]


async def test_an_author_who_loses_their_role_is_not_heard(memory, slow_snapshot):
    waited, taken = slow_snapshot
    await memory.say("drop the table", sender="U1")
    await eventually(lambda: waited)
    await tell(memory, "sam", "!people role zoe viewer")
    taken.set()
    await memory.channel.shows("has lost the role")
    assert memory.agent.prompts == ["first"]
