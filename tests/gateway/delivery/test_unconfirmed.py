import asyncio

from bindings.store import Transaction
from gateway.contracts.cards import Card
from gateway.delivery.unconfirmed import UnconfirmedSends
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.masking import Masker
from gateway.toolkit.tasks import cancel
from tests.support.memory import HERE


async def test_an_edit_in_doubt_is_told_of_though_a_shutdown_cuts_the_first_telling_short(store, monkeypatch):
    outbox, envelope = Outbox(store, Masker()), Envelope(id="status", conversation=HERE)
    outbox.show(tx := Transaction(), envelope, Card(text="Done"))
    await store.commit(tx)
    unconfirmed, is_telling = UnconfirmedSends(store, outbox), asyncio.Event()
    unconfirmed.edits[envelope.id] = envelope

    async def hang(_):
        is_telling.set()
        await asyncio.Future()

    with monkeypatch.context() as patch:
        patch.setattr(store, "commit", hang)
        telling = asyncio.create_task(unconfirmed.give_up_lease())
        await is_telling.wait()
        await cancel([telling])
    assert await outbox.edits("memory").lanes() == []

    await unconfirmed.close()
    assert await outbox.edits("memory").lanes() == [envelope.id]
    assert await store.redis.hget(envelope.key, "doubts") == "1"
