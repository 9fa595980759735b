"""Telling every gateway that there is work, so that nothing has to poll."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from redis.exceptions import OutOfMemoryError, ResponseError

from bindings.store import Store, Transaction
from gateway.state.tasks import cancellable

CHANNEL = "patchbay:wake"
PING_AFTER = 20
LOOK_WHILE_FULL = 0.5
Listener = Callable[[str | None], None]
"""Gets what was woken, or None when wake-ups may have been missed and it must look at everything."""


def wake(tx: Transaction, topic: str, key: str = "") -> None:
    tx.do("PUBLISH", CHANNEL, f"{topic} {key}")


class Wakeups:
    def __init__(self, store: Store) -> None:
        self._redis = store.redis
        self._listeners: defaultdict[str, set[Listener]] = defaultdict(set)

    @contextmanager
    def listen(self, topic: str, listener: Listener) -> Iterator[None]:
        self._listeners[topic].add(listener)
        try:
            listener(None)
            yield
        finally:
            self._listeners[topic].discard(listener)

    async def gateways(self) -> int | None:
        """How many run on this Redis, since each listens once. None if it will not say."""
        with suppress(ResponseError):
            [(_, listening)] = await self._redis.pubsub_numsub(CHANNEL)
            return int(listening)
        return None

    async def run(self) -> None:
        while True:
            with suppress(OutOfMemoryError):
                await self._follow()
            self._wake_everything()  # a full Redis refuses a new subscriber, and the work must go on
            await asyncio.sleep(LOOK_WHILE_FULL)

    async def _follow(self) -> None:
        async with self._redis.pubsub() as subscription:
            with cancellable():
                await subscription.subscribe(CHANNEL)
            pinged = False
            while True:
                message = await subscription.get_message(timeout=PING_AFTER)
                if message is None and pinged:
                    raise ConnectionError("Redis stopped answering")
                if pinged := message is None:
                    await subscription.ping()
                else:
                    self._dispatch(message["type"], message["data"])

    def _dispatch(self, kind: str, data: str) -> None:
        if kind == "subscribe":
            self._wake_everything()
        elif kind == "message":
            topic, _, key = data.partition(" ")
            for listener in list(self._listeners.get(topic, ())):
                listener(key)

    def _wake_everything(self) -> None:
        for listener in [listener for listeners in self._listeners.values() for listener in listeners]:
            listener(None)
