"""Sent once, in order per conversation, whatever the channel does."""

import asyncio
import time

import pytest

from bindings.store import Store, Transaction
from gateway.contracts.cards import Action, Card
from gateway.contracts.errors import Hold, Refused, Unavailable, Uncertain
from gateway.delivery import sender
from gateway.delivery.layout import REPEAT_LABEL
from gateway.state.outbox import Envelope, Outbox
from tests.support.gateway import eventually
from tests.support.memory import HERE, THERE


@pytest.fixture(autouse=True)
def instant_landing(monkeypatch):
    monkeypatch.setattr(sender, "LANDING_TIME", 0)


async def show(memory, id, text="", where=HERE, not_before=None, **card):
    tx = Transaction()
    memory.parts[Outbox].show(
        tx, Envelope(id=id, conversation=where), Card(text=text or id, **card), not_before=not_before
    )
    await memory.parts[Store].commit(tx)


async def test_held_messages_go_out_as_they_fall_due_also_after_a_restart(start):
    memory = await start()
    await show(memory, "next week", not_before=time.time() + 7 * 86400)
    await memory.ask("!whoami", THERE)
    await memory.drained()
    await memory.stop()
    await show(memory, "soon", not_before=time.time() + 0.05)
    await memory.parts[Store].redis.aclose()
    await start(memory)
    await memory.channel.shows("soon")
    await memory.drained()

    assert memory.channel.texts() == ["soon"]
    assert await memory.parts[Store].redis.zrange("held:memory", 0, -1) == ["next week"]


async def test_a_withdrawn_message_is_never_sent(memory, channel):
    tx, envelope = Transaction(), Envelope(id="withdrawn", conversation=HERE)
    memory.parts[Outbox].show(tx, envelope, Card(text="withdrawn"), not_before=time.time())
    memory.parts[Outbox].withdraw(tx, envelope)
    await memory.parts[Store].commit(tx)
    await show(memory, "kept", not_before=time.time())
    await channel.shows("kept")

    assert channel.texts() == ["kept"]


async def test_a_hold_lasts_until_someone_writes_there_and_keeps_the_order_and_the_newest_text(memory, channel):
    channel.fails = lambda _: Hold()
    for id, text in (("first", "stale"), ("second", "second"), ("first", "first")):
        await show(memory, id, text)
        await memory.drained()
    channel.fails = lambda _: None
    await memory.ask("!whoami", THERE)
    assert channel.texts() == []

    await memory.say("!whoami")
    await memory.drained()
    assert [text[:7] for text in channel.texts()] == ["first", "second", "You are"]


async def test_a_message_that_failed_later_is_held_and_sent_again_once(memory, channel):
    await show(memory, "digest")
    await memory.drained()
    [failed] = channel.posts
    for _ in range(2):
        await memory.host.undelivered(HERE, failed.ref, "The window has closed.", hold=True)
    await memory.say("!whoami")
    await memory.drained()
    await memory.host.undelivered(HERE, failed.ref, "The window has closed.", hold=True)
    await memory.say("!whoami")
    await memory.drained()

    assert channel.texts().count("digest") == 2


async def test_a_message_that_failed_for_good_is_listed_and_can_be_discarded(memory, channel):
    await show(memory, "digest")
    await memory.drained()
    await memory.host.undelivered(HERE, "not ours", "Ignored.")
    await memory.host.undelivered(HERE, channel.posts[0].ref, "The number is blocked.")

    assert "ago: The number is blocked." in await memory.ask("!outbox")
    assert await memory.ask("!outbox clear") == "Discarded 1 message."
    assert await memory.ask("!outbox") == "No messages are set aside."
    assert channel.texts().count("digest") == 1


@pytest.mark.parametrize(
    ("lands", "finds", "shown"),
    [
        (True, True, ["answer"]),
        (False, True, ["answer"]),
        (True, False, ["answer", f"{REPEAT_LABEL}answer"]),
        (False, False, [f"{REPEAT_LABEL}answer"]),
    ],
)
async def test_an_uncertain_post_is_looked_for_or_else_repeated_with_a_label(memory, channel, lands, finds, shown):
    channel.lands, channel.finds = lands, finds
    channel.fail_once(Uncertain("No reply."))
    await show(memory, "answer")
    await show(memory, "next")
    await memory.drained()

    assert channel.texts() == [*shown, "next"]


async def test_a_post_that_surely_failed_is_repeated_with_no_label(memory, channel):
    channel.finds = False
    channel.fail_once(Unavailable("Busy."))
    await show(memory, "answer")
    await memory.drained()

    assert channel.texts() == ["answer"]


async def test_labelled_repeats_come_to_an_end(memory, channel, monkeypatch):
    monkeypatch.setattr(sender, "MAX_UNCERTAIN_POSTS", 2)
    channel.finds, channel.fails = False, lambda _: Uncertain("No reply.")
    await show(memory, "endless")
    await memory.drained()

    [entry] = await memory.parts[Outbox].list_set_aside()
    assert len(channel.texts()) == 2
    assert "without confirmation" in entry.reason


async def test_a_conversation_that_must_wait_holds_up_no_other(memory, channel):
    channel.fails = lambda message: Unavailable("Slow down.", retry_after=600) if message.card.text == "slow" else None
    await show(memory, "slow")
    await show(memory, "behind it")
    await show(memory, "elsewhere", where=THERE)
    await channel.shows("elsewhere", THERE)

    assert "behind it" not in channel.attempts


async def test_a_refused_part_is_told_about_and_a_retry_sends_only_the_rest(memory, channel):
    first, second = "a" * 400, "b" * 400
    channel.fails = lambda message: Refused("Archived.") if message.card.text == second else None
    await show(memory, "long", f"{first}\n\n{second}", kind="answer")
    await channel.shows("The rest of that message could not be sent. Archived.")
    channel.fails = lambda _: None
    await memory.say("!outbox retry", THERE)
    await memory.drained()

    assert [channel.texts().count(part) for part in (first, second)] == [1, 1]


async def test_an_edit_that_outgrows_its_message_goes_on_in_new_ones(memory, channel):
    stop, words = Action(label="Stop", command="stop"), [f"漢{number}" for number in range(300)]
    for text in ("short", " ".join(words)):
        await show(memory, "status", text, live=True, actions=(stop,))
        await memory.drained()

    assert " ".join(channel.texts()).split() == words
    assert max(map(len, channel.texts())) <= channel.abilities.max_size
    assert [post.card.actions for post in channel.posts] == [(), (), (), (stop,)]

    await show(memory, "status", "Done")
    await memory.drained()
    assert [(post.card.text, post.card.actions) for post in channel.posts] == [("Done", ()), *[("…", ())] * 3]


@pytest.mark.parametrize(
    ("broken", "error"), [("post", KeyError), ("measure", KeyError), ("post", asyncio.CancelledError)]
)
async def test_whatever_a_channel_raises_the_message_is_set_aside_and_the_next_goes_out(memory, channel, broken, error):
    working = getattr(channel, broken)

    def breaks(given):
        if "odd" in (given if broken == "measure" else given.card.text):
            raise error
        return working(given)

    setattr(channel, broken, breaks)
    await show(memory, "first", "odd", kind="answer")
    await show(memory, "next")
    await channel.shows("The answer could not be sent")
    assert channel.texts()[0] == "next"

    delattr(channel, broken)
    await memory.say("!outbox retry")
    await channel.shows("odd")


async def test_a_message_is_not_left_held_if_someone_wrote_while_it_was_being_refused(memory, channel):
    post, tried, written = channel.post, asyncio.Event(), asyncio.Event()

    async def refuse_late(_):
        channel.post = post
        tried.set()
        await written.wait()
        raise Hold("Closed.")

    channel.post = refuse_late
    await show(memory, "digest")
    await tried.wait()
    await memory.say("!whoami")
    await eventually(lambda: memory.parts[Store].redis.exists("home:sam"))
    written.set()
    await channel.shows("You are")
    assert channel.texts()[0] == "digest"
