"""A Redis at its `maxmemory` takes no new input, and lets the work that it holds come to an end."""

import pytest

from gateway.contracts.agent import Snapshot
from gateway.contracts.errors import Unavailable
from gateway.contracts.requests import Ask
from gateway.toolkit.commands import CommandRegistry
from gateway.toolkit.urgency import ANSWERS, STOPS
from tests.support.gateway import eventually
from tests.support.memory import Memory


@pytest.fixture
async def fill(store):
    async def fill():
        await store.redis.set("ballast", "x" * 4_000_000)
        await store.redis.config_set("maxmemory", (await store.redis.info("memory"))["used_memory"] // 2)

    yield fill
    await store.redis.config_set("maxmemory", 0)


async def test_turns_ask_end_and_are_sent_while_new_input_is_refused(memory, store, fill):
    await memory.keep_busy()
    await memory.ask("next")
    await fill()
    with pytest.raises(Unavailable):
        await memory.say("refused", id="again")

    memory.agent.ask(Ask(id="rm", kind="permission", title="run this command", tool="shell", targets=("rm -r x",)))
    await memory.channel.shows("rm -r x")
    await memory.say("Yes")
    await eventually(lambda: memory.agent.decisions)
    memory.agent.finish("Over")
    await memory.channel.shows("Echo: next")

    await store.redis.config_set("maxmemory", 0)
    await memory.say("refused", id="again")
    await memory.drained()
    assert memory.agent.prompts == ["wait", "next", "refused"]


async def test_stop_gets_through(memory, fill):
    await memory.keep_busy()
    await memory.ask("next")
    await fill()
    await memory.say("!stop")

    await memory.channel.shows("Stopped by sam. Dropped 1 queued prompt.")


async def test_every_name_of_a_stop_or_an_answer_counts_as_urgent(memory):
    commands = map(memory.parts[CommandRegistry].get, ("stop", "allow", "deny", "answer"))
    assert {name for command in commands for name in (command.name, *command.aliases)} == {*STOPS, *ANSWERS}


async def test_a_gateway_that_starts_then_takes_its_leases_and_carries_on(start, fill):
    before, after = await start(), Memory()
    await before.keep_busy()
    await before.stop()
    await fill()
    after.agent.carry_on(*before.agent._latest, Snapshot(state="answered", answer="Over"))
    await start(after)

    await after.channel.shows("Over")
