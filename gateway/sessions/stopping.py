"""Stopping a session's running turn, and dropping those that wait."""

from collections.abc import Sequence

from bindings.ids import Conversation
from bindings.sessions import Session
from bindings.store import Transaction
from gateway.app.core import Core
from gateway.contracts.cards import Card
from gateway.sessions.drafts import draft_of_turn, with_draft, with_drafts
from gateway.sessions.turn import Stop, Turn
from gateway.toolkit.markdown import plain


async def stop_all(core: Core, tx: Transaction, session: Session, turns: Sequence[Turn], by: str) -> int:
    """`turns` is the whole queue as it was just read. Returns how many were dropped before they ran."""
    queued = [(position, turn) for position, turn in enumerate(turns) if turn.state == "queued"]
    places: set[Conversation | None] = set()
    for position, turn in queued:
        await cancel(core, tx, session, position, turn, by, later=turn.origin in places)
        places.add(turn.origin)
    for place in filter(None, places):
        await _gather_unsent(core, tx, place, [turn for _, turn in queued if turn.origin == place], by)
    if turns and turns[0].state != "queued":
        core.queue.expect_at(tx, session, 0, turns[0])
        earlier = await core.queue.stop_of(turns[0])
        stop = Stop(by=by, dropped=len(queued) + (earlier.dropped if earlier else 0))
        core.queue.ask_to_stop(tx, session, turns[0], stop)
    return len(queued)


def dropped_by(name: str) -> Card:
    return Card(kind="error", text=f"⏹ Dropped by {plain(name)} before it ran.")


async def cancel(
    core: Core, tx: Transaction, session: Session, position: int, turn: Turn, by: str, *, later: bool = False
) -> None:
    draft = (await draft_of_turn(core, turn)).but(later=later)
    drop(core, tx, session, position, turn, dropped_by(by), with_draft(dropped_by(by), draft))


def drop(core: Core, tx: Transaction, session: Session, position: int, turn: Turn, card: Card, to_origin: Card) -> None:
    core.queue.expect_at(tx, session, position, turn)
    core.queue.remove(tx, session, turn)
    for place in filter(None, {*turn.places, turn.origin}):
        core.outbox.show(tx, turn.envelope("status", place), to_origin if place == turn.origin else card)


async def _gather_unsent(core: Core, tx: Transaction, place: Conversation, dropped: list[Turn], by: str) -> None:
    """After a burst, their statuses still wait to be posted, and the stop's reply would wait behind each of them."""
    channel, posts = core.channels.get(place.channel), core.outbox.posts(place.channel)
    waiting = await posts.items(place.key) if channel and not channel.abilities.receipts else []
    unsent = [turn for turn in dropped if turn.envelope("status", place).id in waiting]
    if len(unsent) > 1:
        card = Card(kind="error", text=f"⏹ Dropped by {plain(by)} before they ran.")
        card = with_drafts(card, [await draft_of_turn(core, turn) for turn in unsent])
        first, *others = (turn.envelope("status", place) for turn in unsent)
        posts.expect_in(tx, place.key, first.id)  # so the sender has not begun on those behind it
        core.outbox.amend(tx, first, card)
        for envelope in others:
            posts.remove(tx, place.key, envelope.id)
            tx.do("DEL", envelope.key)
