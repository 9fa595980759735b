"""Send now, on a queued prompt."""

import asyncio

import pytest

from tests.support.gateway import eventually
from tests.support.memory import Memory, MemoryAgent


class Steerable(MemoryAgent):
    def __init__(self):
        super().__init__()
        self.steered, self.takes_it = [], asyncio.Event()
        self.takes_it.set()

    async def steer(self, session, prompt):
        self.steered.append(prompt.text)
        await self.takes_it.wait()


async def press(memory, post, label, **fields):
    [action] = [action for action in post.card.actions if action.label == label]
    await memory.say(f"!{action.command}", post.conversation, pressed=True, **fields)


async def with_two_queued(memory):
    await memory.keep_busy()
    await memory.say("second")
    await memory.say("third")
    posts = [await memory.channel.shows(f"Queued behind {n}") for n in (1, 2)]
    return [type(post)(**vars(post)) for post in posts]


@pytest.fixture
async def steerable(start):
    memory = Memory()
    memory.agent = Steerable()
    return await start(memory)


async def finish(memory):
    memory.agent.finish("Done")
    await memory.drained()
    return memory.agent.prompts[1:]


async def test_it_joins_the_running_turn_once_however_often_it_is_pressed(steerable):
    _, third = await with_two_queued(steerable)
    steerable.agent.takes_it.clear()
    await press(steerable, third, "Send now")
    await eventually(lambda: steerable.agent.steered)
    await press(steerable, third, "Send now")
    await steerable.channel.shows("already as far ahead")
    steerable.agent.finish("Done")
    steerable.agent.takes_it.set()
    await steerable.channel.shows("Passed on")
    await press(steerable, third, "Send now")
    await steerable.channel.shows("no longer queued")
    await steerable.drained()
    assert (steerable.agent.steered, steerable.agent.prompts) == (["third"], ["wait", "second"])


async def test_typed_it_is_for_the_status_that_it_quotes_or_else_the_latest(steerable):
    second, _ = await with_two_queued(steerable)
    await steerable.say("fourth")
    await steerable.say("!now", reply_to=second.ref)
    await steerable.channel.shows("Passed on")
    await steerable.say("!Now please")
    await eventually(lambda: steerable.agent.steered == ["second", "fourth"])
    assert await finish(steerable) == ["third"]


async def test_with_an_agent_that_cannot_be_steered_it_is_next(memory):
    _, third = await with_two_queued(memory)
    await press(memory, third, "Send now")
    await memory.channel.shows("Next in line")
    assert await finish(memory) == ["third", "second"]


async def test_a_command_cannot_join_and_is_next(steerable):
    await with_two_queued(steerable)
    await steerable.say("!compact")
    await steerable.say("!now")
    await steerable.channel.shows("A command cannot join")
    assert (await finish(steerable), steerable.agent.steered) == (["", "second", "third"], [])


async def test_it_is_refused_with_nothing_queued_with_words_and_for_anothers_prompt(steerable):
    await steerable.say("wait", sender="mia")
    await steerable.channel.shows("Working on it")
    assert "no prompt queued" in await steerable.ask("!now")
    await steerable.say("second")
    queued = await steerable.channel.shows("Queued")
    assert "!steer TEXT" in await steerable.ask("!now use the v2 API")
    await press(steerable, queued, "Send now", sender="mia")
    await steerable.channel.shows("That prompt is from sam")
    assert await finish(steerable) == ["second"]
