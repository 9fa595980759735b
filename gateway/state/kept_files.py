"""The bytes of cards' files: stored once, apart from the cards, while something holds them and there is room."""

import asyncio
import base64
import hashlib
import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bindings.records import Record
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card, File
from gateway.state.wakeups import Wakeups, wake
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.tasks import wait_for

LONGEST = 30 * DAY
"""Limit (operations, seconds): How long Redis keeps the files of an unsent message or an API event."""
UNSENT_ROOM, SENT_ROOM, EVENTS_ROOM = 10, 2, 5
"""Limit (operations, times `limits.attachment_mb`): Room in Redis for the files of unsent messages.
Limit (operations, times `limits.attachment_mb`): Room for the files of the last day's sent messages.
Limit (operations, times `limits.attachment_mb`): Room for the files of API events."""
MAX_HOLDS = 1000
"""Limit (operations): Messages that keep their files, in each of those three groups."""
_HOLDS, _DIGESTS, _VERSION = "file-holds", "kept-files", "version"


@dataclass(frozen=True)
class Shelf:
    """One reason to keep files. Each has its own room, so that none crowds out another."""

    name: str
    keep: int
    room: int
    """In multiples of what one message may carry. The oldest files make way."""


UNSENT = Shelf("unsent", LONGEST, room=UNSENT_ROOM)
SENT = Shelf("sent", DAY, room=SENT_ROOM)
"""A platform can take a file and fail it later."""
EVENTS = Shelf("events", LONGEST, room=EVENTS_ROOM)


class KeptFile(File):
    """It stands for a file, and has no `content`."""

    digest: str
    size: int


class StoredCard(Card):
    files: tuple[KeptFile | File, ...] = ()
    """Format 1 has the bytes in the card."""


class _Hold(Record):
    sizes: dict[str, int]
    at: float


def read_card(stored: str) -> Card:
    return Card(**dict(StoredCard.from_json(stored)))


def no_longer_kept(file: File) -> str:
    return f"⚠️ {code(file.name)} is no longer kept. Ask for it again."


class KeptFiles:
    def __init__(self, store: Store) -> None:
        self._store = store

    def put(self, tx: Transaction, card: Card) -> StoredCard:
        """The bytes go again unless they are held in the same transaction."""
        return StoredCard(**dict(card) | {"files": tuple(self._put(tx, file) for file in card.files)})

    def _put(self, tx: Transaction, file: File) -> KeptFile:
        if isinstance(file, KeptFile):
            return file
        digest = hashlib.sha256(file.content).hexdigest()
        # Each conversation's copy of an answer is stored in the same transaction.
        if ["SADD", _DIGESTS, digest] not in tx.steps:
            tx.do("SADD", _DIGESTS, digest)
            tx.put(_key(digest), base64.b64encode(file.content).decode(), LONGEST)
            _note_change(tx)
        return KeptFile(name=file.name, mime=file.mime, content=b"", digest=digest, size=len(file.content))

    def hold(self, tx: Transaction, shelf: Shelf, holder: str, card: Card) -> None:
        """In place of what it held there."""
        if not (sizes := {file.digest: file.size for file in card.files if isinstance(file, KeptFile)}):
            self.release(tx, shelf, holder)
            return
        tx.do("HSET", _HOLDS, f"{shelf.name} {holder}", _Hold(sizes=sizes, at=time.time()).to_json())
        for digest in sizes:
            tx.do("EXPIRE", _key(digest), LONGEST)
        _note_change(tx)

    def release(self, tx: Transaction, shelf: Shelf, holder: str) -> None:
        with tx.when("HEXISTS", _HOLDS, field := f"{shelf.name} {holder}", equals=1):
            tx.do("HDEL", _HOLDS, field)
            _note_change(tx)

    def move(self, tx: Transaction, holder: str, card: Card, old: Shelf, new: Shelf) -> None:
        if card.files:
            with tx.when("HEXISTS", _HOLDS, f"{old.name} {holder}", equals=1):
                self.release(tx, old, holder)
                self.hold(tx, new, holder, card)

    async def fetch(self, file: File) -> File | None:
        """With its bytes, if they are still there."""
        if not isinstance(file, KeptFile):
            return file
        content = await self._store.redis.get(_key(file.digest))
        return None if content is None else File(name=file.name, mime=file.mime, content=base64.b64decode(content))

    async def fill(self, card: Card) -> Card:
        """With the bytes of its files, and a line for each that has gone."""
        found = [await self.fetch(file) for file in card.files]
        gone = [no_longer_kept(file) for file, whole in zip(card.files, found, strict=True) if not whole]
        text = paragraphs(card.text, *gone) if gone else card.text
        return Card(**dict(card) | {"text": text, "files": tuple(filter(None, found))})

    async def tidy_when_due(self, wakeups: Wakeups, message_bytes: int) -> None:
        changed = asyncio.Event()
        with wakeups.listen(_HOLDS, lambda _: changed.set()):
            while True:
                changed.clear()
                await wait_for(changed, await self.tidy(message_bytes))

    async def tidy(self, message_bytes: int) -> float | None:
        """Drop what is too old, has no room or is not held. Returns the seconds until the next is too old."""
        fields, tx, now = await self._store.redis.hgetall(_HOLDS), Transaction(), time.time()
        tx.expect("HGET", _HOLDS, _VERSION, equals=fields.pop(_VERSION, ""))
        unheld, due = set(await self._store.redis.smembers(_DIGESTS)), math.inf
        for shelf in (UNSENT, SENT, EVENTS):
            for field, hold in list(_staying(fields, shelf, shelf.room * message_bytes, now)):
                del fields[field]
                unheld -= hold.sizes.keys()
                due = min(due, hold.at + shelf.keep)
        for field in fields:
            tx.do("HDEL", _HOLDS, field)
        for digest in unheld:
            tx.do("SREM", _DIGESTS, digest)
            tx.do("UNLINK", _key(digest))
        if tx.steps:
            await self._store.commit(tx)
        return None if due == math.inf else due - now


def _staying(fields: Mapping[str, str], shelf: Shelf, room: int, now: float) -> Iterator[tuple[str, _Hold]]:
    """The newest stays whatever its size."""
    holds = [(field, _Hold.from_json(hold)) for field, hold in fields.items() if field.startswith(f"{shelf.name} ")]
    counted: set[str] = set()
    for field, hold in sorted(holds, key=lambda each: -each[1].at)[:MAX_HOLDS]:
        room -= sum(size for digest, size in hold.sizes.items() if digest not in counted)
        if hold.at + shelf.keep <= now or (counted and room < 0):
            return
        counted |= hold.sizes.keys()
        yield field, hold


def _note_change(tx: Transaction) -> None:
    tx.do("HINCRBY", _HOLDS, _VERSION, 1)
    tx.do("EXPIRE", _HOLDS, LONGEST)
    tx.do("EXPIRE", _DIGESTS, LONGEST)
    wake(tx, _HOLDS)


def _key(digest: str) -> str:
    return f"file:{digest}"
