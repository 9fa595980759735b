"""The one message of a stranger's that gets through."""

from adapters.whatsapp.linked.folder import DeviceFolder
from bindings.store import DAY, Store, Transaction
from gateway.people.codes import PairingCodes
from gateway.state.inbox import Inbox
from tests.support.whatsapp import MIA, SAM, STRANGER, Shown

LID, SCOPED = "1000077@lid", "US.13491208655302741918"


def noting(method, calls):
    return lambda self, *arguments: calls.append(arguments) or method(self, *arguments)


async def code_for(bay, name):
    code = await PairingCodes(bay.parts[Store]).issue(tx := Transaction(), name, 60)
    await bay.parts[Store].commit(tx)
    return code


async def test_a_stranger_is_heard_only_once_they_have_paired(start, phones):
    bay = await start(phones)
    await phones.say("before", STRANGER)
    await phones.say("!pair AAAA-AAAA", STRANGER)
    await phones.shows("That code is wrong", STRANGER)
    await phones.say(f"!pair {await code_for(bay, 'mia')}", STRANGER)
    await phones.shows("Paired. You are *mia*", STRANGER)
    await phones.say("after", STRANGER)
    await phones.shows("Echo: after", STRANGER)

    assert bay.agent.prompts == ["after"]
    assert len(await bay.parts[Store].redis.keys("once:inbound:*")) == 3


async def test_pairing_in_the_self_chat_makes_the_number_personal(start, device):
    device.me = SAM
    bay = await start(device, people={"mia": {"whatsapp": "+15555550101"}})
    await device.say(f"!pair {await code_for(bay, 'owner')}", SAM, SAM)
    await device.shows("Paired. You are an owner")
    await device.say("a private word", MIA)
    await device.say("mine", SAM, SAM)
    await device.shows("Echo: mine")

    assert bay.agent.prompts == ["mine"]


async def test_only_the_code_is_kept_of_a_strangers_message(start, phones, monkeypatch):
    bay, kept = await start(phones), []
    monkeypatch.setattr(DeviceFolder, "spool", noting(DeviceFolder.spool, kept))
    monkeypatch.setattr(Inbox, "submit", noting(Inbox.submit, kept))
    quote = Shown("OLD", STRANGER, "private, and quoted")
    await phones.say(f"!pair AAAA-AAAA{' ' * 200}private, and trailing", STRANGER, quote=quote)
    await phones.shows("That code is wrong", STRANGER)

    assert "!pair AAAA-AAAA" in str(kept)
    assert "private" not in str(kept)
    assert bay.agent.prompts == []


async def test_someone_who_is_removed_in_another_channel_is_a_stranger_again(start, phones):
    bay = await start(phones)
    await phones.say(f"!pair {await code_for(bay, 'mia')}", STRANGER)
    await phones.shows("Paired", STRANGER)
    await bay.drained()
    assert "Unpaired" in await bay.ask("!people remove mia whatsapp")
    await phones.say("no longer for Patchbay", STRANGER)
    await bay.caught_up(phones)

    assert len(await bay.parts[Store].redis.keys("once:inbound:*")) == 3  # the three commands


async def test_a_number_stays_personal_when_its_person_loses_access(start, device):
    device.me = SAM
    bay = await start(device)
    await bay.stop()
    bay = await start(device, people={"mia": {"whatsapp": "+15555550101"}})
    await device.say("a private word", MIA)
    await device.say("!pair AAAA-AAAA", STRANGER)
    await device.say(f"!pair {await code_for(bay, 'owner')}", SAM, SAM)
    await device.shows("Paired. You are an owner")
    await bay.drained()

    assert (len(device.shown), bay.agent.prompts) == (1, [])


async def test_a_lid_pairs_and_stays_paired_once_its_number_is_seen(start, device):
    bay = await start(device)
    await device.say(f"!pair {await code_for(bay, 'mia')}", LID)
    await device.shows("Paired. You are *mia*", LID)
    await device.say("beside the number", LID, alt=STRANGER)
    device.lids[LID] = STRANGER
    await device.say("the number alone", STRANGER)
    await device.shows("Echo: the number alone", LID)

    assert bay.agent.prompts == ["beside the number", "the number alone"]


async def test_a_business_scoped_id_pairs_and_stays_paired_once_its_number_is_seen(start, cloud):
    bay = await start(cloud)
    await cloud.say(f"!pair {await code_for(bay, 'mia')}", SCOPED)
    await cloud.shows("Paired. You are *mia*", SCOPED)
    await cloud.say("with the number", STRANGER, user_id=SCOPED)
    await cloud.say("without it", SCOPED)
    await cloud.shows("Echo: without it", SCOPED)

    assert bay.agent.prompts == ["with the number", "without it"]


async def test_a_hidden_number_is_remembered_for_as_long_as_its_person_writes(start, cloud):
    redis, key = (await start(cloud)).parts[Store].redis, f"adapter:whatsapp:phone:{SCOPED}"
    await cloud.say("!whoami", SAM, user_id=SCOPED)
    await redis.expire(key, DAY)
    await cloud.say("!whoami", SCOPED)

    assert await redis.ttl(key) > DAY
