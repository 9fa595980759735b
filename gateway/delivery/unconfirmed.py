"""Calls to a platform that this gateway began and could not record, and the extra copies that they may have left."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import structlog
from redis.exceptions import RedisError

from bindings.records import Guarded
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channel
from gateway.contracts.errors import Unavailable
from gateway.delivery.layout import lay_out
from gateway.state.leases import Lease
from gateway.state.message import doubt_an_edit, load
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.tasks import wait_for

log = structlog.get_logger()

LOOK_AFTER = (3, 30)
"""Seconds after which a late post is looked for: soon for the reader's sake, and again for one that hung."""
GIVE_UP_AFTER = DAY
TIME_TO_FINISH = 3
"""How long a gateway that is stopping waits for a message that is on its way."""


class _Stray(Guarded):
    message: str
    part: str
    since: float
    due: float


class UnconfirmedSends:
    """It outlasts the lease, since Redis may be away just when that is lost."""

    def __init__(self, store: Store, outbox: Outbox) -> None:
        self._store, self._outbox = store, outbox
        self.edits: dict[str, Envelope] = {}
        self.posts: dict[str, tuple[Envelope, dict[str, float]]] = {}
        """By message, with when the post of each part began."""
        self._owed, self._is_owing, self._storing = Transaction(), asyncio.Event(), asyncio.Lock()
        self._under_way, self._is_stopping, self._has_finished = 0, False, asyncio.Event()

    @asynccontextmanager
    async def sending(self) -> AsyncIterator[None]:
        """From before a post until it is recorded. None begins once the gateway is stopping."""
        if self._is_stopping:
            await asyncio.Future()
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1
            if self._is_stopping and not self._under_way:
                self._has_finished.set()

    async def let_finish(self) -> None:
        """A post that is cut short goes again, unless its platform can tell whether it arrived."""
        self._is_stopping = True
        if self._under_way:
            await wait_for(self._has_finished, TIME_TO_FINISH)

    def note_post(self, envelope: Envelope, part: str) -> None:
        self.posts.setdefault(envelope.id, (envelope, {}))[1].setdefault(part, time.time())

    async def give_up_lease(self) -> None:
        """After a freeze, such a call may have landed after the next gateway's. So telling of it needs no lease."""
        for envelope in self.edits.values():
            doubt_an_edit(self._owed, envelope)
            self._outbox.enqueue_edit(self._owed, envelope)
        for envelope, parts in self.posts.values():
            for part, since in parts.items():
                self.look_for_copies(self._owed, envelope, part, since)
        self.edits.clear()
        self.posts.clear()
        try:
            await self._store_owed()
        except RedisError:
            self._is_owing.set()

    async def own_up_later(self) -> None:
        while await self._is_owing.wait():
            await self._store_owed()

    async def close(self) -> None:
        """A shutdown that comes just as the lease is lost can cut the telling short."""
        with suppress(RedisError):
            await self._store_owed()

    async def _store_owed(self) -> None:
        async with self._storing:
            while steps := len(self._owed.steps):
                await self._store.commit(self._owed)
                del self._owed.steps[:steps]
            self._is_owing.clear()

    def look_for_copies(self, tx: Transaction, envelope: Envelope, part: str, since: float) -> None:
        for wait in LOOK_AFTER:
            stray = _Stray(message=envelope.id, part=part, since=since, due=time.time() + wait)
            self._outbox.strays(envelope.conversation.channel).push(tx, f"{envelope.id}-{part}-{wait}", stray.to_json())

    async def remove_copies(self, channel: Channel, lease: Lease, lane: str, stored: str) -> None:
        stray = _Stray.from_json(stored)
        await asyncio.sleep(stray.due - time.time())
        message = await load(self._store, stray.message)
        try:
            if message and (part := message.progress.parts.get(stray.part)):
                card = lay_out(message.card, channel.abilities, channel.measure).get(stray.part, Card())
                await channel.remove_copies(message.outgoing(stray.part, card), part.ref, stray.since)
            elif message and (message.state == "queued" or (message.is_sent and message.progress.attempted)):
                raise Unavailable("The message is still being sent, so it is not known which copy stays.")
        except Exception as error:
            if isinstance(error, Unavailable) and time.time() - stray.due < GIVE_UP_AFTER:
                raise
            log.warning("an extra copy may be left", message=stray.message, cause=str(error))
        self._outbox.strays(channel.name).remove(tx := lease.transaction(), lane, stored)
        await self._store.commit(tx)
