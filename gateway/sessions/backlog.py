"""Prompts that were written on the assumption that a turn would finish, when it did not.

They are parked at the back of their queue, where all later prompts pass them, until a person says how to go on.
"""

import time
from collections.abc import Iterable, Sequence

from bindings.ids import Conversation
from bindings.records import Record
from bindings.sessions import Session
from bindings.store import DAY, Store, Transaction
from gateway.sessions import cards
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import DENIED, Cause, Ending, Stop, Turn
from gateway.state.outbox import Outbox
from gateway.toolkit.components import Component

CLOCKS_DIFFER_BY = 2
"""Seconds, between ours and a platform's."""


class _Unfinished(Record):
    turn: str
    at: float


class Backlog(Component):
    _store: Store
    _outbox: Outbox
    _queue: TurnQueue

    async def settle(
        self,
        tx: Transaction,
        session: Session,
        turn: Turn,
        ending: Ending,
        stop: Stop | None,
        audience: Iterable[Conversation],
    ) -> None:
        """As the turn at the head ends. What is parked is told of below each ending, so it stays in sight."""
        if turn.unseen:
            return
        turns = await self._queue.turns(session)
        parked = [each for each in turns[1:] if each.parked_by]
        if is_unfinished := _leaves_work_undone(turn, ending, stop):
            self._queue.expect_at(tx, session, len(turns), None)
            tx.put(_key(session), _Unfinished(turn=turn.id, at=time.time()), DAY)
            following = [each for each in turns[1:] if not each.parked_by and _follows(each, turn, session)]
            # Those that were parked before had been passed by these, and stay behind them.
            parked = [self._park(tx, session, each, turn.id) for each in (*following, *parked)]
        if parked:
            resumable = is_unfinished and (turn.has_arrived or ending.kind == "interrupted")
            card = cards.backlog_card(parked, session.name, resumable=resumable)
            for place in {*audience, *filter(None, (each.origin for each in parked))}:
                self._outbox.show(tx, turn.envelope("backlog", place).but(cause=""), card)

    async def overdue_for(self, session: Session, cause: Cause) -> str:
        """The unfinished turn during which a message was written, if it arrives only after that has ended."""
        if not cause.message or cause.is_agreed_since or time.time() - cause.message.at < CLOCKS_DIFFER_BY:
            return ""
        last = await self._store.get(_Unfinished, _key(session))
        return last.turn if last and cause.message.at < last.at - CLOCKS_DIFFER_BY else ""

    def release(self, tx: Transaction, session: Session, turns: Sequence[Turn], *, more_ahead: int = 0) -> None:
        """`turns` is the queue as it was just read."""
        tx.do("DEL", _key(session))
        for position, turn in enumerate(turns):
            if turn.parked_by:
                self._queue.move(tx, session, turn, parked_by="")
                ahead = position + more_ahead
                card = cards.queued_card(turn, ahead, "") if ahead else cards.starting_card(turn)
                if turn.origin:
                    self._outbox.amend(tx, turn.envelope("status", turn.origin), card)

    def _park(self, tx: Transaction, session: Session, turn: Turn, by: str) -> Turn:
        parked = self._queue.move(tx, session, turn, parked_by=by, steers=False, hurried=False)
        if turn.origin:
            # Also at the quiet level, which has had no status: a script waits for word of its message.
            self._outbox.show(tx, turn.envelope("status", turn.origin), cards.parked_card(parked, session.name))
        return parked


def _leaves_work_undone(turn: Turn, ending: Ending, stop: Stop | None) -> bool:
    """A stop from here drops the queue, and whoever denies a request has often queued what to do instead."""
    if turn.state == "queued" or turn.prompt.kind == "compact":
        return False
    if ending.kind == "stopped":
        return bool(stop.cap) if stop else ending != DENIED
    return ending.kind != "answered"


def _follows(turn: Turn, unfinished: Turn, session: Session) -> bool:
    """A schedule assumes nothing, and an assistant has a context for each person."""
    is_same_work = session.kind != "assistant" or turn.person == unfinished.person
    return is_same_work and not (turn.occasion or turn.unseen)


def _key(session: Session) -> str:
    return f"unfinished:{session.key}"
