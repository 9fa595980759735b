"""Which messages a linked device hears, and how it speaks in groups."""

from dataclasses import replace

import pytest
from neonize.proto import Neonize_pb2 as neonize
from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import Message
from structlog.testing import capture_logs

from adapters.whatsapp.identities import conversation
from bindings.bindings import BindingStore
from bindings.store import Store, Transaction
from gateway.contracts.cards import Action, File, Row
from gateway.contracts.errors import Uncertain
from gateway.delivery import sender
from gateway.state.outbox import Outbox
from tests.support.gateway import eventually
from tests.support.whatsapp import MIA, SAM, STRANGER, VIC
from tests.support.whatsapp_device import GROUP, OWN_LID, SPARE
from tests.support.whatsapp_events import address


@pytest.fixture
async def bay(start, device):
    return await start(device)


@pytest.fixture
async def personal(start, device):
    """Linked to the owner's own number."""
    device.me = SAM
    return await start(device)


async def hear_all(bay):
    binding, tx = await bay.parts[BindingStore].find(conversation(GROUP)), Transaction()
    bay.parts[BindingStore].bind(tx, binding.but(trigger="all"))
    await bay.parts[Store].commit(tx)


async def test_a_group_needs_a_mention_or_a_quote_until_its_trigger_is_all(bay, device):
    for text in ("lunch?", "see @patchbay/core", "@15555550199 one", "two @1000099", "@Patchbay, three"):
        await device.say(text, SAM, GROUP)
    answer = await device.shows("Echo: three", GROUP)
    await bay.drained()
    await device.say("four", MIA, GROUP, quote=answer)
    await device.shows("Echo: four", GROUP)
    await hear_all(bay)
    await device.say("@15555550199 not me", STRANGER, GROUP)
    await device.say("five", MIA, GROUP)
    await device.shows("Echo: five", GROUP)

    assert bay.agent.prompts == ["one", "two", "three", "four", "five"]


async def test_a_quote_of_someone_else_goes_to_the_agent_and_never_answers_a_request(bay, device):
    report = await device.say("It crashes\non start", STRANGER, GROUP)
    await device.say("@patchbay fix this", SAM, GROUP, quote=report)
    await device.shows("Echo:", GROUP)
    [prompt] = bay.agent.prompts
    assert prompt.startswith("fix this") and 'Replied to, from "+15555550177":\n```\nIt crashes\non start' in prompt

    await bay.busy(device, "@patchbay wait", GROUP)
    await bay.asking(device, chat=GROUP)
    pizza = await device.say("Pizza?", STRANGER, GROUP)
    await device.say("yes", SAM, GROUP, quote=pizza)
    await device.react(pizza, "👍")
    await bay.caught_up(device, chat=GROUP)

    assert bay.agent.decisions == []


async def test_a_lid_on_any_device_is_the_person_with_that_number(bay, device):
    device.lids["1000001@lid"] = SAM
    with capture_logs() as logs:
        await device.say("one", "1000001:1@lid")
        await device.say("two", "1000001:7@lid")
        await device.say("unmapped", "1000002:1@lid")
        await device.say("three", "1000003@lid", alt=SAM.replace("@", ":3@"))
        await device.shows("Echo: three")

    assert bay.agent.prompts == ["one", "two", "three"]
    assert {post.chat for post in device.shown} == {SAM}
    [refusal] = [entry for entry in logs if entry["event"] == "unknown sender"]
    assert (refusal["sender"], "hides their number" in refusal["reason"]) == ("1000002@lid", True)


async def test_the_self_chat_does_not_loop_on_its_echoes(personal, device, monkeypatch):
    monkeypatch.setattr(sender, "LANDING_TIME", 0)
    device.echoes = True
    await device.say("hi", OWN_LID)
    await device.shows("Echo: hi")
    await personal.drained()
    device.emit(device.last_echo)
    device.faults["SendMessage"] = ["timed out waiting for message send response"]
    await personal.post("In doubt", files=(File(name="a.txt", mime="text/plain", content=b"a"),))
    await personal.drained()
    await device.say("from the link command", SAM.replace("@", ":12@"), SAM)
    await personal.post("Fine")
    await personal.drained()

    await device.say("Fine")
    await device.shows("Echo: Fine")
    assert personal.agent.prompts == ["hi", "Fine"]


async def test_a_personal_number_keeps_out_of_its_owners_life(personal, device):
    for friend in (STRANGER, MIA):
        await device.say("🙂", friend)
        await device.say("@patchbay !help", friend)
        await device.say("!status", SAM, friend)
    await device.say("dinner at 8", SAM, GROUP)
    await device.say("@15555550100 are you coming?", MIA, GROUP)
    await device.say("@patchbay my status", SAM, "status@broadcast")
    for number in range(20):
        device.emit(neonize.HistorySync())
        await device.say(f"old {number}", SAM, SourceWebMsg={})
    await device.say("before the link", SAM, ago=40 * 86400)
    await personal.caught_up(device)

    assert (len(device.shown), personal.agent.prompts) == (1, [])
    assert len(await personal.parts[Store].redis.keys("once:inbound:*")) == 3  # the group's two, and the command

    await device.say("@patchbay now you", SAM, GROUP)
    await device.shows("Echo: now you", GROUP)


async def test_stray_edits_votes_keys_and_the_spare_phones_own_words_are_skipped(bay, device):
    for silent in ("pollUpdateMessage", "senderKeyDistributionMessage", "pinInChatMessage"):
        await device.say("", message=Message(**{silent: {}}))
    await device.say("", message=Message(protocolMessage={"editedMessage": {"conversation": "edited"}}), IsEdit=True)
    await device.say("typed on the spare phone", SPARE, SAM)
    await bay.caught_up(device)

    assert (len(device.shown), bay.agent.prompts) == (1, [])


async def test_a_status_is_edited_and_goes_on_in_a_new_message_after_the_window(bay, device):
    await bay.busy(device)
    bay.reads("one.py")
    first = await device.shows("one.py")
    await bay.asking(device)
    await device.shows("Waiting for your answer")
    await bay.drained()
    assert (len(device.posts()), first.edits > 0) == (2, True)

    abilities, bay.whatsapp.abilities = bay.whatsapp.abilities, replace(bay.whatsapp.abilities, edit_window=0)
    await device.say("yes")
    await device.shows("✅ Allowed by sam")
    bay.reads("two.py")
    await device.shows("two.py")
    await bay.drained()
    bay.whatsapp.abilities = abilities
    bay.agent.finish("Finished")

    assert (await device.shows("✅ Done")) is not first
    assert "Waiting for your answer" in first.text


async def test_a_running_status_waits_for_its_turn_and_holds_up_nothing_else(bay, device):
    await bay.busy(device)
    await bay.drained()
    bay.whatsapp.abilities = replace(bay.whatsapp.abilities, status_every=600)
    bay.reads("one.py")
    await eventually(bay.parts[Outbox].edits("whatsapp").lanes)
    await bay.post("Not held up")
    await device.shows("Not held up")

    assert not device.showing("one.py")


async def test_actions_become_what_to_type_and_digits_mention_nobody(bay, device):
    rows = (Row(text="K1 waits", actions=(Action(label="Show K1", command="inbox 0123"),)),)
    start = Action(label="Start", command="builder start 12")
    await bay.post("Ask @15555550101", rows=rows, actions=(start,), footer="See one with `!inbox CODE`")
    await bay.drained()

    expected = "Ask @15555550101\n\n- K1 waits\n\nStart: `!builder start 12`\n\nSee one with `!inbox CODE`"
    assert device.sent == [Message(conversation=expected)]


async def test_a_group_that_the_number_has_left_is_set_aside_and_a_gap_is_waited_out(bay, device):
    device.faults["SendMessage"] = ["failed to send message node: websocket not connected"]
    await bay.post("Patient")
    await bay.drained()
    await bay.post("Lost", "120363000000000009@g.us")
    await bay.drained()

    assert device.texts() == ["Patient"]
    assert "not in that group" in await bay.ask("!outbox")


async def test_a_new_group_has_its_people_and_is_made_once(bay, device):
    title, people = "Calculator: fix the broken build", ["+15555550100", "+15555550101"]
    first = await bay.whatsapp.open_place("one", title, people)
    device.faults["CreateGroup"] = ["info query timed out"]
    with pytest.raises(Uncertain):
        await bay.whatsapp.open_place("two", title, people)
    second = await bay.whatsapp.open_place("two", title, people)

    assert [await bay.whatsapp.open_place(id, title, people) for id in ("one", "two")] == [first, second]
    assert list(device.groups) == [GROUP, first.place, second.place]
    group = device.groups[second.place]
    assert group.GroupName.Name == "Calculator: fix the brok…"
    assert [address(member.JID) for member in group.Participants] == [SPARE, SAM, MIA]


async def test_the_owner_gets_a_link_for_those_who_could_not_be_added(personal, device):
    await personal.caught_up(device)
    device.private.add(VIC)
    await personal.whatsapp.open_place("one", "Docs", ["+15555550100", "+15555550101", "+15555550102", "+15555550155"])

    notice = await eventually(lambda: device.showing("would not add"))
    assert notice[0].text == (
        "WhatsApp would not add +15555550102, +15555550155 to *Docs*. Send them https://chat.whatsapp.com/Invite123"
    )
