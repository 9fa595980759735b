"""What is sent around a `!pair`."""

import asyncio
import time

from bindings.store import Store, Transaction
from gateway.intake.overtaking import Overtaking
from gateway.people.codes import PairingCodes
from gateway.people.pairing import Pairing
from gateway.state.inbox import Inbox
from tests.support.gateway import eventually
from tests.support.memory import HERE, THERE


async def test_a_message_in_another_thread_waits_for_its_senders_pairing(memory, monkeypatch):
    go_on, pair = asyncio.Event(), Pairing.pair

    async def slowly(*arguments):
        await go_on.wait()
        return await pair(*arguments)

    monkeypatch.setattr(Pairing, "pair", slowly)
    code = await PairingCodes(memory.parts[Store]).issue(tx := Transaction(), "mia", 60)
    await memory.parts[Store].commit(tx)
    await memory.say(f"!pair {code}", sender="new")
    await memory.say("hello", THERE, sender="new")
    await memory.ask("!whoami", THERE.but(thread="third"))
    go_on.set()

    await memory.channel.shows("Echo: hello", THERE)


async def test_two_who_pair_behind_each_others_messages_are_both_heard(memory, monkeypatch):
    all_stored, waits = asyncio.Event(), memory.parts[Inbox].waits_for_pairing

    async def once_all_are_stored(message):
        await all_stored.wait()
        return await waits(message)

    monkeypatch.setattr(memory.parts[Inbox], "waits_for_pairing", once_all_are_stored)
    codes, tx, at = PairingCodes(memory.parts[Store]), Transaction(), time.time()
    mias, sams = await codes.issue(tx, "mia", 60), await codes.issue(tx, "sam", 60)
    await memory.parts[Store].commit(tx)
    await memory.say("first", HERE, sender="one", at=at)
    await memory.say("second", THERE, sender="two", at=at)
    await memory.say(f"!pair {mias}", THERE, sender="one", at=at)
    await memory.say(f"!pair {sams}", HERE, sender="two", at=at)
    all_stored.set()

    await memory.channel.shows("Echo: first", HERE)
    await memory.channel.shows("Echo: second", THERE)


async def test_a_pairing_does_not_pass_what_its_sender_wrote_as_a_stranger(memory, monkeypatch):
    go_on, judged = asyncio.Event(), []
    waits, is_urgent = memory.parts[Inbox].waits_for_pairing, Overtaking._is_urgent

    async def slowly(message):
        if message.sender == "slow":
            await go_on.wait()
        return await waits(message)

    async def noting(self, entry):
        judged.append(entry.message.text)
        return await is_urgent(self, entry)

    monkeypatch.setattr(memory.parts[Inbox], "waits_for_pairing", slowly)
    monkeypatch.setattr(Overtaking, "_is_urgent", noting)
    code = await PairingCodes(memory.parts[Store]).issue(tx := Transaction(), "mia", 60)
    await memory.parts[Store].commit(tx)
    await memory.say("in the way", sender="slow")
    for text in ("before", f"!pair {code}", "after"):
        await memory.say(text, sender="new")
    await eventually(lambda: "after" in judged)
    go_on.set()

    await memory.channel.shows("Echo: after")
    assert not [text for text in memory.channel.texts() if "Echo: before" in text]
