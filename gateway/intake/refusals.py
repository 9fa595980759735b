"""A flood of refusals becomes one message, so that it buries nothing and holds up no other reply."""

from bindings.ids import derive_id
from bindings.records import Record, Text
from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Inbound
from gateway.contracts.settings import Settings
from gateway.sessions.stopping import Dropped
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import paragraphs, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import count

ANSWERED_SINGLY = 3
ENDS_AFTER = 5
"""Seconds without another."""
MESSAGES_LISTED, REASONS_LISTED = 10, 3


class _Flood(Record):
    """One sender's refusals in one conversation, each like the last or made while that was still unsent."""

    shown_in: Envelope
    reasons: tuple[Text, ...] = ()
    answered: int = 0
    gathered: int = 0
    first: tuple[Text, ...] = ()
    """The beginnings of those that were gathered."""


class Refusals(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _outbox: Outbox

    async def refuse(self, tx: Transaction, envelope: Envelope, message: Inbound, card: Card, error: Exception) -> None:
        """What a stop drops comes back whole, for as many prompts as it could have dropped from a queue."""
        reason, singly = str(error), self._settings.limits.queue if isinstance(error, Dropped) else ANSWERED_SINGLY
        place, key = message.conversation, f"refused:{message.conversation.key}:{message.sender}"
        flood = await self._store.get(_Flood, key)
        if not flood or not (
            reason in flood.reasons or flood.shown_in.id in await self._outbox.posts(place.channel).items(place.key)
        ):
            flood = _Flood(shown_in=envelope)
        reasons = (*(each for each in flood.reasons if each != reason), self._mask(reason))[-REASONS_LISTED:]
        if not flood.gathered and flood.answered < singly:
            flood = flood.but(reasons=reasons, answered=flood.answered + 1)
        else:
            envelope = flood.shown_in if flood.gathered else envelope.but(id=derive_id(envelope.id, "flood"))
            start = plain(self._mask(message.text), 60) or "(a file)"
            flood = flood.but(
                reasons=reasons, gathered=flood.gathered + 1, first=(*flood.first, start)[:MESSAGES_LISTED]
            )
            card = _summary(flood, start)
        self._outbox.show(tx, envelope, card)
        tx.put(key, flood.but(shown_in=envelope), ENDS_AFTER)


def _summary(flood: _Flood, last: str) -> Card:
    total = flood.gathered
    rest = [f"… and {total - MESSAGES_LISTED:,} more, up to: {last}"] if total > MESSAGES_LISTED else []
    listed = "\n".join(f"- {line}" for line in (*flood.first, *rest))
    return Card(
        kind="error", text=paragraphs(f"**{count(total, 'more message')} did not run:**", listed, *flood.reasons)
    )
