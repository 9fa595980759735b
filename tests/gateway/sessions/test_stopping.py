"""Stop acts at once, whatever is ahead of it, and gives back what it drops."""

import asyncio
import time

import pytest

from bindings.bindings import BindingStore
from bindings.store import Store
from gateway.contracts.cards import Card, Draft
from gateway.contracts.channel import Attachment
from gateway.contracts.commands import Command
from gateway.contracts.errors import Unavailable
from gateway.contracts.requests import Ask
from gateway.state.inbox import Inbox
from tests.support.gateway import eventually
from tests.support.memory import HERE, THERE, Memory

LOG = (Attachment(name="log.txt", mime="text/plain", size=1, ref="text"),)


def held(owner, method):
    """Makes the method wait for the event."""
    go_on, original = asyncio.Event(), getattr(owner, method)

    async def slowly(*arguments):
        await go_on.wait()
        return await original(*arguments)

    setattr(owner, method, slowly)
    return go_on


def drafts(memory):
    return [post.card.draft for post in memory.channel.posts if post.card.draft]


async def test_each_dropped_prompt_comes_back_whole_with_its_files_named(memory):
    odd, long = "use ```fences``` and *stars*\n\n  indented", "word " * 1000 + "end"
    await memory.keep_busy()
    await memory.ask(odd, attachments=LOG)
    await memory.ask(long)
    await memory.ask("!compact")
    await memory.say("!stop", sender="ann")
    await memory.drained()

    assert drafts(memory) == [
        Draft(text=odd, files=("log.txt",)),
        Draft(text=long, later=True),
        Draft(text="!compact", later=True),
    ]
    shown = (await memory.channel.shows("stars")).card.text
    assert shown == f"⏹ Dropped by ann before it ran.\n\n````\n{odd}\n````\n\nSent with `log.txt`."
    assert [file.content.decode() for post in memory.channel.posts for file in post.card.files] == [long]


async def test_a_refused_prompt_comes_back_as_a_draft(start):
    memory = await start(limits={"queue": 1})
    await memory.keep_busy()
    await memory.ask("second")
    assert "queue is full" in await memory.ask("third")
    await memory.ask("!nonsense")

    assert drafts(memory) == [Draft(text="third")]


@pytest.mark.parametrize("pressed", [False, True])
async def test_stop_does_not_wait_for_the_files_of_a_prompt_that_it_drops(memory, pressed):
    held(memory.channel, "download")
    await memory.keep_busy()
    [button] = (await memory.channel.shows("Working on it")).card.actions
    await memory.say("read this", attachments=LOG)
    await memory.say("and quickly")
    await memory.say(f"!{button.command}" if pressed else "!Stop", pressed=pressed)
    await memory.say("afterwards")
    await memory.drained()

    assert memory.agent.prompts == ["wait", "afterwards"]
    assert drafts(memory) == [Draft(text="read this", files=("log.txt",)), Draft(text="and quickly")]


async def test_stop_drops_a_first_prompt_whose_files_are_on_their_way(memory):
    held(memory.channel, "download")
    await memory.say("read this", attachments=LOG)
    await memory.say("!stop")
    await memory.drained()

    assert (memory.agent.prompts, len(memory.channel.posts), len(drafts(memory))) == ([], 1, 1)


async def test_stop_passes_a_slow_command_which_still_ends_and_drops_the_prompt_between_them(memory):
    listed = held(memory.agent, "models")
    await memory.keep_busy()
    for text in ("!model", "!new", "between", "!stop", "afterwards"):
        await memory.say(text)
    await memory.channel.shows("Stopped by sam")
    listed.set()
    await memory.drained()

    await memory.channel.shows("New session")
    assert memory.agent.prompts == ["wait", "afterwards"]
    assert drafts(memory) == [Draft(text="between")]


async def test_with_nothing_running_a_stop_waits_for_the_command_that_brings_a_session(start):
    go_on = asyncio.Event()

    async def join(call):
        await go_on.wait()
        binding = await memory.parts[BindingStore].find(HERE)
        memory.parts[BindingStore].bind(call.tx, binding.but(conversation=THERE))
        return Card(text="Joined")

    memory = await start(Memory(commands=[Command("join", "Join", join)]))
    await memory.keep_busy()
    await memory.say("!join", THERE)
    await memory.say("!stop", THERE)
    await eventually(lambda: memory.parts[Store].redis.keys("stopped:*"))
    go_on.set()

    await memory.channel.shows("Stopped by sam")


async def test_an_answer_passes_a_download_and_leaves_it(memory):
    arrived = held(memory.channel, "download")
    await memory.keep_busy()
    memory.agent.ask(Ask(id="rm", kind="permission", title="run this command", tool="shell", targets=("rm -r x",)))
    await memory.channel.shows("rm -r x")
    await memory.say("read this", attachments=LOG)
    await memory.say("yes")
    await eventually(lambda: memory.agent.decisions)
    arrived.set()
    memory.agent.finish("Over")

    await memory.channel.shows("Echo: read this")


@pytest.mark.parametrize("sender", ["stranger", "mia"])
async def test_a_stop_from_someone_who_may_not_leaves_the_prompt(memory, sender):
    arrived = held(memory.channel, "download")
    await memory.say("read this", attachments=LOG)
    await memory.say("!stop", sender=sender)
    if sender == "mia":
        await eventually(lambda: memory.parts[Store].redis.keys("stopped:*"))
    arrived.set()

    await memory.channel.shows("Echo: read this")


async def test_a_prompt_written_before_the_stop_and_delivered_after_it_is_dropped(memory):
    await memory.keep_busy()
    written = time.time()
    await memory.say("!stop")
    await memory.say("delayed", at=written)
    await memory.drained()

    assert (memory.agent.prompts, drafts(memory)) == (["wait"], [Draft(text="delayed")])


@pytest.mark.parametrize("text", ["prompt {}", "!nonsense{}"])
async def test_a_flood_of_refusals_is_one_message_that_says_what_did_not_run(start, text):
    memory = await start(limits={"queue": 1})
    await memory.keep_busy()
    await memory.ask("queued")
    memory.channel.fails = lambda _: Unavailable("Slow down.", retry_after=0.05)
    for number in range(40):
        await memory.say(text.format(number))

    async def all_read():
        return not await memory.parts[Inbox].waiting(HERE)

    await eventually(all_read)
    await memory.say("!stop")
    memory.channel.fails = lambda _: None
    await memory.drained()

    texts = memory.channel.texts()
    summary = "\n".join(texts[5:-1])
    assert len(texts) <= 8
    assert summary.startswith(f"**37 more messages did not run:**\n\n- {text.format(3)}\n")
    assert f"and 27 more, up to: {text.format(39)}" in summary
    assert "Stopped by sam" in texts[-1]


async def test_prompts_whose_statuses_are_still_unsent_come_back_in_one_message(memory):
    await memory.keep_busy()
    posted = held(memory.channel, "post")
    for number in range(5):
        await memory.say(f"p{number}")
    await memory.say("!stop")
    await memory.channel.shows("⏹ Stopped")
    posted.set()
    await memory.drained()

    _, together, ending = memory.channel.texts()
    assert "Dropped 5 queued prompts" in ending
    assert together == "⏹ Dropped by sam before they ran." + "".join(f"\n\n```\np{n}\n```" for n in range(5))


async def test_as_many_overtaken_prompts_come_back_whole_as_the_queue_would_have_held(start):
    memory = await start(limits={"queue": 6})
    held(memory.channel, "download")
    texts = [f"{number} {'word ' * 20}end" for number in range(8)]
    for text in texts:
        await memory.say(text, attachments=LOG)
    await memory.say("!stop")
    await memory.drained()

    assert [draft.text for draft in drafts(memory)] == texts[:6]
    await memory.channel.shows("2 more messages did not run")
