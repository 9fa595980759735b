"""Whatever an agent or a hook does, the turn ends where people can see it, the work stops, and the queue moves."""

import asyncio

import pytest
from structlog.testing import capture_logs

from bindings.sessions import SessionStore
from gateway.assistant.upkeep import AssistantUpkeep
from gateway.contracts.agent import Snapshot
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.events import Idle, Spent
from gateway.contracts.requests import Ask
from gateway.projects.changes.footprints import Footprints
from gateway.projects.checks.queue import CheckQueue
from gateway.sessions.access import Access
from gateway.sessions.history import History
from gateway.spending.enforcer import CapEnforcer
from gateway.turns.edits import MessageEdits
from tests.gateway.people.test_people import join, tell
from tests.support.gateway import eventually
from tests.support.memory import Memory

TIMING = {"stop_within": 0.3, "interrupted_after": 0.3}
ODD, DOWN = KeyError("parts"), Unavailable("Memory cannot be reached.")
FAILED = "Something unexpected went wrong"


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr("gateway.turns.life.LOOK_AGAIN_IN_DOUBT", 0.01)
    monkeypatch.setattr("gateway.turns.live.LOOK_AGAIN_IN_DOUBT", 0.01)
    monkeypatch.setattr("gateway.turns.owed_stops.LOOK_AGAIN_IN_DOUBT", 0.01)
    with capture_logs():  # drawing each traceback would take seconds
        yield


@pytest.fixture
async def memory(start):
    return await start(timing=TIMING)


def failing(error):
    async def call(*_, **__):
        if not error:
            await asyncio.Future()
        raise error

    return call


def break_calls(agent, error, *names):
    """With no error, they hang. Returns what mends them."""
    for name in names:
        setattr(agent, name, failing(error))
    return lambda: [delattr(agent, name) for name in names]


def state_of_work(agent):
    return agent._snapshots[agent._latest[1]].state


async def goes_on(memory):
    await memory.say("next")
    await memory.channel.shows("Echo: next")
    await memory.drained()


@pytest.mark.parametrize("error", [ODD, asyncio.CancelledError(), ConnectionResetError(), Refused(FAILED)])
async def test_work_that_cannot_be_read_is_stopped(memory, error):
    await memory.keep_busy()
    mend = break_calls(memory.agent, error, "inspect")
    memory.agent._emit(Idle(memory.agent._latest[0]))
    await memory.channel.shows(FAILED)
    await eventually(lambda: state_of_work(memory.agent) == "stopped")
    mend()
    await goes_on(memory)


async def test_one_odd_reply_costs_nothing(memory):
    async def once(*_):
        del memory.agent.inspect
        return "no snapshot"

    memory.agent.inspect = once
    await goes_on(memory)
    assert memory.agent.prompts == ["next"]


@pytest.mark.parametrize("call", ["check_folder", "create", "send"])
async def test_a_prompt_that_cannot_be_sent_is_given_back(memory, call):
    mend = break_calls(memory.agent, ODD, call)
    await memory.say("my words")
    assert (await memory.channel.shows(FAILED)).card.draft.text == "my words"
    mend()
    await goes_on(memory)


async def test_a_prompt_that_arrived_though_sending_broke_runs_once(memory):
    send = memory.agent.send

    async def send_then_break(*arguments):
        await send(*arguments)
        raise ODD

    memory.agent.send = send_then_break
    await goes_on(memory)
    assert memory.agent.prompts == ["next"]


@pytest.mark.parametrize("calls", [["watch"], ["warnings"], ["sessions", "outside_prompt"]])
async def test_turns_run_without_what_they_do_not_need(start, calls):
    memory = Memory()
    memory.agent._emit = lambda _: None
    break_calls(memory.agent, ODD, *calls)
    await start(memory, timing={"check_after_silence": 0.05})
    await memory.say("first")
    await goes_on(memory)


async def test_a_stop_that_breaks_says_that_the_work_may_go_on(memory):
    await memory.keep_busy()
    break_calls(memory.agent, ODD, "stop")
    await memory.say("!stop")
    await memory.channel.shows("could not be stopped, and may still be working")
    await goes_on(memory)


async def test_a_steer_that_breaks_leaves_the_turn_running(memory):
    await memory.keep_busy()
    break_calls(memory.agent, ODD, "steer")
    await memory.say("!steer left")
    await memory.channel.shows(FAILED)
    memory.agent.finish("Arrived")
    await memory.channel.shows("Arrived")


@pytest.mark.parametrize("error", [ODD, Refused("No.")])
async def test_an_agent_is_not_left_waiting_for_an_answer_that_it_cannot_get(memory, error):
    await memory.keep_busy()
    break_calls(memory.agent, error, "answer")
    memory.agent.ask(Ask(id="a", kind="permission", title="run this", tool="shell", targets=("ls",)))
    await memory.channel.shows("May the agent")
    await memory.say("yes")
    await memory.channel.shows("❌ That answer")
    assert state_of_work(memory.agent) == "stopped"
    await goes_on(memory)


@pytest.mark.parametrize(
    ("part", "step"),
    [(MessageEdits, "last_look"), (CapEnforcer, "reached"), (Access, "require_author"), (CapEnforcer, "count")],
)
async def test_a_broken_check_fails_the_turn(memory, part, step):
    setattr(memory.parts[part], step, failing(ODD))
    await memory.say("wait")
    if step == "count":
        await eventually(lambda: memory.agent.prompts)
        memory.agent._emit(Spent(memory.agent._latest[0], "call", 1))
    await memory.channel.shows(FAILED)
    await memory.drained()
    assert all(snapshot.state == "stopped" for snapshot in memory.agent._snapshots.values())
    delattr(memory.parts[part], step)
    await goes_on(memory)


@pytest.mark.parametrize(
    ("part", "step"),
    [
        (Footprints, "mark"),
        (Footprints, "measure"),
        (CheckQueue, "notice"),
        (AssistantUpkeep, "wind_up"),
        (CapEnforcer, "settle"),
    ],
)
async def test_broken_bookkeeping_does_not_cost_the_answer(memory, part, step):
    setattr(memory.parts[part], step, failing(ODD))
    await goes_on(memory)


@pytest.mark.parametrize("error", [DOWN, None], ids=["down", "frozen"])
async def test_a_stopped_turn_is_over_at_once_and_the_agent_is_told_later(memory, channel, error):
    await memory.keep_busy()
    mend = break_calls(memory.agent, error, "inspect", "stop")
    await memory.say("!stop")
    await channel.shows("will be told when it is back")
    await channel.shows("⏹ Stopped ·")
    assert "Idle" in await memory.ask("!status")
    assert await memory.ask("!queue") == "Nothing is running or queued."
    assert state_of_work(memory.agent) == "working"
    mend()
    await eventually(lambda: state_of_work(memory.agent) == "stopped")
    await goes_on(memory)


async def test_a_stop_is_still_owed_after_a_restart_and_comes_before_the_next_prompt(memory, start):
    await memory.keep_busy()
    mend = break_calls(memory.agent, DOWN, "inspect", "stop")
    await memory.say("!stop")
    await memory.channel.shows("will be told when it is back")
    await memory.say("wait again")
    await memory.channel.shows("Your prompt is kept")
    await memory.stop()
    mend()
    await start(memory, timing=TIMING)
    await eventually(lambda: len(memory.agent.prompts) == 2)
    assert [snapshot.state for snapshot in memory.agent._snapshots.values()] == ["stopped", "working"]


async def test_a_prompt_that_is_refused_as_an_owed_stop_is_paid_leaves_the_cursor_that_it_found(memory):
    await join(memory)
    await memory.keep_busy()
    mend = break_calls(memory.agent, DOWN, "inspect", "stop")
    await memory.say("!stop")
    await memory.channel.shows("will be told when it is back")
    await memory.say("drop the table", sender="U1")
    await memory.channel.shows("Your prompt is kept")
    await tell(memory, "sam", "!people role zoe viewer")
    memory.agent.carry_on(*memory.agent._latest, Snapshot(state="stopped", cursor="after the stop"))
    mend()
    await memory.channel.shows("has lost the role")
    [session] = await memory.parts[SessionStore].recent(1)
    assert session.cursor == "after the stop"


async def test_an_answer_and_a_cost_from_before_the_stop_arrived_are_not_lost(memory):
    await memory.keep_busy()
    mend = break_calls(memory.agent, DOWN, "inspect", "stop")
    await memory.say("!stop")
    await memory.channel.shows("will be told when it is back")
    memory.agent.carry_on(*memory.agent._latest, Snapshot(state="answered", answer="All migrated.", cost=2))
    mend()
    await memory.channel.shows("All migrated.")
    [session] = await memory.parts[SessionStore].recent(1)
    [turn] = await memory.parts[History].turns(session.key)
    assert (turn.ending.kind, turn.cost, await memory.parts[History].cost_of(session.key)) == ("stopped", 2, 2)


async def test_a_turn_that_stays_unreadable_does_not_hold_the_queue_once_it_is_stopped(memory):
    await memory.keep_busy()
    inspect = memory.agent.inspect
    memory.agent.inspect = lambda session, prompt: (failing(DOWN) if prompt.text == "wait" else inspect)(
        session, prompt
    )
    await memory.say("!stop")
    await eventually(lambda: state_of_work(memory.agent) == "stopped")
    await goes_on(memory)
