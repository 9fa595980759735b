"""Edits, deletions and words for other people, as each transport reports them."""

import asyncio

from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import Message

from adapters.whatsapp.linked.folder import DeviceFolder
from gateway.contracts.agent import Snapshot
from gateway.people.pairing import Pairing
from gateway.state.inbox import Inbox
from tests.adapters.whatsapp.test_linked_chats import hear_all
from tests.adapters.whatsapp.test_pairing import code_for
from tests.support.gateway import eventually
from tests.support.whatsapp import MIA, SAM, STRANGER
from tests.support.whatsapp_device import GROUP


async def test_a_queued_prompt_follows_its_message(start, phones):
    bay = await start(phones)
    await bay.busy(phones)
    first, second = await phones.say("one"), await phones.say("two")
    await phones.shows("Queued behind 2")
    await phones.edit(second, "three")
    await phones.delete(first)
    await phones.shows("Not run, as its message was deleted")
    bay.agent.finish("Over")
    await phones.shows("Echo: three")
    await phones.edit(second, "four")
    await bay.caught_up(phones)

    assert bay.agent.prompts == ["wait", "three"]


async def test_an_edit_keeps_the_quote_and_an_admin_can_delete(start, device):
    bay = await start(device)
    await bay.busy(device, "@patchbay wait", GROUP)
    report = await device.say("It crashes", STRANGER, GROUP)
    quoting = await device.say("@patchbay fix this", SAM, GROUP, quote=report)
    mias = await device.say("@patchbay drop the database", MIA, GROUP)
    await device.shows("Queued behind 2", GROUP)
    await device.delete(quoting, STRANGER)
    await device.edit(quoting, "@patchbay not mine to edit", MIA)
    await device.edit(quoting, "@patchbay explain this")
    await device.delete(mias, SAM)
    await device.shows("Not run", GROUP)
    bay.agent.finish("Over")
    await device.shows("explain this", GROUP)

    [_, prompt] = bay.agent.prompts
    assert prompt.startswith("explain this") and "It crashes" in prompt


async def test_an_edit_that_cannot_be_read_gives_the_prompt_back(start, device):
    bay = await start(device)
    await bay.busy(device)
    said = await device.say("old words")
    await device.shows("Queued")
    secret = {"secretEncType": "MESSAGE_EDIT", "targetMessageKey": {"ID": said.id}, "encPayload": b"?"}
    await device.say("", message=Message(secretEncryptedMessage=secret))

    assert "old words" in (await device.shows("Not run, as its message was changed")).text


async def test_changes_that_waited_at_whatsapp_count_before_anything_runs(start, device):
    bay = await start(device)
    await bay.busy(device)
    queued, running = await device.say("queued"), bay.agent._latest
    await device.shows("Queued")
    await bay.stop()
    await eventually(lambda: not device.connected)
    await device.delete(await device.say("!new"))
    await device.delete(queued)
    await device.say("last")

    bay = await start(device, up=False)
    bay.agent.carry_on(*running, Snapshot(state="answered", answer="Over"))
    await device.shows("Echo: last")
    assert (bay.agent.prompts, device.showing("New session")) == (["last"], [])


async def test_words_for_someone_else_in_a_group_are_no_prompt(start, device):
    bay = await start(device)
    await device.say("@patchbay one", SAM, GROUP)
    answer = await device.shows("Echo: one", GROUP)
    await bay.drained()
    await hear_all(bay)
    lunch = await device.say("lunch?", STRANGER, GROUP)
    await device.say("at noon", SAM, GROUP, quote=lunch)
    mine = await device.say("@15555550101 could you revert this after lunch?", SAM, GROUP)
    await device.say("@15555550101 look at this", SAM, GROUP, quote=answer)
    await device.say("@15555550101 @patchbay two", SAM, GROUP)
    await device.say("ask @15555550101's question again", SAM, GROUP)
    await device.say("do it yourself", SAM, GROUP, quote=mine)
    await device.shows("do it yourself", GROUP)

    endings = ["one", "two", "again", "yourself"]
    assert [prompt.partition("\n")[0].split()[-1] for prompt in bay.agent.prompts] == endings


async def test_a_message_sent_before_paired_is_heard_if_the_code_was_right(start, phones, monkeypatch):
    bay, go_on, pair = await start(phones), asyncio.Event(), Pairing.pair

    async def slowly(*arguments):
        await go_on.wait()
        return await pair(*arguments)

    monkeypatch.setattr(Pairing, "pair", slowly)
    for text in ("!pair AAAA-AAAA", "too early", f"!pair {await code_for(bay, 'mia')}", "at once"):
        await phones.say(text, STRANGER)

    async def all_stored():
        return (await bay.parts[Inbox].queue.backlog())[0] == 4

    await eventually(all_stored)
    go_on.set()
    await phones.shows("Echo: at once", STRANGER)
    assert bay.agent.prompts == ["at once"]


async def test_a_wrong_code_gets_no_reply_in_a_group(start, device):
    bay = await start(device)
    await device.say("@patchbay one", SAM, GROUP)
    await device.shows("Echo: one", GROUP)
    await device.say("!pair AAAA-AAAA", STRANGER, GROUP)
    await device.say(f"!pair {await code_for(bay, 'mia')}", STRANGER, GROUP)
    await device.shows("Paired", GROUP)

    assert device.showing("wrong", GROUP) == []


async def test_a_stop_passes_what_a_full_redis_leaves_in_the_spool(start, device, store, tmp_path):
    bay = await start(device)
    await bay.busy(device)
    await store.redis.config_set("maxmemory", 1)
    try:
        await device.say("no room")
        await device.say("!stop")
        await device.shows("Stopped by sam")
        assert [heard.inbound.text for _, heard in DeviceFolder(tmp_path / "device").spooled()] == ["no room"]
    finally:
        await store.redis.config_set("maxmemory", 0)
