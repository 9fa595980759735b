"""Stopping a session's running turn, and dropping the prompts that wait in its queue or are on their way there."""

from collections.abc import Sequence

from bindings.ids import Conversation
from bindings.records import Record
from bindings.sessions import Session
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.sessions.access import Access
from gateway.sessions.drafts import with_draft, with_drafts
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import Cause, Stop, Turn
from gateway.state.inbox import Inbox, InboxEntry
from gateway.state.outbox import Outbox
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import plain


class Dropped(Refused):
    """A prompt that a stop has overtaken."""


class _Stopped(Record):
    person: str
    at: float
    """For messages that the platform delivers late."""
    overtaken: tuple[str, ...]


class NotYet(Exception):
    """What the command means depends on those ahead of it, so it waits for its turn after all."""


def dropped_by(name: str) -> Card:
    return Card(kind="error", text=f"⏹ Dropped by {plain(name)} before it ran.")


class Stops(Component):
    _store: Store
    _channels: Channels
    _inbox: Inbox
    _outbox: Outbox
    _access: Access
    _queue: TurnQueue

    async def stop_all(self, tx: Transaction, session: Session, turns: Sequence[Turn], by: str) -> int:
        """`turns` is the whole queue as it was just read. Returns how many were dropped before they ran."""
        queued = [(position, turn) for position, turn in enumerate(turns) if turn.state == "queued"]
        places: set[Conversation | None] = set()
        for position, turn in queued:
            await self.cancel(tx, session, position, turn, by, later=turn.origin in places)
            places.add(turn.origin)
        for place in filter(None, places):
            await self._gather_unsent(tx, place, [turn for _, turn in queued if turn.origin == place], by)
        if turns and turns[0].state != "queued":
            self._queue.expect_at(tx, session, 0, turns[0])
            earlier = await self._queue.stop_of(turns[0])
            stop = Stop(by=by, dropped=len(queued) + (earlier.dropped if earlier else 0))
            self._queue.ask_to_stop(tx, session, turns[0], stop)
        return len(queued)

    async def cancel(
        self, tx: Transaction, session: Session, position: int, turn: Turn, by: str, *, later: bool = False
    ) -> None:
        draft = (await self._queue.draft_of(turn)).but(later=later)
        self.drop(tx, session, position, turn, dropped_by(by), with_draft(dropped_by(by), draft))

    def drop(self, tx: Transaction, session: Session, position: int, turn: Turn, card: Card, to_origin: Card) -> None:
        self._queue.expect_at(tx, session, position, turn)
        self._queue.remove(tx, session, turn)
        if turn.has_thread:
            to_origin = to_origin.but(footer="What was said above goes with the next prompt that you send")
        for place in filter(None, {*turn.places, turn.origin}):
            self._outbox.show(tx, turn.envelope("status", place), to_origin if place == turn.origin else card)

    async def _gather_unsent(self, tx: Transaction, place: Conversation, dropped: list[Turn], by: str) -> None:
        """After a burst their statuses still wait to be posted, and the stop's reply would wait behind them all."""
        channel, posts = self._channels.get(place.channel), self._outbox.posts(place.channel)
        waiting = await posts.items(place.key) if channel and not channel.abilities.receipts else []
        unsent = [turn for turn in dropped if turn.envelope("status", place).id in waiting]
        if len(unsent) > 1:
            card = Card(kind="error", text=f"⏹ Dropped by {plain(by)} before they ran.")
            card = with_drafts(card, [await self._queue.draft_of(turn) for turn in unsent])
            first, *others = (turn.envelope("status", place) for turn in unsent)
            posts.expect_in(tx, place.key, first.id)  # so the sender has not begun on those behind it
            self._outbox.amend(tx, first, card)
            for envelope in others:
                self._outbox.discard(tx, envelope)

    async def overtaken_by(self, call: Call) -> list[InboxEntry]:
        waiting = await self._inbox.waiting(call.conversation)
        return next((waiting[:position] for position, entry in enumerate(waiting) if entry.id == call.id), [])

    def note(self, tx: Transaction, call: Call, overtaken: list[InboxEntry], session: Session | None) -> None:
        """Without a session, it is for whichever the conversation has when each prompt is dealt with."""
        stopped = _Stopped(person=call.person.id, at=call.message.at, overtaken=tuple(entry.id for entry in overtaken))
        tx.put(_key(call.conversation, session), stopped, DAY)

    async def refuse_if_stopped(self, cause: Cause, author: Person, session: Session | None, *, is_named: bool) -> None:
        """`is_named` says that the prompt chose its session, which need not be the conversation's."""
        if not cause.message:
            return
        keys = list({_key(cause.conversation, session), _key(cause.conversation, session if is_named else None)})
        for key, stored in zip(keys, await self._store.redis.mget(keys), strict=True):
            cause.tx.expect("GET", key, equals=stored or "")
            if not stored:
                continue
            stopped = _Stopped.from_json(stored)
            is_earlier = cause.id in stopped.overtaken or (cause.message.at < stopped.at and not cause.is_agreed_since)
            person = self._access.people.get(stopped.person) if is_earlier else None
            if person and (person == author or await self._access.may_see(person, session, cause.conversation)):
                raise Dropped(dropped_by(person.name).text)


def _key(conversation: Conversation, session: Session | None) -> str:
    return f"stopped:{conversation.key}:{session.key if session else ''}"
