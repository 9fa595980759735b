"""Durable queues with many lanes. An item stays at the head of its lane until a transaction removes it."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from bindings.store import DAY, Store, Transaction
from gateway.state.tasks import Lanes
from gateway.state.wakeups import Wakeups, wake

KEEP_UNTOUCHED = 90 * DAY
"""Limit (operations, seconds): How long waiting messages and prompts are kept after their queue last grew."""


class Queue:
    def __init__(self, store: Store, name: str) -> None:
        self._redis = store.redis
        self.name = name

    def key(self, lane: str) -> str:
        return f"queue:{self.name}:{lane}"

    def push(self, tx: Transaction, lane: str, item: str, *, first: bool = False) -> None:
        tx.do("LPUSH" if first else "RPUSH", self.key(lane), item)
        tx.do("EXPIRE", self.key(lane), KEEP_UNTOUCHED)
        tx.do("ZADD", f"lanes:{self.name}", "NX", time.time(), lane)
        self.wake(tx, lane)

    def remove(self, tx: Transaction, lane: str, item: str) -> None:
        tx.do("LREM", self.key(lane), 1, item)
        tx.do("ZADD", f"lanes:{self.name}", time.time(), lane)
        with tx.when("EXISTS", self.key(lane), equals=0):
            tx.do("ZREM", f"lanes:{self.name}", lane)

    def expect_in(self, tx: Transaction, lane: str, item: str) -> None:
        tx.expect("LPOS", self.key(lane), item, equals="", wanted=False)

    def wake(self, tx: Transaction, lane: str) -> None:
        wake(tx, self.name, lane)

    async def items(self, lane: str) -> list[str]:
        return list(await self._redis.lrange(self.key(lane), 0, -1))

    async def lanes(self) -> list[str]:
        """Those with work, the one that has stood still the longest first."""
        return list(await self._redis.zrange(f"lanes:{self.name}", 0, -1))

    async def backlog(self) -> tuple[int, float]:
        """How many items wait, and for how many seconds the slowest lane has not moved."""
        lanes = await self._redis.zrange(f"lanes:{self.name}", 0, -1, withscores=True)
        async with self._redis.pipeline(transaction=False) as pipeline:
            for lane, _ in lanes:
                pipeline.llen(self.key(lane))
            return sum(await pipeline.execute()), max(0, time.time() - lanes[0][1]) if lanes else 0

    async def watch(self, wakeups: Wakeups, on_work: Callable[[str], None]) -> None:
        """Call `on_work` with each lane that has work now or gets some, until cancelled."""

        async def scan(_: str) -> None:
            for lane in await self.lanes():
                on_work(lane)

        scans = Lanes(self.name, scan)
        try:
            with wakeups.listen(self.name, lambda lane: scans.wake("scan") if lane is None else on_work(lane)):
                await asyncio.Future()
        finally:
            await scans.close()

    async def serve(self, wakeups: Wakeups, handle: Callable[[str, str], Awaitable[None]]) -> None:
        """Call `handle(lane, item)` for the head of each lane, until cancelled. It must remove the item or raise."""

        async def drain(lane: str) -> None:
            while item := await self._redis.lindex(self.key(lane), 0):
                await handle(lane, item)

        lanes = Lanes(self.name, drain)
        try:
            await self.watch(wakeups, lanes.wake)
        finally:
            await lanes.close()
