"""Keeping a session's prompts from starting while Patchbay itself works in its folder."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bindings.records import Record, Text
from bindings.sessions import Session
from bindings.store import Store, Transaction
from gateway.contracts.errors import Unavailable
from gateway.sessions.queue import TurnQueue
from gateway.state.queues import KEEP_UNTOUCHED
from gateway.toolkit.components import Component


class Held(Unavailable):
    """There is no need to try again before the queue is woken."""


class Hold(Record):
    reason: Text
    """Markdown sentences, for the status of the prompt that waits."""
    ends_at: float = 0
    """For a holder that might never come back."""
    yields_after: float = 0
    """A prompt that a person writes after this time ends it."""


class Holds(Component):
    _store: Store
    _queue: TurnQueue

    def hold(self, tx: Transaction, session: Session, holder: str, hold: Hold) -> None:
        """It takes the place of that holder's earlier one. A turn that has started goes on."""
        tx.do("HSET", _key(session), holder, hold.to_json())
        tx.do("EXPIRE", _key(session), KEEP_UNTOUCHED)
        self._queue.wake(tx, session)

    def release(self, tx: Transaction, session: Session, holder: str) -> None:
        tx.do("HDEL", _key(session), holder)
        self._queue.wake(tx, session)

    @asynccontextmanager
    async def holding(self, tx: Transaction, session: Session, holder: str, hold: Hold) -> AsyncIterator[None]:
        """It commits `tx` with the hold, so that what `tx` expects of the queue is true when the hold begins.

        If the gateway is stopped inside, the hold stays for the next one.
        """
        after = Transaction()
        self.hold(tx, session, holder, hold)
        self.release(after, session, holder)
        await self._store.commit(tx)
        try:
            yield
        except Exception:
            await self._store.commit(after)
            raise
        await self._store.commit(after)

    async def reason(self, session: Session) -> str:
        """What a prompt that is written now will wait for, if anything."""
        stored = await self._store.redis.hvals(_key(session)) if session.kind == "builder" else []
        return next((it.reason for it in map(Hold.from_json, stored) if not (it.ends_at or it.yields_after)), "")

    async def obstacle(self, tx: Transaction, session: Session) -> Unavailable | None:
        """Why no turn may start. Otherwise `tx` is refused if a hold comes before it is committed."""
        stored = await self._store.redis.hgetall(key := _key(session))
        for holder, text in stored.items():
            if not await self._is_over(session, hold := Hold.from_json(text)):
                return Unavailable(hold.reason) if hold.ends_at else Held(hold.reason)
            ending = Transaction()
            with ending.when("HGET", key, holder, equals=text):
                ending.do("HDEL", key, holder)
            await self._store.commit(ending)  # or it would go on holding scheduled prompts
        tx.expect("EXISTS", key, equals=0)
        return None

    async def _is_over(self, session: Session, hold: Hold) -> bool:
        if hold.yields_after:
            turns = await self._queue.turns(session)
            return any(turn.prompt.at > hold.yields_after and not turn.occasion for turn in turns)
        return 0 < hold.ends_at < time.time()


def _key(session: Session) -> str:
    """A builder keeps its folder when it gets another session."""
    return f"holds:{session.name if session.kind == 'builder' else session.key}"
