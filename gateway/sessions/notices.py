"""Messages that belong to no turn: a command's reply and its progress, and news for the owners."""

import time
from collections.abc import Iterable

from bindings.ids import Conversation, derive_id
from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels, Inbound
from gateway.contracts.commands import Call
from gateway.sessions.access import Access
from gateway.state.outbox import KEEP_UNFINISHED, Envelope, Outbox
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.components import Component
from gateway.toolkit.wording import dotted

PATIENCE = 20
"""Seconds before a command's progress is worth a message that cannot become its reply."""


def reply_to(call: Call) -> Envelope:
    return Envelope(id=derive_id(call.id, "reply"), conversation=call.conversation, cause=call.message.id)


class Notices(Component):
    _store: Store
    _channels: Channels
    _whereabouts: Whereabouts
    _outbox: Outbox
    _access: Access

    async def show_progress(self, call: Call, text: str) -> None:
        """In the place of its reply. The command must then return a card or raise, and no longer pause."""
        tx, status = call.tx.sibling(), Card(kind="status", live=True, text=f"⏳ {text}")
        if apart := self._progress_apart(call.id, call.message):
            self._outbox.show(tx, apart, status, not_before=time.time() + PATIENCE)
        else:
            self._outbox.show(tx, reply_to(call), status)
        await self._store.commit(tx)

    def end_progress(self, tx: Transaction, id: str, message: Inbound) -> None:
        if apart := self._progress_apart(id, message):
            self._outbox.withdraw(tx, apart)

    def reply_early(self, tx: Transaction, call: Call, card: Card) -> None:
        """Ahead of what `tx` sets off. The command must return the same card."""
        self.end_progress(tx, call.id, call.message)
        self._outbox.show(tx, reply_to(call), card.but(footer=dotted(card.footer, call.occasion)))

    def _progress_apart(self, id: str, message: Inbound) -> Envelope | None:
        channel = self._channels.get(message.conversation.channel)
        if not channel or channel.abilities.edits:
            return None
        return Envelope(id=derive_id(id, "progress"), conversation=message.conversation, cause=message.id)

    async def tell(self, tx: Transaction, key: str, card: Card, places: Iterable[Conversation] = ()) -> None:
        """Post a card once per key. With no places, it goes where each owner last wrote."""
        for place in list(places) or await self.owners_homes():
            id = derive_id(key, place.key)
            with tx.once(id, KEEP_UNFINISHED):
                self._outbox.show(tx, Envelope(id=id, conversation=place), card)

    async def owners_homes(self) -> list[Conversation]:
        return list(dict.fromkeys([await self._whereabouts.home_of(owner) for owner in self._access.owners]))
