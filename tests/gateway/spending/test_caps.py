"""Spending caps, with an agent whose costs the tests decide."""

import json
import time

import pytest

from bindings.store import Store
from gateway.contracts.events import Spent, Tokens
from gateway.sessions.access import Access
from gateway.sessions.history import History
from gateway.sessions.prompts import CONTINUE
from gateway.sessions.requests.store import RequestStore
from gateway.state.audit import Audit
from tests.gateway.people.test_people import join
from tests.support.gateway import eventually
from tests.support.memory import HERE, THERE, thread


async def overspend(memory):
    await memory.keep_busy()
    memory.agent._emit(Spent(memory.agent._latest[0], "call", 1.5))
    await memory.channel.shows("Go on, for up to $1.00 more?")
    [question] = await memory.parts[RequestStore].waiting()
    return question


@pytest.fixture
async def memory(start):
    return await start(budget={"day": 1}, limits={"queue": 1})


async def test_after_a_refusal_the_next_held_sessions_ask_once_more(memory, channel):
    await memory.say(f"!deny {(await overspend(memory)).code}")
    await channel.shows("by sam")
    for place in (THERE, thread("third")):
        await memory.say("hello", place, sender="mia")
    for place in (THERE, thread("third")):
        await channel.shows("allow more with `!budget more day`", place)
    [question] = await memory.parts[RequestStore].waiting()
    await memory.say(f"!allow {question.code}")
    await channel.shows("Echo: hello", THERE)
    assert not await memory.parts[Store].redis.exists("running-cost")


async def test_allowing_more_by_command_closes_the_question_though_the_queue_is_full(memory, channel):
    await overspend(memory)
    for text in ("one", "two", "!Budget more Today."):
        await memory.say(text)
    await channel.shows("Allowed $1.00 more.")
    await channel.shows("Echo: two")
    assert await memory.parts[RequestStore].waiting() == []


async def test_work_that_someone_picked_up_is_not_picked_up_twice(memory, channel):
    question = await overspend(memory)
    await memory.say("!continue")
    await memory.say(f"!allow {question.code}")
    await channel.shows("Allowed $1.00 more.")
    await memory.drained()
    assert memory.agent.prompts == ["wait", CONTINUE]


@pytest.mark.parametrize("days_later", [0, 3])
async def test_a_late_confirm_picks_the_work_up_and_adds_nothing(memory, channel, days_later):
    question, history = await overspend(memory), memory.parts[History]
    if days_later:
        later = history.day(time.time() + days_later * 86400)
        history.day = lambda _: later
    else:
        assert "now $5.00" in await memory.ask("!budget day to 5 dollars.", THERE)
    await memory.say(f"!allow {question.code}")
    await eventually(lambda: "Picking up 1 stopped turn." in channel.texts(HERE))
    assert await memory.parts[Store].redis.keys("beyond:*") == []


async def test_the_stopped_work_of_someone_who_has_left_is_not_picked_up(memory):
    await join(memory)
    await memory.say("wait", THERE, sender="U1")
    await eventually(lambda: memory.agent.prompts)
    memory.agent._emit(Spent(memory.agent._latest[0], "call", 1.5))
    await eventually(memory.parts[RequestStore].waiting)
    await memory.ask("!people remove zoe")
    await eventually(lambda: "zoe" not in memory.parts[Access].people)
    assert await memory.ask("!budget more day") == "Allowed $1.00 more."


async def test_lifting_a_cap_closes_the_question_of_a_prompt_that_it_held(memory, channel):
    await memory.parts[Store].redis.hset(f"project-cost:{memory.parts[History].day(time.time())}", "", 2)
    await memory.say("hello")
    await channel.shows("Go on, for up to $1.00 more?")
    await memory.say("!budget day off")
    await channel.shows("Echo: hello")
    assert await memory.parts[RequestStore].waiting() == []


async def test_project_caps_as_typed(memory):
    redis = memory.parts[Store].redis
    assert "Use `!budget" in await memory.ask("!budget project 0014")
    assert "Use `!budget more day`" in await memory.ask("!budget more day 50")
    await redis.hset("project-cost:ever", "0014", 60)
    await memory.ask("!budget project 50")
    assert "Allowed $50.00 more" in await memory.ask("!budget more project 0014")
    await memory.ask("!budget project 70")
    assert "$60.00 spent of the $70.00 cap for project 0014" in await memory.ask("!budget")


@pytest.mark.parametrize(
    ("rates", "cost"), [({}, "$4.80 estimated"), ({"unpriced_input": 0, "unpriced_output": 0}, "")]
)
async def test_a_model_with_no_price_is_counted_at_the_rate_in_the_settings(start, rates, cost):
    memory = await start(budget=rates)
    await memory.keep_busy()
    tokens = Tokens(input=1_000_000, output=100_000, cached=1_000_000)
    memory.agent._emit(Spent(memory.agent._latest[0], "call", 0, tokens))
    memory.agent.finish("Over")
    assert (await memory.channel.shows("Over")).card.footer.partition(" · ")[2] == cost


async def test_a_paused_turn_is_picked_up_though_a_queued_prompt_ran_meanwhile(start):
    memory = await start()
    await memory.keep_busy()
    await memory.ask("and then")
    memory.agent._emit(Spent(memory.agent._latest[0], "call", 21))
    await memory.channel.shows("1 queued prompt on hold")
    await memory.say("!skip")
    await memory.channel.shows("Echo: and then")
    [question] = await memory.parts[RequestStore].waiting()
    await memory.say(f"!allow {question.code}")
    assert (await memory.channel.shows("Echo: An earlier turn")).card.text.endswith("\n\nwait")


async def test_a_paused_turn_goes_ahead_of_the_prompt_that_followed_it(start):
    memory = await start()
    await memory.keep_busy()
    await memory.ask("and then")
    memory.agent._emit(Spent(memory.agent._latest[0], "call", 21))
    await memory.channel.shows("Go on, for up to")
    await memory.say("!allow")
    await memory.drained()
    assert memory.agent.prompts == ["wait", CONTINUE, "and then"]


async def test_confirm_calls_the_feature_and_is_audited_as_the_command_that_does_the_same(memory, channel):
    question = await overspend(memory)
    stored = json.loads(question.stored)["paused"]
    assert (stored["message"]["text"], stored["errand"]["function"]["name"]) == ("", "allow more")
    await memory.say(f"!allow {question.code}")
    await channel.shows("Allowed $1.00 more. Picking up 1 stopped turn.")
    records = [(record.by, record.what) async for record in memory.parts[Audit].records()]
    assert ("sam", f"ran: !budget more day {memory.parts[History].today()}") in records
