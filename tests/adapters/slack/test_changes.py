"""Edits, deletions and words for other people, from Slack's events to the agent."""

import pytest

from adapters.slack.offer import adapter
from gateway.contracts.agent import Snapshot
from tests.gateway.conftest import shared_redis, store  # noqa: F401
from tests.support.gateway import eventually
from tests.support.launching import launching
from tests.support.memory import Memory


@pytest.fixture
async def start(slack, store, shared_redis, tmp_path):  # noqa: F811
    async with launching(shared_redis, tmp_path) as launch:

        async def start(memory=None, **changes):
            slack_adapter = {"slack": (adapter, adapter.settings(**slack.settings))}
            settings = {"people": {"sam": {"role": "owner", "slack": "USAM"}}, "assistant": {"enabled": False}}
            memory = await launch(memory or Memory(), slack_adapter, **settings | changes)
            await slack.connected()
            return memory

        yield start


@pytest.fixture(params=["thread", "dm"])
def chat(request):
    return request.getfixturevalue(request.param)


async def queue_up(memory, chat):
    await chat.say("wait")
    await eventually(lambda: memory.agent.prompts)
    said = [await chat.say(text) for text in ("one", "two", "last")]
    await chat.shows("Queued behind 3")
    return said


async def test_a_queued_prompt_follows_its_message(start, slack, chat):
    memory = await start()
    one, two, _ = await queue_up(memory, chat)
    await slack.edit(two, "a &lt; b", chat.channel)
    await slack.delete(one, chat.channel)
    await chat.shows("Not run, as its message was deleted")
    memory.agent.finish("Over")
    await chat.shows("Echo: last")

    assert memory.agent.prompts == ["wait", "a < b", "last"]


async def test_changes_that_slack_never_reported_count_after_an_outage(start, slack, chat):
    before, after = await start(), Memory()
    one, two, _ = await queue_up(before, chat)
    await before.stop()
    await slack.edit(two, "three", chat.channel, deliver=False)
    await slack.delete(one, chat.channel, deliver=False)
    after.agent.carry_on(*before.agent._latest, Snapshot(state="answered", answer="Over"))
    await start(after)
    await chat.shows("Echo: last")

    assert after.agent.prompts == ["three", "last"]


async def test_deleting_the_root_of_a_thread_closes_its_confirmation(start, slack, thread):
    await start(timing={"stale_after": 1e-6})
    root = await thread.say("too old to run unasked")
    await thread.shows("Run it now?")
    await slack.delete(root)

    await thread.shows("its message was deleted")


async def test_only_what_is_for_the_agent_runs(start, slack, thread):
    memory = await start()
    await thread.say("one")
    unheard = await slack.say("USAM", "never for Patchbay", "C2", deliver=False)
    await slack.edit(unheard, "<@UBOT> an old message that gains a mention", "C2")
    await slack.deliver(unheard, "C2")
    await thread.say("<@UKIM> could you revert this after lunch?")
    await thread.say("<!subteam^S1|@ops> is this yours?")
    await thread.say("<@UKIM> <@UBOT> two")
    await thread.say("ask <@UKIM>'s question again")
    await thread.shows("question again")
    await memory.drained()

    assert memory.agent.prompts == ["one", "@UKIM two", "ask @UKIM's question again"]
