"""Whether a message may still be read where it is going. A right can end while it waits, or while its turn runs."""

from bindings.sessions import Sessions
from gateway.sessions.access import Access
from gateway.state.message import Message


class Readers:
    def __init__(self, access: Access, sessions: Sessions) -> None:
        self._access, self._sessions = access, sessions

    async def may_read(self, message: Message) -> bool:
        """Everyone in a shared chat reads what is posted there, so only its binding can end."""
        access, envelope = self._access, message.envelope
        is_a_refusal = envelope.cause and not envelope.session and message.card.kind == "error"
        if is_a_refusal or not (reader := await access.reader_at(envelope.conversation)):
            return True
        await access.refresh()
        if not (entry := access.entry_behind(reader, envelope.conversation.channel)) or not entry.person:
            return False
        if not entry.since or entry.person.role == "owner":
            return True
        if session := await self._sessions.get(envelope.session) if envelope.session else None:
            return await access.may_see(entry.person, session, envelope.conversation)
        return entry.since <= message.written_at
