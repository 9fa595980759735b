"""Keeping background work alive. All state is in Redis, so the cure for any failure is to start the work again."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import structlog
from redis.exceptions import RedisError

from bindings.store import Conflict
from gateway.contracts.errors import PatchbayError, Unavailable
from gateway.toolkit.backoff import Backoff
from gateway.toolkit.tasks import cancel, wait_for

log = structlog.get_logger()

HEALTHY_AFTER = 30


def log_failure(error: Exception, work: str) -> None:
    if isinstance(error, Conflict):
        log.debug("redoing", work=work, changed=str(error))
    elif isinstance(error, PatchbayError | RedisError | ConnectionError):
        log.warning("will retry", work=work, cause=str(error))
    else:
        log.error("will retry", work=work, exc_info=error)


async def keep_alive(name: str, job: Callable[[], Awaitable[None]]) -> None:
    """Run the job until it returns."""
    backoff, clock = Backoff(0.1, 2), asyncio.get_running_loop().time
    while True:
        started = clock()
        try:
            return await job()
        except Exception as error:
            log_failure(error, name)
        if clock() - started > HEALTHY_AFTER:
            backoff.reset()
        await asyncio.sleep(backoff.next())


@contextmanager
def cancellable() -> Iterator[None]:
    """For calls into redis-py, which on Python 3.11 drops a cancellation that comes while it sends."""
    task = asyncio.current_task()
    assert task
    before = task.cancelling()
    yield
    if task.cancelling() > before:
        raise asyncio.CancelledError


if TYPE_CHECKING:
    together = asyncio.gather
else:

    async def together(*steps):
        """Their trips to Redis overlap. All are finished before the first of them that failed is raised."""
        results = await asyncio.gather(*steps, return_exceptions=True)
        for failure in (result for result in results if isinstance(result, BaseException)):
            raise failure
        return results


class Lanes:
    """Runs `work(key)` for each woken key: one at a time per key, keys side by side, and again after a failure."""

    def __init__(self, name: str, work: Callable[[str], Awaitable[None]]) -> None:
        self._name, self._work = name, work
        self._running: dict[str, tuple[asyncio.Task[None], asyncio.Event]] = {}
        self._closed = False

    def wake(self, key: str) -> None:
        if key not in self._running and not self._closed:
            woken = asyncio.Event()
            self._running[key] = (asyncio.create_task(self._run(key, woken)), woken)
        elif not self._closed:
            self._running[key][1].set()

    async def close(self) -> None:
        self._closed = True
        await cancel(task for task, _ in self._running.values())

    async def _run(self, key: str, woken: asyncio.Event) -> None:
        backoff = Backoff(0.05)
        try:
            while True:
                woken.clear()
                try:
                    await self._work(key)
                except Exception as error:
                    log_failure(error, f"{self._name} {key}")
                    # New work cuts the backoff short, but never a wait that the other side asked for.
                    await asyncio.sleep(error.retry_after if isinstance(error, Unavailable) else 0)
                    await wait_for(woken, backoff.next())
                else:
                    backoff.reset()
                    if not woken.is_set():
                        return
        finally:
            del self._running[key]
