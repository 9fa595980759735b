"""Prompts that were queued behind a turn that did not finish."""

import time

import pytest

from bindings.store import Store, Transaction
from gateway.contracts.agent import Snapshot
from gateway.contracts.cards import unexplained
from gateway.schedules.store import ScheduleStore
from gateway.sessions.prompts import CONTINUE, GO_BACK
from tests.gateway.schedules.test_schedules import add, at
from tests.gateway.sessions.test_send_now import Steerable, press
from tests.support.gateway import eventually
from tests.support.memory import Memory

QUICK = {"timing": {"interrupted_after": 0.01, "status_every": 0.01}}


@pytest.fixture
async def memory(start):
    return await start(**QUICK)


async def cut_off(memory, state="unfinished"):
    await memory.keep_busy()
    await memory.say("test it")
    await memory.say("ship it")
    await memory.channel.shows("Queued behind 2")
    memory.agent.finish("", state=state)
    return await memory.channel.shows("2 queued prompts on hold")


@pytest.mark.parametrize("state", ["unfinished", "failed", "stopped"])
async def test_continue_goes_ahead_of_them(memory, channel, state):
    notice = await cut_off(memory, state)
    await eventually(lambda: sum("On hold" in text for text in channel.texts()) == 2)
    assert "2 prompts on hold" in await memory.ask("!status")
    assert memory.agent.prompts == ["wait"]
    await press(memory, notice, "Continue")
    await memory.drained()
    assert memory.agent.prompts == ["wait", CONTINUE, "test it", "ship it"]
    assert not any("On hold" in text for text in channel.texts())


async def test_they_can_run_without_it_once(memory, channel):
    notice = await cut_off(memory)
    assert unexplained(notice.card.but(text=notice.card.text.replace("!skip", "!skip 13")), notice.card.actions) == []
    await press(memory, notice, "Run them anyway")
    await press(memory, notice, "Run them anyway")
    await channel.shows("No prompt waits")
    await memory.drained()
    assert memory.agent.prompts == ["wait", "test it", "ship it"]


async def test_a_fresh_prompt_passes_them_and_they_are_told_of_again(memory, channel):
    first = await cut_off(memory)
    await memory.say("what happened?")
    await eventually(lambda: sum("2 queued prompts on hold" in text for text in channel.texts()) == 2)
    assert memory.agent.prompts == ["wait", "what happened?"]
    assert channel.texts()[-2] == "Echo: what happened?"
    await press(memory, first, "Run them anyway")
    await memory.drained()
    assert memory.agent.prompts[2:] == ["test it", "ship it"]


async def test_a_button_is_for_the_turn_that_it_was_shown_with(memory, channel):
    first = await cut_off(memory)
    await memory.say("wait again")
    await eventually(lambda: len(memory.agent.prompts) == 2)
    memory.agent.finish("", state="failed")
    await channel.shows("❌")
    await press(memory, first, "Run them anyway")
    await channel.shows("Another turn has been left unfinished since")
    await memory.say("!Skip.")
    await memory.drained()
    assert memory.agent.prompts == ["wait", "wait again", "test it", "ship it"]


async def test_a_schedule_does_not_wait(memory, channel):
    await memory.keep_busy()
    await memory.say("ship it")
    await channel.shows("Queued")
    await add(memory, "* * * * *", now := at("2105-01-01"), text="report")
    await run_due(memory, now + 60)
    await channel.shows("Queued behind 2")
    memory.agent.finish("", state="failed")
    await channel.shows("Echo: report")
    assert memory.agent.prompts == ["wait", "report"]


async def run_due(memory, now):
    schedules = memory.parts[ScheduleStore]
    [schedule] = await schedules.all()
    await schedules.claim(tx := Transaction(), schedule, now)
    await memory.parts[Store].commit(tx)


async def test_cancel_drops_one_and_stop_drops_all_and_both_give_them_back(memory, channel):
    await cut_off(memory)
    await eventually(lambda: sum("On hold" in text for text in channel.texts()) == 2)
    await press(memory, next(post for post in channel.posts if "On hold" in post.card.text), "Cancel")
    await channel.shows("test it")
    assert "1 prompt queued" in await memory.ask("!queue")
    await memory.say("!stop")
    await channel.shows("ship it")
    await memory.drained()
    assert memory.agent.prompts == ["wait"]


async def test_send_now_frees_only_that_one(memory, channel):
    await cut_off(memory)
    await memory.say("!now")
    await channel.shows("1 queued prompt on hold")
    assert memory.agent.prompts == ["wait", "ship it"]


async def test_they_are_still_on_hold_after_a_restart(start, memory):
    await cut_off(memory)
    await memory.stop()
    again = await start(**QUICK)
    await again.say("hello")
    await again.channel.shows("Echo: hello")
    await again.say("!continue")
    await again.drained()
    assert again.agent.prompts == ["hello", f"{GO_BACK}\n\nwait", "test it", "ship it"]


async def test_one_that_was_written_during_the_turn_and_arrives_after_it_waits_too(memory, channel):
    await memory.keep_busy()
    memory.agent.finish("", state="unfinished")
    await channel.shows("Interrupted")
    await memory.say("ship it", at=time.time() - 20)
    await channel.shows("On hold")
    await memory.say("!continue")
    await memory.drained()
    assert memory.agent.prompts == ["wait", CONTINUE, "ship it"]


async def test_a_steer_does_not_hide_that_the_agent_was_cut_off(start):
    memory = Memory()
    memory.agent = Steerable()
    await start(memory, **QUICK)
    await memory.keep_busy()
    memory.agent.carry_on(*memory.agent._latest, Snapshot(state="unfinished"))
    await memory.say("!steer and ship it")
    await memory.channel.shows("1 queued prompt on hold")
    assert memory.agent.steered == []


async def test_what_was_queued_before_a_denial_runs(memory):
    await memory.keep_busy()
    await memory.say("use the other script")
    await memory.channel.shows("Queued")
    memory.agent.finish("", state="denied")
    await memory.channel.shows("Echo: use the other script")
