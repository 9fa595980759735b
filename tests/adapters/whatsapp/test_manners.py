"""Quoting the prompt, read ticks, typing, and disappearing messages."""

from neonize.proto import Neonize_pb2 as neonize
from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import Message

from gateway.contracts.cards import File
from tests.support.gateway import eventually
from tests.support.whatsapp import MIA, SAM, STRANGER
from tests.support.whatsapp_cloud import Rejected
from tests.support.whatsapp_device import GROUP
from tests.support.whatsapp_events import content, jid

DAY, WEEK = 86400, 7 * 86400


async def test_an_answer_quotes_its_prompt_only_if_other_messages_came_between(start, phones):
    bay = await start(phones)
    await phones.say("alone")
    await phones.shows("Echo: alone")
    await bay.drained()
    said = [await phones.say("wait"), await phones.say("next")]
    await phones.shows("Queued")
    await eventually(lambda: "wait" in bay.agent.prompts)
    bay.agent.finish("Over")
    await phones.shows("Echo: next")

    ids = [getattr(each, "id", each) for each in said]
    assert [(post.text.split("\n")[0], post.quotes) for post in phones.posts() if post.quotes] == [
        ("Over", ids[0]),
        ("Echo: next", ids[1]),
    ]


async def test_an_answer_whose_quote_meta_refuses_goes_without_it(start, cloud):
    bay = await start(cloud)
    await bay.busy(cloud)
    await bay.caught_up(cloud)
    cloud.faults.append(Rejected(131009))
    bay.agent.finish("Over")

    assert (await cloud.shows("Over")).quotes == ""


async def test_ticks_and_typing_are_only_for_what_is_for_patchbay(start, device):
    bay = await start(device)
    await device.say("hello?", STRANGER)
    await device.say("lunch?", MIA, GROUP)
    await bay.busy(device, "@patchbay wait", GROUP)
    prompt = device.last.Info.ID
    await eventually(lambda: device.typing[:1] == [(GROUP, True)])
    await device.say("at noon", STRANGER, GROUP)
    direct = await device.say("!whoami")
    await device.shows("You are")
    bay.agent.finish("Over")

    assert (await device.shows("Over", GROUP)).quotes == prompt
    await eventually(lambda: device.typing[-1] == (GROUP, False))
    assert sorted(device.read) == sorted([prompt, direct.id])


async def test_a_personal_number_marks_nothing_as_read_and_never_seems_to_type(start, device):
    device.me = SAM
    bay = await start(device)
    await device.say("@patchbay one", SAM, GROUP)
    await device.say("@patchbay two", MIA, GROUP)
    await device.shows("Echo: two", GROUP)
    await bay.caught_up(device)

    assert not {"MarkRead", "SendChatPresence"} & set(device.calls)


async def test_messages_disappear_as_their_chat_is_set_also_after_a_restart(start, device, tmp_path):
    device.groups[GROUP].GroupEphemeral.MergeFrom(neonize.GroupEphemeral(IsEphemeral=True, DisappearingTimer=WEEK))
    bay = await start(device)
    await device.say("", STRANGER, message=content("psst", expiration=DAY))
    await device.say("", "1000001@lid", alt=SAM, message=content("hi", expiration=DAY, ephemeralSettingTimestamp=5))
    await device.shows("Echo: hi")
    await bay.drained()
    await bay.stop()
    bay = await start(device)
    await bay.post("A file", files=(File(name="a.txt", mime="text/plain", content=b"a"),))
    await bay.post("For the group", GROUP)
    await bay.drained()
    assert {(post.chat, post.lasts) for post in device.shown} == {(SAM, DAY), (GROUP, WEEK)}
    assert "0177" not in (tmp_path / "device/timers.json").read_text()

    device.emit(neonize.GroupInfoEvent(JID=jid(GROUP), Ephemeral={"IsEphemeral": False}))
    await device.say("", message=Message(protocolMessage={"type": "EPHEMERAL_SETTING", "ephemeralExpiration": 0}))
    await bay.caught_up(device, chat=GROUP)
    await bay.post("Kept")
    assert ((await device.shows("Kept")).lasts, device.posts(GROUP)[-1].lasts) == (0, 0)
