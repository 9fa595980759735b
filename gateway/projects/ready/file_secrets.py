"""The secrets in files that were copied to a worktree. Every gateway masks them, and Redis holds only fingerprints."""

import asyncio
import time
from collections.abc import Iterable

from bindings.store import Store, Transaction
from gateway.state.tasks import Lanes
from gateway.state.wakeups import Wakeups, wake
from gateway.toolkit.components import Component
from gateway.toolkit.fingerprints import Fingerprints, fingerprint
from gateway.toolkit.masking import Masker, spellings_of

MAX_FINGERPRINTS = 10_000
TOPIC = "file-secrets"


class FileSecrets(Component):
    _store: Store
    _wakeups: Wakeups
    _mask: Masker

    def __post_init__(self) -> None:
        self._reading = asyncio.Lock()

    async def learn(self, secrets: Iterable[str]) -> None:
        """At once, since a hook or a setup is about to run with them."""
        tx, now = Transaction(), time.time()
        for spelling in {spelling for secret in secrets for spelling in spellings_of(secret)}:
            tx.rank("file-secrets", fingerprint(spelling), now, highest=MAX_FINGERPRINTS)
        if tx.steps:
            wake(tx, TOPIC)
            await self._store.commit(tx)
            await self.refresh()

    async def refresh(self, _: str = "") -> None:
        async with self._reading:  # or an older reading could replace a newer one
            self._mask.fingerprints = Fingerprints(await self._store.redis.zrange("file-secrets", 0, -1))

    async def follow(self) -> None:
        lanes = Lanes(TOPIC, self.refresh)
        try:
            with self._wakeups.listen(TOPIC, lambda _: lanes.wake("all")):
                await asyncio.Future()
        finally:
            await lanes.close()
