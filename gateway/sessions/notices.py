"""Messages that belong to no turn: a command's reply and its progress, and news for the owners."""

from collections.abc import Iterable

from bindings.ids import Conversation, derive_id
from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.sessions.access import Access
from gateway.state.outbox import KEEP_UNFINISHED, Envelope, Outbox
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.components import Component


def reply_to(call: Call) -> Envelope:
    return Envelope(id=derive_id(call.id, "reply"), conversation=call.conversation, cause=call.message.id)


class Notices(Component):
    _store: Store
    _whereabouts: Whereabouts
    _outbox: Outbox
    _access: Access

    async def show_progress(self, call: Call, text: str) -> None:
        """In the place of its reply. The command must then return a card or raise, and no longer pause."""
        tx = call.tx.sibling()
        self._outbox.show(tx, reply_to(call), Card(kind="status", live=True, text=f"⏳ {text}"))
        await self._store.commit(tx)

    async def tell(self, tx: Transaction, key: str, card: Card, places: Iterable[Conversation] = ()) -> None:
        """Post a card once per key. With no places, it goes where each owner last wrote."""
        for place in list(places) or await self.owners_homes():
            id = derive_id(key, place.key)
            with tx.once(id, KEEP_UNFINISHED):
                self._outbox.show(tx, Envelope(id=id, conversation=place), card)

    async def owners_homes(self) -> list[Conversation]:
        return list(dict.fromkeys([await self._whereabouts.home_of(owner) for owner in self._access.owners]))
