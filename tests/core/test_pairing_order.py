"""What is sent around a `!pair`."""

import asyncio

from bindings.store import Transaction
from gateway.intake import router
from gateway.people.codes import Codes
from tests.core.memory import THERE


async def test_a_message_in_another_thread_waits_for_its_senders_pairing(memory, monkeypatch):
    go_on, pair = asyncio.Event(), router.pair

    async def slowly(*arguments):
        await go_on.wait()
        return await pair(*arguments)

    monkeypatch.setattr(router, "pair", slowly)
    code = await Codes(memory.core.store).issue(tx := Transaction(), "mia", 60)
    await memory.core.store.commit(tx)
    await memory.say(f"!pair {code}", sender="new")
    await memory.say("hello", THERE, sender="new")
    await memory.ask("!whoami", THERE.but(thread="third"))
    go_on.set()

    await memory.channel.shows("Echo: hello", THERE)
