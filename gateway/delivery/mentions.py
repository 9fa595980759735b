"""Whom a request must notify, in a group where only a mention does that."""

from bindings.sessions import SessionStore
from gateway.sessions.access import Access
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.store import RequestStore
from gateway.state.outbox import Envelope
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.components import Component


class Mentions(Component):
    _whereabouts: Whereabouts
    _sessions: SessionStore
    _access: Access
    _queue: TurnQueue
    _requests: RequestStore

    async def for_request(self, envelope: Envelope) -> tuple[str, ...]:
        """The person whose prompt or command waits for it, or else the owners."""
        request, channel = await self._requests.get(envelope.request), envelope.conversation.channel
        if not request or request.outcome or await self._whereabouts.reader_at(envelope.conversation):
            return ()
        if envelope.cause and not (request.paused and request.paused.message.id == envelope.cause):
            return ()  # someone has just asked to see it
        waiting = self._access.people.get(request.person or await self._author(request))
        theirs = self._access.identities(channel, [waiting] if waiting else [])
        return tuple(theirs or self._access.identities(channel, self._access.owners))

    async def _author(self, request: Request) -> str:
        session = await self._sessions.get(request.session)
        turn = await self._queue.head(session) if session else None
        return turn.person if turn else ""
