"""How much of a thread each session has been given, so that a thread is read only when it has news."""

import time
from dataclasses import dataclass

from bindings.ids import Conversation
from bindings.records import Record
from bindings.sessions import KEEP_UNUSED
from bindings.store import Store, Transaction
from gateway.contracts.channel import Inbound

MOST_HANDLED = 500
_ASIDES, _GUESTS = "asides", "guests"
"""The fields that count what was said there and not to us, and say that it has had guests. The rest are sessions."""


class _Mark(Record):
    message: str
    asides: int


@dataclass(frozen=True)
class Reading:
    given_until: str
    """The id of the session's last prompt from there, if it has had one."""
    asides: int
    has_news: bool


def starts_its_thread(message: Inbound) -> bool:
    """A thread is named after its first message."""
    return message.id.endswith(message.conversation.thread)


class Threads:
    def __init__(self, store: Store) -> None:
        self._redis = store.redis

    async def reading(self, place: Conversation, session: str) -> Reading:
        stored, counted, has_guests = await self._redis.hmget(_marks_key(place), session, _ASIDES, _GUESTS)
        mark, asides = _Mark.from_json(stored) if stored else None, int(counted or 0)
        return Reading(mark.message if mark else "", asides, not mark or mark.asides != asides or bool(has_guests))

    def note_given(self, tx: Transaction, message: Inbound, session: str, reading: Reading) -> None:
        key, mark = (
            _marks_key(message.conversation),
            _Mark(message=max(message.id, reading.given_until), asides=reading.asides),
        )
        tx.do("HSET", key, session, mark.to_json())
        tx.do("EXPIRE", key, KEEP_UNUSED)

    def note_aside(self, tx: Transaction, place: Conversation) -> None:
        with tx.when("EXISTS", _marks_key(place), equals=1):
            tx.do("HINCRBY", _marks_key(place), _ASIDES, 1)

    def note_guest(self, tx: Transaction, place: Conversation) -> None:
        """Two sessions speak there, at any time, so it is read for each prompt."""
        with tx.when("EXISTS", _marks_key(place), equals=1):
            tx.do("HSET", _marks_key(place), _GUESTS, 1)

    def note_handled(self, tx: Transaction, message: Inbound) -> None:
        tx.rank(key := _handled_key(message.conversation), message.id, time.time(), highest=MOST_HANDLED)
        tx.do("EXPIRE", key, KEEP_UNUSED)

    async def handled(self, place: Conversation) -> set[str]:
        """The ids of the messages that were for us."""
        return set(await self._redis.zrange(_handled_key(place), 0, -1))

    def forget_given(self, tx: Transaction, place: Conversation, session: str) -> None:
        tx.do("HDEL", _marks_key(place), session)


def _marks_key(place: Conversation) -> str:
    return f"thread-given:{place.key}"


def _handled_key(place: Conversation) -> str:
    return f"thread-handled:{place.key}"
