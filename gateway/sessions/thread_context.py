"""What a session has not seen of the thread that its prompt was written in."""

from bindings.sessions import Session
from bindings.store import Transaction
from gateway.contracts.channel import Channels, Inbound, Quote
from gateway.contracts.errors import PatchbayError
from gateway.state.faults import contained
from gateway.state.outbox import Outbox
from gateway.state.threads import Reading, Threads, starts_its_thread
from gateway.toolkit.commands import parse_command
from gateway.toolkit.components import Component
from gateway.toolkit.wording import first_sentence


class ThreadContext(Component):
    _channels: Channels
    _outbox: Outbox
    _threads: Threads

    def is_in_a_thread(self, message: Inbound) -> bool:
        """Whether a person wrote it in one."""
        channel = self._channels.get(message.conversation.channel)
        is_written = message.sender and not message.pressed
        return bool(channel and channel.abilities.threads and message.conversation.thread and is_written)

    def points_at_something(self, message: Inbound) -> bool:
        """Whether it can be a prompt without words."""
        return not message.is_only_words or (self.is_in_a_thread(message) and not starts_its_thread(message))

    async def may_have_news(self, message: Inbound, session: Session | None) -> bool:
        if not self.is_in_a_thread(message) or starts_its_thread(message):
            return False
        return not session or (await self._threads.reading(message.conversation, session.key)).has_news

    async def reading(self, message: Inbound | None, session: Session) -> Reading | None:
        """None outside a thread. It is apart from `add_to`, so that it can share a trip with other reads."""
        if not (message and self.is_in_a_thread(message)):
            return None
        return await self._threads.reading(message.conversation, session.key)

    async def add_to(
        self, tx: Transaction, message: Inbound, session: Session, reading: Reading, *, is_guest: bool
    ) -> Inbound:
        """A guest is called in by name, so it has not heard the thread's own session either."""
        if reading.has_news and not starts_its_thread(message):
            try:
                message = await self._with_thread(message, session, reading, is_guest=is_guest)
            except PatchbayError as error:  # it stays news, for the next prompt
                return message.but(unread=(*message.unread, f"the thread above ({first_sentence(str(error))})"))
        self._threads.note_given(tx, message, session.key, reading)
        if is_guest:
            self._threads.note_guest(tx, message.conversation)
        return message

    async def _with_thread(self, message: Inbound, session: Session, reading: Reading, *, is_guest: bool) -> Inbound:
        channel = self._channels[message.conversation.channel]
        with contained(channel.name):
            message = await channel.with_thread(message, reading.given_until)
        handled = await self._threads.handled(message.conversation)
        # After `!new`, what the last session said must not come back.
        hears_others = is_guest or bool(reading.given_until)

        async def is_news(quote: Quote) -> bool:
            if quote.ref:
                return await self._is_news_of_ours(message, quote.ref, session, hears_others=hears_others)
            is_for_us = quote.id in handled
            return quote.how != "earlier" or not (is_for_us and (parse_command(quote.text) or not is_guest))

        return message.but(quotes=tuple([quote for quote in message.quotes if await is_news(quote)]))

    async def _is_news_of_ours(self, message: Inbound, ref: str, session: Session, *, hears_others: bool) -> bool:
        envelope = await self._outbox.sent_as(message.conversation, ref)
        if envelope and envelope.session == session.key:
            return False
        card = await self._outbox.card_of(envelope) if envelope else None
        if ref == message.conversation.thread:
            return not card or card.kind != "prompt"
        if not (envelope and card):
            return False
        if envelope.session:
            return card.kind == "answer" and hears_others
        return card.kind == "notice" and not envelope.cause
