"""One agent's stream and queues, on the gateway that holds its lease."""

import asyncio
from collections.abc import Callable

from bindings.sessions import Session, SessionStore
from bindings.store import Store
from gateway.contracts.agent import Agent
from gateway.contracts.events import Busy, Connected, Event, Idle
from gateway.sessions.holds import Held
from gateway.sessions.notes import Note, Notes
from gateway.sessions.queue import TurnQueue, outside_topic
from gateway.sessions.turn import Turn
from gateway.state.faults import contained
from gateway.state.leases import Lease
from gateway.state.tasks import Lanes, keep_alive, together
from gateway.state.wakeups import Wakeups
from gateway.toolkit.components import Component
from gateway.toolkit.tracing import traced
from gateway.turns.fresh_starts import FreshStarts
from gateway.turns.life import TurnLife
from gateway.turns.live import LiveTurn
from gateway.turns.outside import OutsideTurns
from gateway.turns.owed_stops import OwedStops


class AgentWorker(Component):
    _store: Store
    _wakeups: Wakeups
    _sessions: SessionStore
    _queue: TurnQueue
    _notes: Notes
    _fresh_starts: FreshStarts
    _owed: OwedStops
    _outside: OutsideTurns
    _life: TurnLife
    _agent: Agent
    _lease: Lease
    _new_live: Callable[[Session, Turn, list[Note], dict[str, LiveTurn]], LiveTurn]

    def __post_init__(self) -> None:
        self._by_session: dict[str, LiveTurn] = {}
        self._by_remote_id: dict[str, LiveTurn] = {}
        self._lanes, self._reconnects = Lanes("session", self._work_through), Lanes("reconnect", self._catch_up)
        self._turns = self._queue.of_agent(self._agent.name)

    async def run(self) -> None:
        try:
            with self._wakeups.listen(outside_topic(self._agent.name), self._outside.notice):
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(keep_alive(f"{self._agent.name} events", self._watch))
                    tasks.create_task(self._owed.queue.watch(self._wakeups, self._lanes.wake))
                    tasks.create_task(self._turns.watch(self._wakeups, self._on_work))
        finally:
            await asyncio.gather(self._lanes.close(), self._outside.lanes.close(), self._reconnects.close())

    async def _watch(self) -> None:
        """Turns go on without it, since events are only hints."""
        with contained(self._agent.label):
            await self._agent.watch(self._on_event)

    def _on_work(self, key: str) -> None:
        if live := self._by_session.get(key):
            live.nudge()
        self._lanes.wake(key)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Connected):
            self._outside.is_caught_up = False
            for live in self._by_session.values():
                live.look()
            self._reconnects.wake(self._agent.name)
        elif listener := self._by_remote_id.get(event.session):
            listener.feed(event)
        elif isinstance(event, Busy | Idle):
            self._outside.notice(event.session)

    async def _work_through(self, key: str) -> None:
        while True:
            session, turns, notes = await together(
                self._sessions.get(key), self._queue.at(self._agent.name, key), self._notes.waiting(key)
            )
            if session and await self._fresh_starts.make_if_due(session, turns):
                continue
            turn = next((each for each in turns if not each.parked_by), None)
            if not session or not turn:
                break
            if turn != turns[0]:
                self._queue.move(tx := self._lease.transaction(), session, turn, turns[0])
                await self._store.commit(tx)
                continue
            live = self._by_session[key] = self._new_live(session, turn, notes, self._by_remote_id)
            try:
                with traced(turn.trace or turn.id):
                    await self._life.drive(live)
            except Held:
                return
            finally:
                del self._by_session[key]
                self._by_remote_id.pop(live.session.remote_id, None)
            if live.look_is_due:  # more happened while the turn was being closed
                self._outside.notice(live.session.remote_id)
        if session and await self._owed.pay(session):
            self._outside.notice(session.remote_id)

    async def _catch_up(self, _: str) -> None:
        for key in {*await self._turns.lanes(), *await self._owed.queue.lanes()}:
            self._lanes.wake(key)
        await self._outside.catch_up()
