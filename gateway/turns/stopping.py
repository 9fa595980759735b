"""Stopping a session's running turn, and dropping those that wait."""

from collections.abc import Sequence

from bindings.sessions import Session
from bindings.store import Transaction
from gateway.contracts.cards import Card
from gateway.core import Core
from gateway.toolkit.markdown import plain
from gateway.turns.drafts import given_back
from gateway.turns.turn import Stop, Turn


async def stop_all(core: Core, tx: Transaction, session: Session, turns: Sequence[Turn], by: str) -> int:
    """`turns` is the whole queue as it was just read. Returns how many were dropped before they ran."""
    queued = [(position, turn) for position, turn in enumerate(turns) if turn.state == "queued"]
    for position, turn in queued:
        await cancel(core, tx, session, position, turn, by)
    if turns and turns[0].state != "queued":
        core.queue.expect_at(tx, session, 0, turns[0])
        earlier = await core.queue.stop_of(turns[0])
        stop = Stop(by=by, dropped=len(queued) + (earlier.dropped if earlier else 0))
        core.queue.ask_to_stop(tx, session, turns[0], stop)
    return len(queued)


def dropped_by(name: str) -> Card:
    return Card(kind="error", text=f"⏹ Dropped by {plain(name)} before it ran.")


async def cancel(core: Core, tx: Transaction, session: Session, position: int, turn: Turn, by: str) -> None:
    drop(core, tx, session, position, turn, dropped_by(by), await given_back(core, turn, dropped_by(by)))


def drop(core: Core, tx: Transaction, session: Session, position: int, turn: Turn, card: Card, to_origin: Card) -> None:
    core.queue.expect_at(tx, session, position, turn)
    core.queue.remove(tx, session, turn)
    for place in filter(None, {*turn.places, turn.origin}):
        core.outbox.show(tx, turn.envelope("status", place), to_origin if place == turn.origin else card)
