"""After `!new`, a builder's session goes on in a new session of its agent. What was sent before ends in the old one."""

from collections.abc import Sequence

from bindings.sessions import Session, SessionStore
from bindings.store import Store
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.approvals import Approvals
from gateway.sessions.turn import Turn
from gateway.state.leases import Lease
from gateway.toolkit.components import Component
from gateway.turns.owed_stops import OwedStops

MAX_EARLIER = 100
"""Limit (projects): A builder's earlier sessions whose history a cleanup saves."""


class FreshStarts(Component):
    _store: Store
    _sessions: SessionStore
    _queue: TurnQueue
    _approvals: Approvals
    _owed: OwedStops
    _lease: Lease

    async def make_if_due(self, session: Session, turns: Sequence[Turn]) -> bool:
        """True if the session must be read again."""
        head = turns[0] if turns else None
        if not session.fresh_from or (head and (head.state != "queued" or head.prompt.at < float(session.fresh_from))):
            return False
        if await self._owed.queue.items(session.key):  # the stop is owed to the old one
            return False
        tx, earlier = self._lease.transaction(), f"{session.earlier} {session.remote_id}".split()[-MAX_EARLIER:]
        self._queue.expect_at(tx, session, 0, head)
        self._sessions.expect_fresh_from(tx, session)
        self._sessions.update(
            tx,
            session,
            remote_id="",
            cursor="",
            fresh_from="",
            earlier=" ".join(earlier),
            context_of=session.fresh_from,
        )
        self._approvals.revoke_for_session(tx, session.key)
        await self._store.commit(tx)
        return True
