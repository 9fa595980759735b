import asyncio
from contextlib import suppress

import pytest

from bindings.store import Conflict
from gateway.state.leases import Lease, Leases
from gateway.state.wakeups import Wakeups
from gateway.toolkit.tasks import cancel
from tests.support.gateway import eventually

HOUR = 3600


@pytest.fixture
async def lead(store):
    """Gives the holder's log of its terms, and its task."""
    tasks = []

    def lead(holder, seconds):
        log = []

        async def job(_):
            log.append("began")
            try:
                await asyncio.Future()
            finally:
                log.append("ended")

        tasks.append(asyncio.create_task(Leases(store, Wakeups(store), holder, seconds).lead("work", job)))
        return log, tasks[-1]

    yield lead
    await cancel(tasks)


async def test_a_write_under_a_lost_lease_changes_nothing(store):
    await store.redis.set("lease:work", "rival")
    tx = Lease("lease:work", "us").transaction()
    tx.put("result", "ours", HOUR)

    with pytest.raises(Conflict):
        await store.commit(tx)
    assert await store.redis.get("result") is None


async def test_a_restarted_gateway_takes_its_own_lease_back_without_waiting(store, lead):
    await store.redis.set("lease:work", "us", ex=HOUR)
    log, _ = lead("us", HOUR)

    assert await eventually(lambda: log) == ["began"]


async def test_a_dead_rivals_lease_is_taken_once_it_expires(store, lead):
    await store.redis.set("lease:work", "rival", px=50)
    log, _ = lead("us", 0.5)
    await eventually(lambda: log)

    assert await store.redis.get("lease:work") == "us"


async def test_losing_the_lease_ends_the_job_and_leaving_spares_the_new_holders(store, lead):
    log, task = lead("us", 0.6)
    await eventually(lambda: log)
    await store.redis.set("lease:work", "rival")
    await eventually(lambda: log[-1] == "ended")
    await cancel([task])

    assert await store.redis.get("lease:work") == "rival"


async def test_leaving_frees_the_lease(store, lead):
    log, task = lead("us", HOUR)
    await eventually(lambda: log)
    await cancel([task])

    assert log == ["began", "ended"]
    assert await store.redis.get("lease:work") is None


async def test_a_job_that_swallows_a_cancellation_does_not_outlive_an_impatient_shutdown():
    swallowed = asyncio.Event()

    async def stubborn():
        with suppress(asyncio.CancelledError):
            await asyncio.Future()
        swallowed.set()
        await asyncio.Future()

    job = asyncio.create_task(stubborn())
    shutdown = asyncio.create_task(cancel([job]))
    await swallowed.wait()
    await cancel([shutdown])

    assert job.cancelled()
    assert shutdown.cancelled()
