"""Commands as tools, called as `/mcp` calls them."""

import asyncio

from gateway.assistant.tools import CommandTools
from gateway.schedules.store import ScheduleStore
from gateway.sessions.requests.store import RequestStore
from gateway.state.tokens import Grant


async def test_one_change_has_one_confirmation_and_a_shared_chat_stays_shared(memory):
    await memory.ask("!whoami")
    tools, grant = memory.parts[CommandTools], Grant(id="1", scope="mcp", person="sam")
    spellings = ("daily 9am report", "every day at 9:00 report", "daily 9am report")
    for said in await asyncio.gather(*(tools.call(grant, "schedule", text) for text in spellings)):
        assert "Nothing has changed yet" in said
    [request] = await memory.parts[RequestStore].waiting()
    assert await memory.parts[ScheduleStore].all() == []
    await memory.say(f"!allow {request.code}")
    await memory.channel.shows("Schedule 1")
    assert [schedule.direct for schedule in await memory.parts[ScheduleStore].all()] == [False]


async def test_a_later_turn_replaces_the_confirmation_that_it_repeats(memory):
    tools, asked = memory.parts[CommandTools], []
    for _ in range(2):
        await memory.keep_busy()
        grant = Grant(id="1", scope="mcp", session=memory.agent._latest[0])
        await tools.call(grant, "schedule", "digest daily 9am")
        asked += await memory.parts[RequestStore].waiting()
        memory.agent.finish("Please confirm")
        await memory.drained()
        memory.agent.prompts.clear()
    first, second = asked
    assert first.id != second.id
