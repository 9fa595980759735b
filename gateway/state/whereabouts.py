"""Where each person is: where they write, which places are theirs alone, and whether they are at a desk."""

import time
from contextlib import AbstractContextManager

from bindings.ids import Conversation
from bindings.records import Record
from bindings.sessions import KEEP_UNUSED
from bindings.store import Store, Transaction
from gateway.contracts.channel import Inbound
from gateway.contracts.people import Person
from gateway.state.wakeups import wake

API_CHANNEL = "api"
"""Its senders are people's ids, proved by a token."""
MAX_PLACES = 50
AT_DESK_AFTER_ACTIVITY = 60
"""Limit (api, seconds): How long a person counts as at their desk after `/presence`."""
WRITTEN = "written"
"""The topic of the wake-up that someone has written in a place."""


class Reader(Record):
    """Whose direct conversation a place is."""

    person: str
    sender: str = ""


class Writer(Record):
    person: str
    at: float


def conversation_of(person: Person, name: str) -> Conversation:
    return Conversation(channel=API_CHANNEL, place=f"{person.id}:{name}")


def whose_desk(place: Conversation) -> str:
    """The id of the person whose terminal, editor or dashboard it is, if it is one."""
    return place.place.rpartition(":")[0] if place.channel == API_CHANNEL else ""


class Whereabouts:
    def __init__(self, store: Store) -> None:
        self._store, self._redis = store, store.redis

    def note_message(self, tx: Transaction, person: Person, message: Inbound) -> None:
        place = message.conversation
        kind = "desk" if place.channel == API_CHANNEL else "direct" if message.direct else "shared"
        # A press on the dashboard does not mean that anyone reads its chat.
        tx.do("HSETNX" if kind == "desk" and message.pressed else "HSET", f"home:{person.id}", kind, place.key)
        tx.do("EXPIRE", f"home:{person.id}", KEEP_UNUSED)
        if kind == "direct":
            _note_latest(tx, f"directs:{person.id}", place)
            self.note_reader(tx, place, Reader(person=person.id, sender=message.sender))
        self.note_writer(tx, person, place)

    def note_reader(self, tx: Transaction, place: Conversation, reader: Reader) -> None:
        tx.put(f"reader:{place.parent.key}", reader, KEEP_UNUSED)

    def note_writer(self, tx: Transaction, person: Person, place: Conversation) -> None:
        """A conversation keeps the quiet hours of whoever wrote there last."""
        key = place.parent.key
        tx.put(f"writer:{key}", Writer(person=person.id, at=time.time()), KEEP_UNUSED)
        tx.do("SADD", f"writers:{key}", person.id)
        tx.do("EXPIRE", f"writers:{key}", KEEP_UNUSED)
        wake(tx, WRITTEN, key)
        if place.channel != API_CHANNEL:
            tx.do("DEL", f"at-desk:{key}")
            _note_latest(tx, f"places:{person.id}", place)
            with tx.when("HGET", f"home:{person.id}", "direct", equals=place.key):
                tx.put(f"direct:{place.channel}:{person.id}", key, KEEP_UNUSED)

    async def note_at_desk(self, person: Person) -> None:
        """They are active in an editor. That counts for the chats where nobody else writes, until they write there."""
        tx = Transaction()
        for key in await self._redis.zrange(f"places:{person.id}", 0, -1):
            with tx.when("SCARD", f"writers:{key}", equals=1):
                tx.put(f"at-desk:{key}", person.id, AT_DESK_AFTER_ACTIVITY)
        await self._store.commit(tx)

    def when_at_desk(self, tx: Transaction, place: Conversation) -> AbstractContextManager[None]:
        return tx.when("EXISTS", f"at-desk:{place.parent.key}", equals=1)

    async def last_writer(self, place: Conversation) -> Writer | None:
        return await self._store.get(Writer, f"writer:{place.parent.key}")

    async def writers(self, place: Conversation) -> set[str]:
        return set(await self._redis.smembers(f"writers:{place.parent.key}"))

    async def reader_at(self, place: Conversation) -> Reader | None:
        """None for a shared chat."""
        id = whose_desk(place)
        return Reader(person=id) if id else await self._store.get(Reader, f"reader:{place.parent.key}")

    async def homes_of(self, person: Person) -> dict[str, Conversation]:
        """Where they last wrote, of each kind: `direct`, `desk` and `shared`."""
        keys = await self._redis.hgetall(f"home:{person.id}")
        return {kind: Conversation.from_key(key) for kind, key in keys.items()}

    async def home_of(self, person: Person) -> Conversation:
        """Where they last wrote to us alone, their phone before their desk; else anywhere; else their terminal."""
        homes = await self.homes_of(person)
        return homes.get("direct") or homes.get("desk") or homes.get("shared") or conversation_of(person, "terminal")

    async def direct_conversation(self, person: Person, channel: str) -> Conversation | None:
        """Where they last wrote to us alone in that channel."""
        key = await self._redis.get(f"direct:{channel}:{person.id}")
        return Conversation.from_key(key) if key else None

    async def is_alone_in(self, person: Person, place: Conversation) -> bool:
        """Someone who has never written to us alone is reached in a shared chat, which must not get their assistant."""
        return place.channel == API_CHANNEL or place.parent == await self.direct_conversation(person, place.channel)

    async def directs_of(self, id: str) -> dict[Conversation, str]:
        """The direct conversations of all their chat accounts, each with its account where that is known."""
        places = map(Conversation.from_key, await self._redis.zrange(f"directs:{id}", 0, -1))
        readers = {place: await self.reader_at(place) or Reader(person=id) for place in places}
        return {place: reader.sender for place, reader in readers.items() if reader.person == id}

    async def forget_direct(self, tx: Transaction, id: str, place: Conversation) -> None:
        """So that nothing looks for them there any more."""
        tx.do("ZREM", f"directs:{id}", place.key)
        with tx.when("GET", f"direct:{place.channel}:{id}", equals=place.key):
            tx.do("DEL", f"direct:{place.channel}:{id}")
        home = await self._redis.hget(f"home:{id}", "direct")
        if home and Conversation.from_key(home).parent == place:
            tx.do("HDEL", f"home:{id}", "direct")


def _note_latest(tx: Transaction, key: str, place: Conversation) -> None:
    tx.rank(key, place.parent.key, time.time(), highest=MAX_PLACES)
    tx.do("EXPIRE", key, KEEP_UNUSED)
