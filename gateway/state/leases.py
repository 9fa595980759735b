"""Work that belongs to one gateway at a time."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import structlog
from redis.exceptions import RedisError

from bindings.store import Conflict, Store, Transaction
from gateway.state.tasks import keep_alive
from gateway.state.wakeups import Wakeups, wake
from gateway.toolkit.tasks import cancel, wait_for

log = structlog.get_logger()


@dataclass(frozen=True)
class Lease:
    key: str
    holder: str

    def transaction(self) -> Transaction:
        """One that is refused if the lease has passed to another gateway."""
        tx = Transaction()
        tx.expect("GET", self.key, equals=self.holder)
        return tx


class Leases:
    def __init__(self, store: Store, wakeups: Wakeups, holder: str, seconds: float) -> None:
        """`holder` is the same after a restart, so a restarted gateway takes its own leases straight back."""
        self._store, self._wakeups, self._holder = store, wakeups, holder
        self._seconds = seconds

    async def lead(self, name: str, job: Callable[[Lease], Awaitable[None]]) -> None:
        """Run the job whenever the lease is ours, until cancelled."""
        lease = Lease(f"lease:{name}", self._holder)

        async def terms() -> None:
            while True:
                await self._acquire(lease)
                log.debug("lease taken", lease=name)
                task = asyncio.create_task(keep_alive(name, lambda: job(lease)))
                try:
                    await self._renew_until_lost(lease)
                    log.warning("lease lost", lease=name)
                finally:
                    await cancel([task])

        try:
            await keep_alive(lease.key, terms)
        finally:
            await self._release(lease)

    async def _acquire(self, lease: Lease) -> None:
        freed = asyncio.Event()
        with self._wakeups.listen(lease.key, lambda _: freed.set()):
            while True:
                freed.clear()
                await self._store.write("SET", lease.key, lease.holder, "NX", "PX", int(self._seconds * 1000))
                if await self._renew(lease):
                    return
                await wait_for(freed, self._seconds / 5)

    async def _renew_until_lost(self, lease: Lease) -> None:
        while await self._renew(lease):  # noqa: ASYNC110 - a heartbeat
            await asyncio.sleep(self._seconds / 3)

    async def _renew(self, lease: Lease) -> bool:
        tx = lease.transaction()
        tx.do("PEXPIRE", lease.key, int(self._seconds * 1000))
        try:
            await self._store.commit(tx)
        except Conflict:
            return False
        return True

    async def _release(self, lease: Lease) -> None:
        tx = lease.transaction()
        tx.do("DEL", lease.key)
        wake(tx, lease.key)
        with suppress(Conflict, RedisError):
            await self._store.commit(tx)
