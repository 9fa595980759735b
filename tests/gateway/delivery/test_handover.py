"""Calls that take effect late, and gateways that wake to find their work taken over."""

import asyncio
from types import SimpleNamespace

import pytest

from bindings.store import Store
from gateway.contracts.channel import Abilities
from gateway.contracts.errors import Unavailable, Uncertain
from gateway.contracts.requests import Ask
from gateway.delivery import sender, unconfirmed
from gateway.projects.changes.footprints import Footprints
from gateway.state.leases import Leases
from tests.gateway.delivery.test_outbox import show
from tests.support.gateway import eventually
from tests.support.memory import Memory


@pytest.fixture(autouse=True)
def on_their_way(monkeypatch):
    """Calls that land only if the sender waits for them, and then at once."""
    calls = []

    async def sleep(seconds):
        while calls and seconds >= sender.LANDING_TIME:
            await calls.pop()

    monkeypatch.setattr(sender, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))
    yield calls
    for call in calls:
        call.close()


def replace_once(owner, name, stand_in):
    """The next call goes to `stand_in`, with the real call as a coroutine that has not begun."""

    async def once(*arguments):
        delattr(owner, name)
        return await stand_in(getattr(owner, name)(*arguments))

    setattr(owner, name, once)


def time_out(on_their_way, error):
    async def stand_in(call):
        on_their_way.append(call)
        raise error

    return stand_in


async def test_a_post_that_hung_gets_its_time_to_land_before_it_is_looked_for(memory, channel, on_their_way):
    replace_once(channel, "post", time_out(on_their_way, Uncertain("No reply.")))
    await show(memory, "answer")
    await memory.drained()

    assert (channel.texts(), on_their_way) == (["answer"], [])


async def test_a_stop_lets_a_post_finish_and_begins_no_other(start, monkeypatch):
    is_stopping, let_finish = asyncio.Event(), unconfirmed.UnconfirmedSends.let_finish

    async def noticed(self):
        is_stopping.set()
        await let_finish(self)

    async def confirmed_late(call):
        ref = await call
        await is_stopping.wait()
        await asyncio.sleep(0.2)  # a platform that is slow to confirm
        return ref

    monkeypatch.setattr(unconfirmed.UnconfirmedSends, "let_finish", noticed)
    first = await start()
    replace_once(first.channel, "post", confirmed_late)
    await show(first, "one")
    await show(first, "two")
    await first.channel.shows("one")
    await first.stop()

    second = Memory()
    second.channel.finds = False
    await (await start(second)).drained()
    assert (first.channel.texts(), second.channel.texts()) == (["one"], ["two"])


async def test_an_edit_that_hung_does_not_land_on_a_newer_one(memory, channel, on_their_way):
    async def overtaken(call):
        await show(memory, "status", "Done")
        await time_out(on_their_way, Unavailable("No reply."))(call)

    await show(memory, "status", "Working")
    await memory.drained()
    replace_once(channel, "edit", overtaken)
    await show(memory, "status", "Still working")
    await memory.drained()

    assert (channel.texts(), on_their_way) == (["Done"], [])


async def test_an_edit_whose_reply_was_lost_is_undone_when_the_card_changes_back(memory, channel):
    async def unconfirmed(call):
        await call
        await show(memory, "status", "Waiting")
        raise Unavailable("No reply.")

    await show(memory, "status", "Waiting")
    await memory.drained()
    replace_once(channel, "edit", unconfirmed)
    await show(memory, "status", "Working")
    await memory.drained()

    assert channel.texts() == ["Waiting"]


async def test_a_frozen_gateways_late_edit_is_put_right(start, store, tmp_path):
    frozen, rival, reached, thawed = await start(), Memory(), asyncio.Event(), asyncio.Event()
    rival.channel.posts = frozen.channel.posts

    async def freeze(call):
        reached.set()
        await thawed.wait()
        await call

    await show(frozen, "status", "Working")
    await frozen.drained()
    replace_once(frozen.channel, "edit", freeze)
    await show(frozen, "status", "Still working")
    await reached.wait()
    await store.redis.delete("lease:channel:memory")
    await start(rival, state_dir=tmp_path / "rival")
    await show(rival, "status", "Done")
    await rival.channel.shows("Done")
    await rival.drained()
    thawed.set()
    await asyncio.sleep(0)
    await frozen.stop()
    await rival.drained()

    assert rival.channel.texts() == ["Done"]


def removes_copies(channel, monkeypatch):
    async def remove_copies(message, ref, since):
        channel.posts[:] = [post for post in channel.posts if post.id != message.id or post.ref == ref]

    channel.remove_copies = remove_copies
    monkeypatch.setattr(unconfirmed, "LOOK_AFTER", (0.1,))


async def test_a_frozen_gateways_late_post_is_removed(start, store, tmp_path, monkeypatch):
    frozen, rival, reached, thawed = await start(), Memory(), asyncio.Event(), asyncio.Event()
    rival.channel.posts = frozen.channel.posts
    removes_copies(rival.channel, monkeypatch)

    async def freeze(call):
        reached.set()
        await thawed.wait()
        return await call

    replace_once(frozen.channel, "post", freeze)
    await show(frozen, "status", "Working")
    await reached.wait()
    await store.redis.delete("lease:channel:memory")
    await start(rival, state_dir=tmp_path / "rival")
    await rival.channel.shows("Working")
    await eventually(lambda: is_gone(store, "lanes:strays:memory"))
    await show(rival, "status", "Done")
    await rival.channel.shows("Done")
    thawed.set()
    await eventually(lambda: rival.channel.texts() == ["Done", "Working"])
    await frozen.stop()

    await eventually(lambda: rival.channel.texts() == ["Done"])


async def is_gone(store, key):
    return not await store.redis.exists(key)


async def test_a_post_that_lands_after_its_repeat_is_removed(memory, channel, monkeypatch):
    removes_copies(channel, monkeypatch)
    post = channel.post

    async def repeat(message):
        ref = await post(message)
        await post(message)
        return ref

    async def hang(_):
        channel.post = repeat
        raise Uncertain("No reply.")

    channel.post = hang
    await show(memory, "answer")
    await eventually(lambda: len(channel.attempts) == 2 and channel.texts() == ["answer"])


async def test_a_look_for_copies_that_falls_due_before_one_is_chosen_is_not_lost(memory, channel, monkeypatch):
    """As when Redis is away from the repeat until the look is due."""
    removes_copies(channel, monkeypatch)
    monkeypatch.setattr(unconfirmed, "LOOK_AFTER", (0,))
    post, load, has_looked = channel.post, unconfirmed.load, asyncio.Event()

    async def look(*arguments):
        message = await load(*arguments)
        has_looked.set()
        return message

    async def both_land_unconfirmed(message):
        await post(message)
        await post(message)
        await has_looked.wait()
        raise Uncertain("No reply.")

    async def hang(_):
        channel.post = both_land_unconfirmed
        raise Uncertain("No reply.")

    monkeypatch.setattr(unconfirmed, "load", look)
    channel.post = hang
    await show(memory, "request")
    await memory.drained()
    await eventually(lambda: is_gone(memory.parts[Store], "lanes:strays:memory"))

    assert (len(channel.attempts), channel.texts()) == (2, ["request"])


async def test_edits_that_must_wait_do_not_hold_up_what_follows_a_post_that_was_found(memory, channel):
    async def limited(*_):
        raise Unavailable("Slow down.", retry_after=600)

    channel.edit = limited
    channel.fail_once(Uncertain("No reply."))
    await show(memory, "status")
    await show(memory, "answer")
    await channel.shows("answer")

    assert channel.texts() == ["status", "answer"]


@pytest.mark.parametrize(("meanwhile", "shown"), [("May I?", ["May I?"]), ("Allowed", ["May I?", "Allowed"])])
async def test_without_edits_a_change_to_a_post_in_doubt_is_posted(memory, channel, meanwhile, shown):
    async def unconfirmed(call):
        await call
        await show(memory, "request", meanwhile, kind="request")
        raise Uncertain("No reply.")

    channel.abilities = Abilities(max_size=500, edits=False)
    replace_once(channel, "post", unconfirmed)
    await show(memory, "request", "May I?", kind="request")
    await memory.drained()

    assert channel.texts() == shown


async def test_a_gateway_that_lost_the_lease_while_preparing_a_prompt_does_not_send_it(start, store):
    memory, attempts = await start(timing={"lease": 1}), []

    async def lose_the_lease(*_):
        attempts.append(asyncio.current_task())
        await store.redis.set("lease:agent:memory", "rival")

    await memory.say("first")
    await memory.drained()
    memory.parts[Footprints].mark = lose_the_lease
    await memory.say("second")
    await eventually(lambda: attempts and attempts[0].done())

    assert memory.agent.prompts == ["first"]


async def test_a_gateway_that_lost_the_lease_while_looking_does_not_abort(start, store):
    memory, attempts, aborted = await start(timing={"lease": 1}), [], []

    async def lose_the_lease(call):
        attempts.append(asyncio.current_task())
        await store.redis.set("lease:agent:memory", "rival")
        return await call

    async def stop(session):
        aborted.append(session)

    await memory.keep_busy()
    memory.agent.stop = stop
    replace_once(memory.agent, "inspect", lose_the_lease)
    await memory.say("!stop")
    await eventually(lambda: attempts and attempts[0].done())

    assert aborted == []


async def test_a_decision_goes_to_the_gateway_that_holds_the_agent(start, tmp_path):
    first = await start(Memory(), timing={"lease": 1.5})
    await first.keep_busy()
    first.agent.ask(Ask(id="1", kind="permission", title="run this command", tool="shell", targets=("make",)))
    await first.channel.shows("make")
    second = await start(Memory(), state_dir=tmp_path / "second", timing={"lease": 1.5})
    await first.parts[Store].redis.set("lease:decisions", second.parts[Leases]._holder)

    await second.say("!allow")
    await first.drained(turns=False)
    assert ([id for id, _ in first.agent.decisions], second.agent.decisions) == (["1"], [])
