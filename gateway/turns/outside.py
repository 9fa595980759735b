"""Prompts that were given in the agent's own interface. Each goes to the head of its queue, as a running turn."""

import time
from contextlib import suppress

from bindings.bindings import BindingStore
from bindings.sessions import KEEP_UNUSED, Session, SessionStore
from bindings.store import Store
from gateway.contracts.agent import Agent
from gateway.contracts.errors import Refused
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import Turn
from gateway.state.faults import contained
from gateway.state.leases import Lease
from gateway.state.tasks import Lanes
from gateway.toolkit.components import Component
from gateway.turns.owed_stops import OwedStops


class OutsideTurns(Component):
    _store: Store
    _sessions: SessionStore
    _bindings: BindingStore
    _queue: TurnQueue
    _owed: OwedStops
    _agent: Agent
    _lease: Lease

    def __post_init__(self) -> None:
        self.lanes, self.is_caught_up = Lanes("outside work", self._look_at), False

    def notice(self, remote_id: str | None) -> None:
        if remote_id:
            self.lanes.wake(remote_id)

    async def goes_first(self, session: Session) -> bool:
        return not self.is_caught_up and await self._adopt(session)

    async def catch_up(self) -> None:
        """Find those that were given while we were not listening."""
        mark = f"caught-up:{self._agent.name}"
        changed = await self._agent.sessions(since=float(await self._store.redis.get(mark) or 0))
        for summary in changed:
            await self._look_at(summary.remote_id)
        if changed:
            (tx := self._lease.transaction()).put(mark, str(changed[0].updated_at), KEEP_UNUSED)
            await self._store.commit(tx)
        self.is_caught_up = True

    async def _look_at(self, remote_id: str) -> None:
        key = await self._sessions.key_of(self._agent.name, remote_id)
        if key and await self._bindings.of_session(key) and (session := await self._sessions.get(key)):
            await self._adopt(session)

    async def _adopt(self, session: Session) -> bool:
        head, prompt = await self._queue.head(session), None
        is_free = session.remote_id and not (head and head.state != "queued")
        if is_free and not await self._owed.queue.items(session.key):
            with suppress(Refused), contained(self._agent.label):
                prompt = await self._agent.outside_prompt(session)
        if not prompt:
            return False
        tx, author = self._lease.transaction(), f"In {self._agent.label}"
        self._queue.expect_at(tx, session, 0, head)
        self._sessions.expect_cursor(tx, session)
        turn = Turn(
            session=session.key, prompt=prompt, author=author, state="running", started_at=min(prompt.at, time.time())
        )
        with tx.once(f"outside:{prompt.id}", KEEP_UNUSED):
            self._queue.add(tx, session, turn)
        await self._store.commit(tx)
        return head != await self._queue.head(session)
