"""The channel behind `/api/v1`. Sending to it appends to the person's event stream, which clients read."""

import base64
import sys
import time

from bindings.ids import Conversation, derive_id
from bindings.store import DAY, Store, Transaction
from gateway.contracts.api import MessageEvent
from gateway.contracts.cards import File
from gateway.contracts.channel import Abilities, Attachment, Channel, Outgoing
from gateway.contracts.errors import Refused
from gateway.contracts.health import Health
from gateway.contracts.people import Person
from gateway.state.kept_files import EVENTS, KeptFiles, StoredCard
from gateway.state.tickets import Tickets
from gateway.state.wakeups import wake
from gateway.state.whereabouts import API_CHANNEL, conversation_of

MAX_EVENTS = 2000
"""Limit (api): How far back an event stream can resume, in a person's messages, roughly."""
MAX_MISSED = 10
"""Limit (api): Messages that a client is given, of those that came while none was connected."""
MAX_UNSENT = 50
"""Limit (api): Dropped prompts whose text is kept to be given back, in one conversation."""
KEEP_EVENTS = 30 * DAY
"""Limit (api, seconds): How long a person's events are kept after the last one."""
START = "0-0"
EDITOR = "editor"
"""The conversation of an editor's side bar, and the start of the name of each that it has for a session."""


def name_of(conversation: Conversation) -> str:
    return conversation.place.rpartition(":")[2]


def events_key(person: str) -> str:
    return f"events:{person}"


class _StoredEvent(MessageEvent):
    card: StoredCard


class ApiChannel(Channel):
    name = API_CHANNEL
    abilities = Abilities(max_size=sys.maxsize, whole_cards=True, receipts=True, notifies=False)

    def __init__(self, store: Store) -> None:
        self._store, self._tickets, self._files = store, Tickets(store), KeptFiles(store)

    def health(self) -> Health:
        return Health(state="up")

    async def post(self, message: Outgoing) -> str:
        await self.edit(message.id, message)
        return message.id

    async def edit(self, ref: str, message: Outgoing) -> None:
        person, _, name = message.conversation.place.rpartition(":")
        card = self._files.put(tx := Transaction(), message.card)
        event = _StoredEvent(
            id=ref, conversation=name, card=card, cause=message.cause, session=message.session
        ).to_json()
        stream, live = events_key(person), f"live:{message.conversation.key}"
        with tx.unless("GET", f"shown:{ref}", equals=derive_id(event)):
            tx.put(f"shown:{ref}", derive_id(event), KEEP_EVENTS)
            self._files.hold(tx, EVENTS, ref, card)
            tx.do("XADD", stream, "MAXLEN", "~", MAX_EVENTS, "*", "conversation", name, "event", event)
            tx.do(*(("HSET", live, ref, event) if message.card.live else ("HDEL", live, ref)))
            tx.do("EXPIRE", stream, KEEP_EVENTS)
            tx.do("EXPIRE", live, KEEP_EVENTS)
            if message.card.draft:  # kept apart, since one long turn would push it out of the recent events
                with tx.when("ZSCORE", unsent := _unsent_key(message.conversation), event, equals=""):
                    tx.rank(unsent, event, time.time(), highest=MAX_UNSENT)
                tx.do("EXPIRE", unsent, KEEP_EVENTS)
            wake(tx, "events", person)
        await self._store.commit(tx)

    async def find(self, message: Outgoing, since: float) -> str | None:
        return message.id if await self._store.redis.exists(f"shown:{message.id}") else None

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        if (content := await self._store.redis.get(attachment.ref)) is None:
            raise Refused("That file waited too long and is gone. Send it again.")
        return base64.b64decode(content)

    def keep_upload(self, tx: Transaction, key: str, file: File) -> Attachment:
        tx.needs_room = True
        tx.put(f"upload:{key}", base64.b64encode(file.content).decode(), DAY)
        return Attachment(name=file.name, mime=file.mime, size=len(file.content), ref=f"upload:{key}")

    async def has_upload(self, attachment: Attachment) -> bool:
        return bool(await self._store.redis.exists(attachment.ref))

    async def cursor(self, person: Person) -> str:
        last = await self._store.redis.xrevrange(events_key(person.id), count=1)
        return str(last[0][0]) if last else START

    async def events(self, person: Person, after: str, until: str = "+") -> list[tuple[str, str, str]]:
        """Each as its position, its conversation's name and its JSON, which `as_sent` completes."""
        entries = await self._store.redis.xrange(events_key(person.id), f"({after}", until)
        return [(position, fields["conversation"], await self._shown(person, fields)) for position, fields in entries]

    async def as_sent(self, stored: str) -> str:
        """With the bytes of its files. Most events have none, and need not be parsed."""
        return stored if '"files":[{' not in stored else (await self._whole(_StoredEvent.from_json(stored))).to_json()

    async def _whole(self, event: _StoredEvent) -> MessageEvent:
        return MessageEvent(**dict(event) | {"card": await self._files.fill(event.card)})

    async def _shown(self, person: Person, fields: dict[str, str]) -> str:
        """A code or a link gets its secret only here, since events are stored."""
        return await self._tickets.reveal(fields["event"], conversation_of(person, fields["conversation"]))

    async def recent(self, person: Person, name: str, count: int) -> list[tuple[float, MessageEvent]]:
        """A conversation's messages among the person's last events: when each was first shown, and as it is now."""
        found: dict[str, tuple[float, _StoredEvent]] = {}
        for position, fields in reversed(await self._store.redis.xrevrange(events_key(person.id), count=count)):
            if fields["conversation"] == name:
                event = _StoredEvent.from_json(await self._shown(person, fields))
                found[event.id] = (found[event.id][0] if event.id in found else _time_of(position), event)
        unsent = await self._store.redis.zrange(_unsent_key(conversation_of(person, name)), 0, -1, withscores=True)
        for stored, at in unsent:
            found.setdefault((event := _StoredEvent.from_json(stored)).id, (at, event))
        return [(at, await self._whole(event)) for at, event in found.values()]

    async def live(self, conversation: Conversation) -> tuple[MessageEvent, ...]:
        stored = await self._store.redis.hvals(f"live:{conversation.key}")
        events = [await self._whole(_StoredEvent.from_json(each)) for each in stored]
        return tuple(sorted(events, key=lambda event: event.card.kind == "request"))

    async def missed(self, person: Person, name: str, until: str) -> tuple[MessageEvent, ...]:
        """What no client has been given yet. It is given now, so it counts as seen."""
        conversation = conversation_of(person, name)
        seen = await self._store.redis.get(f"seen:{conversation.key}") or START
        await self.mark_seen(conversation, until)
        stored = await self.events(person, seen, until) if seen != until else []
        latest = {event.id: event for event in (_StoredEvent.from_json(e) for _, where, e in stored if where == name)}
        endings = [event for event in latest.values() if event.card.kind in ("answer", "error", "notice")]
        shown = [event for event in endings if event.card.text or event.card.rows]
        return tuple([await self._whole(event) for event in shown[-MAX_MISSED:]])

    async def mark_seen(self, conversation: Conversation, position: str) -> None:
        await self._store.write("SET", f"seen:{conversation.key}", position, "EX", KEEP_EVENTS)


def _unsent_key(conversation: Conversation) -> str:
    return f"unsent:{conversation.key}"


def _time_of(position: str) -> float:
    return int(position.partition("-")[0]) / 1000
