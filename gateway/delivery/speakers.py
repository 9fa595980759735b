"""Whether a message names the session that speaks."""

from bindings.bindings import BindingStore
from bindings.sessions import SessionStore
from bindings.store import DAY, Store
from gateway.state.outbox import Envelope
from gateway.state.tasks import together
from gateway.toolkit.components import Component


class Speakers(Component):
    _store: Store
    _sessions: SessionStore
    _bindings: BindingStore

    async def name_for(self, envelope: Envelope) -> str:
        """A builder's, unless it has had the conversation to itself for a day."""
        session = await self._sessions.get(envelope.session) if envelope.session else None
        if not session or not session.name:
            return ""
        guests = f"guests:{envelope.conversation.key}"
        binding, had_guests = await together(self._bindings.find(envelope.conversation), self._store.redis.get(guests))
        if is_a_guest := not binding or binding.session != session.key:
            await self._store.write("SET", guests, "1", "EX", DAY)
        return session.name if is_a_guest or had_guests else ""
