"""Whether a message may still be read where it is going. A right can end while it waits, or while its turn runs."""

from bindings.ids import Conversation
from bindings.sessions import SessionStore
from gateway.sessions.access import Access
from gateway.state.message import Message
from gateway.state.tasks import together
from gateway.state.whereabouts import Reader, Whereabouts
from gateway.toolkit.components import Component


class Readers(Component):
    _whereabouts: Whereabouts
    _sessions: SessionStore
    _access: Access

    async def at(self, place: Conversation) -> Reader | None:
        """Everyone in a shared chat reads what is posted there, so it has none, and only its binding can end."""
        return (await together(self._whereabouts.reader_at(place), self._access.refresh()))[0]

    async def may_read(self, reader: Reader, message: Message) -> bool:
        envelope = message.envelope
        if envelope.cause and not envelope.session and message.card.kind == "error":  # a refusal
            return True
        if not (entry := self._access.entry_behind(reader, envelope.conversation.channel)) or not entry.person:
            return False
        if not entry.since or entry.person.role == "owner":
            return True
        if session := await self._sessions.get(envelope.session) if envelope.session else None:
            return await self._access.may_see(entry.person, session, envelope.conversation)
        return entry.since <= message.written_at
