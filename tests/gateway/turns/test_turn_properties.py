"""Events are hints: in any order, repeated or lost, they change neither what a turn adds up to nor how it ends."""

import asyncio
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.contracts.agent import Prompt, Snapshot
from gateway.contracts.events import Asked, Busy, Failed, Idle, Planned, Retrying, Settled, Spent, Step, Stepped
from gateway.contracts.requests import Ask, Decision
from gateway.sessions.progress import Progress
from gateway.sessions.turn import Ending, Next, Turn, judge
from tests.support.gateway import eventually
from tests.support.memory import Memory

ASK = Ask(id="remove", kind="permission", title="run a command", tool="shell", targets=("rm -rf build",))
STEPS = [Step(id=str(code), kind="command", target=f"make {code}", state="done", exit_code=code) for code in range(3)]
COSTS = {"first": 0.25, "second": 0.5}
STORED_ENDINGS = ("answered", "failed", "denied", "stopped")


def events_of(session, ask=ASK):
    """All that one turn emits."""
    return [
        Busy(session),
        Planned(session, 0, 2, "Build"),
        *(Stepped(session, each) for step in STEPS for each in (step.but(state="running", exit_code=None), step)),
        *(Spent(session, call, dollars) for call, dollars in COSTS.items()),
        Retrying(session, 1, "Overloaded"),
        Failed(session, "Overloaded"),
        Asked(session, ask),
        Settled(session, ask.id, Decision(accepted=True)),
        Idle(session),
    ]


EVENTS = events_of("s")
any_events = st.lists(st.sampled_from(EVENTS), max_size=40)
turns = st.builds(
    lambda kind, **fields: Turn(session="s", prompt=Prompt(id="p", at=0, kind=kind), author="sam", **fields),
    st.sampled_from(["text", "command", "compact", "outside"]),
    state=st.sampled_from(["sending", "running"]),
    sends=st.integers(1, 5),
)


def progress_after(events):
    progress = Progress()
    for event in events:
        progress.feed(event)
    return progress


@given(any_events.flatmap(lambda repeats: st.permutations(EVENTS + repeats)))
def test_order_and_repeats_change_neither_the_steps_nor_the_cost(events):
    progress = progress_after(events)

    assert progress.steps == {step.id: step for step in STEPS}
    assert progress.cost == sum(COSTS.values())


@given(any_events, any_events)
def test_a_look_makes_up_for_lost_events_and_late_ones_do_not_undo_it(before, after):
    progress = progress_after(before)
    progress.calls.update(COSTS)
    for event in [*(Stepped("s", step) for step in STEPS), *after]:
        progress.feed(event)

    assert (progress.steps, progress.calls) == ({step.id: step for step in STEPS}, COSTS)


@given(turns, any_events, st.sampled_from(["working", *STORED_ENDINGS]), st.booleans(), st.booleans())
def test_no_events_outweigh_what_the_agent_stored(turn, events, stored, stopping, doubted):
    snapshot, error = Snapshot(state=stored), progress_after(events).error
    verdict = judge(turn, snapshot, error=error, stopping=stopping, doubted_enough=doubted)

    assert verdict == judge(turn, snapshot, error="", stopping=stopping, doubted_enough=False)
    assert isinstance(verdict, Ending) == (stored != "working")


@given(turns, any_events, st.booleans(), st.booleans())
def test_no_events_make_begun_work_run_again_or_doubt_last(turn, events, stopping, doubted):
    error = progress_after(events).error
    verdict = judge(turn, Snapshot(state="unfinished"), error=error, stopping=stopping, doubted_enough=doubted)

    assert isinstance(verdict, Ending) or (verdict is Next.DOUBT and not doubted)


@pytest.mark.parametrize("seed", range(3))
async def test_a_gateway_ends_each_turn_once_whatever_it_hears(start, seed):
    memory, random, prompts = Memory(), Random(seed), [f"wait {number}" for number in range(3)]
    agent, channel = memory.agent, memory.channel
    await start(memory, timing={"check_after_silence": 0.05, "status_every": 0.01})
    await eventually(lambda: hasattr(agent, "_emit"))
    emit, agent._emit, said = agent._emit, lambda _: None, []

    async def hear_some():
        for event in random.choices(said, k=random.randrange(25)):
            emit(event)
            await asyncio.sleep(random.choice([0, 0, 0.002]))

    for prompt in prompts:
        await memory.say(prompt)
    for prompt in prompts:
        await eventually(lambda prompt=prompt: prompt in agent.prompts)
        said += events_of(agent._latest[0], ask := ASK.but(id=prompt))
        agent.ask(ask)
        await hear_some()
        agent.finish(f"Answer to {prompt}")
        await hear_some()
    await memory.drained()

    endings = [post.card.text for post in channel.posts if post.card.kind in ("answer", "error")]
    assert endings == [f"Answer to {prompt}" for prompt in prompts]
    assert agent.prompts == prompts
    assert sum(post.card.kind == "request" for post in channel.posts) <= len(prompts)
    assert [post.card for post in channel.posts if post.card.live] == []
