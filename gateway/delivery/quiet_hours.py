"""What is decided as a message goes out: whether it names its speaker, and whether it waits for a better moment."""

import asyncio
import time
from datetime import datetime, timedelta, tzinfo
from datetime import time as Clock

from bindings.bindings import Bindings
from bindings.ids import Conversation
from bindings.records import Record
from bindings.sessions import KEEP_UNUSED, Sessions
from bindings.store import DAY, Store, Transaction
from gateway.contracts.people import Person
from gateway.contracts.settings import Settings
from gateway.sessions.access import API_CHANNEL, Access
from gateway.state.outbox import Envelope
from gateway.state.tasks import wait_for
from gateway.state.wakeups import Wakeups, wake

AWAKE_AFTER_WRITING = 30 * 60
AT_DESK_AFTER_ACTIVITY = 60
MAX_PLACES = 50


class _Writer(Record):
    person: str
    at: float


def note_writer(tx: Transaction, person: Person, conversation: Conversation) -> None:
    """A conversation keeps the quiet hours of whoever wrote there last."""
    tx.put(f"writer:{conversation.parent.key}", _Writer(person=person.id, at=time.time()), KEEP_UNUSED)
    tx.do("SADD", writers_key(conversation), person.id)
    tx.do("EXPIRE", writers_key(conversation), KEEP_UNUSED)
    wake(tx, "written", conversation.parent.key)
    if conversation.channel != API_CHANNEL:
        _note_place(tx, person, conversation)


def _note_place(tx: Transaction, person: Person, conversation: Conversation) -> None:
    tx.do("DEL", at_desk_key(conversation))
    tx.rank(f"places:{person.id}", conversation.parent.key, time.time(), highest=MAX_PLACES)
    tx.do("EXPIRE", f"places:{person.id}", KEEP_UNUSED)
    with tx.when("HGET", f"home:{person.id}", "direct", equals=conversation.key):
        tx.put(f"direct:{conversation.channel}:{person.id}", conversation.parent.key, KEEP_UNUSED)


async def direct_conversation(store: Store, person: Person, channel: str) -> Conversation | None:
    """Where they last wrote to us alone in that channel."""
    key = await store.redis.get(f"direct:{channel}:{person.id}")
    return Conversation.from_key(key) if key else None


async def note_at_desk(store: Store, person: Person) -> None:
    """They are active in an editor. That counts for the chats where nobody else writes, until they write there."""
    tx = Transaction()
    for place in map(Conversation.from_key, await store.redis.zrange(f"places:{person.id}", 0, -1)):
        with tx.when("SCARD", writers_key(place), equals=1):
            tx.put(at_desk_key(place), person.id, AT_DESK_AFTER_ACTIVITY)
    await store.commit(tx)


def at_desk_key(conversation: Conversation) -> str:
    return f"at-desk:{conversation.parent.key}"


def writers_key(conversation: Conversation) -> str:
    return f"writers:{conversation.parent.key}"


def quiet_until(hours: tuple[Clock, Clock], moment: float, zone: tzinfo | None) -> float:
    """When these quiet hours end; `moment` itself if it is outside them."""
    (start, end), now = hours, datetime.fromtimestamp(moment, zone)
    if not (start <= now.time() < end if start <= end else not end <= now.time() < start):
        return moment
    return datetime.combine(now.date() + timedelta(days=now.time() >= end), end, zone).timestamp()


class Manners:
    def __init__(
        self, settings: Settings, store: Store, sessions: Sessions, bindings: Bindings, wakeups: Wakeups, access: Access
    ) -> None:
        self._store, self._sessions, self._bindings, self._wakeups = store, sessions, bindings, wakeups
        self._zone, self._access = settings.timezone, access
        self._hours = {name: person.quiet_hours for name, person in settings.people.items() if person.quiet_hours}

    async def speaker(self, envelope: Envelope) -> str:
        """The name to put on it: a builder's, unless it has had the conversation to itself for a day."""
        session = await self._sessions.get(envelope.session) if envelope.session else None
        if not session or not session.name:
            return ""
        binding, guests = await self._bindings.find(envelope.conversation), f"guests:{envelope.conversation.key}"
        if not binding or binding.session != session.key:
            await self._store.write("SET", guests, "1", "EX", DAY)
        return session.name if await self._store.redis.exists(guests) else ""

    async def wait_for_morning(self, conversation: Conversation) -> None:
        """Returns at once outside quiet hours, and as soon as someone writes there."""
        if not self._hours:
            return
        place, written = conversation.parent.key, asyncio.Event()
        with self._wakeups.listen("written", lambda key: written.set() if key in (None, place) else None):
            while True:
                written.clear()
                writer, now = await self._store.get(_Writer, f"writer:{place}"), time.time()
                hours = self._hours.get(self._access.name_of(writer.person)) if writer else None
                if not writer or not hours or now - writer.at < AWAKE_AFTER_WRITING:
                    return
                if (until := quiet_until(hours, now, self._zone)) <= now:
                    return
                await wait_for(written, until - now)
