"""Stopping work whose turn has ended without the agent's word, because that was out of reach or made no sense.

People need not wait for this, but the session's next prompt does, or a late abort would hit that one.
"""

import asyncio
import time
from collections.abc import Callable
from typing import NoReturn

from bindings.sessions import Session, SessionStore
from bindings.store import Store
from gateway.contracts.agent import Agent, Snapshot
from gateway.contracts.errors import Gone, Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.projects.changes.footprints import Footprints
from gateway.projects.transfer.linked_files import LinkedFiles
from gateway.sessions import cards
from gateway.sessions.history import History
from gateway.sessions.progress import Progress
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import LOOK_AGAIN_IN_DOUBT, Ending, Next, Turn, judge
from gateway.state.faults import contained
from gateway.state.leases import Lease
from gateway.state.queues import Queue
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.toolkit.tasks import first_to_end
from gateway.turns.closing import cost_of, measured, past_turn
from gateway.turns.display import TurnDisplay
from gateway.turns.earlier import EarlierWork, joined


class OwedStops(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _sessions: SessionStore
    _queue: TurnQueue
    _history: History
    _linked_files: LinkedFiles
    _footprints: Footprints
    _earlier: EarlierWork
    _agent: Agent
    _lease: Lease
    _new_display: Callable[[str], TurnDisplay]

    def __post_init__(self) -> None:
        self.queue, self._timing = Queue(self._store, f"owed-stops:{self._agent.name}"), self._settings.timing
        """A lane per session, which holds the turn."""
        self._stopped_unseen_at: dict[str, float] = {}

    async def pay(self, session: Session) -> bool:
        """Whether one was owed. Raises Unavailable while it still is."""
        if not (owed := await self.queue.items(session.key)):
            return False
        turn, tx, display = Turn.from_json(owed[0]), self._lease.transaction(), self._new_display(session.name)
        await display.find_audience(turn)
        try:
            with contained(self._agent.label):
                snapshot = await first_to_end(self._stop(session, turn), self._lose_patience())
                if snapshot and snapshot.state != "absent":
                    snapshot = joined(await self._earlier.of(turn), snapshot)
                    snapshot = await measured(self._footprints, session, turn, snapshot)
                    ending = Ending(kind="answered" if snapshot.state == "answered" else "stopped")
                    past = self._mask(
                        past_turn(turn, ending, snapshot, cost_of(self._settings.budget, Progress(), snapshot))
                    )
                    past, enclosures = await self._linked_files.gather(session, past)
                    await self._history.complete_last(tx, session, past)
                    self._sessions.update(tx, session, cursor=snapshot.cursor or session.cursor)
                    longest, after_stop = self._settings.limits.answer_chars, self._mask(snapshot.after_stop)
                    card = cards.late_card(past, after_stop, longest=longest)
                    display.show_afterword(tx, turn, card and enclosures.added_to(card))
        except Gone:
            pass
        except Refused:
            display.show_afterword(tx, turn, cards.unstoppable_card(self._agent.label))
        self.queue.remove(tx, session.key, owed[0])
        self._earlier.forget(tx, turn)
        await self._store.commit(tx)
        self._stopped_unseen_at.pop(turn.id, None)
        return True

    async def _stop(self, session: Session, turn: Turn) -> Snapshot | None:
        """How the work ended, if that can be read."""
        began = time.monotonic()
        while True:
            try:
                with contained(self._agent.label):
                    snapshot = await self._agent.inspect(session, turn.latest)
            except (Refused, Unavailable) as error:
                await self._abort(session)
                if isinstance(error, Unavailable) and not await self._has_held_up_enough(session, turn):
                    raise
                return None
            doubted_enough = time.monotonic() - began >= self._timing.interrupted_after / 3
            verdict = judge(turn, snapshot, error="", stopping=True, doubted_enough=doubted_enough)
            if isinstance(verdict, Ending):
                return snapshot
            if verdict is Next.ABORT:
                await self._abort(session)
            await asyncio.sleep(LOOK_AGAIN_IN_DOUBT)

    async def _lose_patience(self) -> NoReturn:
        """So that a prompt which waits is told why, and a call that hangs is made afresh."""
        await asyncio.sleep(3 * self._timing.stop_within)
        raise Unavailable(f"{self._agent.label} is still stopping the last turn.")

    async def _has_held_up_enough(self, session: Session, turn: Turn) -> bool:
        """An agent can take the stop, and yet never again say how that turn stands."""
        since = self._stopped_unseen_at.setdefault(turn.id, time.monotonic())
        return time.monotonic() - since >= self._timing.stop_within and bool(await self._queue.turns(session))

    async def _abort(self, session: Session) -> None:
        await self._store.commit(self._lease.transaction())  # after a freeze, it could hit a later turn
        await self._agent.stop(session)
