"""Edits, deletions and words for other people, from Slack's events to the agent."""

import pytest

from gateway.contracts.agent import Snapshot
from tests.adapters.slack.helpers import own_words
from tests.support.gateway import eventually
from tests.support.memory import Memory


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
    await thread.say("<@UKIM> could you revert this after lunch?")
    await thread.say("<!subteam^S1|@ops> is this yours?")
    await thread.say("<@UKIM> <@UBOT> two")
    await thread.say("ask <@UKIM>'s question again")
    await thread.shows("question again")
    await memory.drained()

    assert [own_words(each) for each in memory.agent.prompts] == ["one", "@ukim two", "ask @ukim's question again"]


@pytest.mark.parametrize("was_heard", [True, False])
async def test_a_mention_that_is_edited_in_runs_the_message_once(start, slack, was_heard):
    memory = await start()
    ts = await slack.say("USAM", "fix the log", files=[("log.txt", b"boom")], deliver=was_heard)
    await memory.drained()
    for words in ("<@UBOT> fix the log", "<@UBOT> fix the logs", "fix it", "<@UBOT> fix it"):
        await slack.edit(ts, words)
        await slack.deliver(ts)
        await slack.until(lambda: any("Echo" in post.text for post in slack.posts("C1", ts)))
        await memory.drained()
    assert (memory.agent.prompts, memory.agent.files) == (["fix the log"], {"log.txt": b"boom"})


async def test_a_mention_that_is_edited_in_during_an_outage_is_found(start, slack):
    memory = await start()
    ts = await slack.say("USAM", "fix the log")
    await memory.drained()
    await slack.edit(ts, "<@UBOT> fix the log", deliver=False)
    await slack.drop_socket()
    assert await eventually(lambda: memory.agent.prompts) == ["fix the log"]


async def test_a_mention_that_is_edited_into_an_answered_reply_runs_nothing(start, slack, thread):
    memory = await start()
    await thread.say("one")
    reply = await thread.say("two")
    await thread.shows("Echo: two")
    await slack.edit(reply, "<@UBOT> two", thread.channel)
    await memory.drained()
    assert memory.agent.prompts == ["one", "two"]
