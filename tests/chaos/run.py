"""One run, from starting the processes to a complete record."""

import asyncio
import time
from contextlib import AsyncExitStack
from random import Random

from tests.chaos.audit import ON_ITS_WAY
from tests.chaos.faults import Faults
from tests.chaos.people import People, cast
from tests.chaos.record import Record
from tests.chaos.rig import Rig
from tests.support.gateway import eventually

QUEUES = ["inbox", "decisions", "turns:opencode"]
QUEUES += [f"{kind}:{channel}" for kind in ("posts", "edits", "strays") for channel in ("slack", "whatsapp")]


class Stalled(Exception):
    pass


async def run(plan, folder, tell=lambda _: None):
    record = Record()
    record.talks, settings = cast(plan, Random(plan.seed))
    async with AsyncExitStack() as stack:
        rig = Rig(folder, plan, record, Random(plan.seed))
        await rig.start(stack, settings)
        try:
            async with asyncio.TaskGroup() as tasks:
                watchdog = asyncio.create_task(_watch(plan, record, tell))
                people = People(rig, record, Random(plan.seed), tasks)
                for talk in record.talks:
                    tasks.create_task(people.converse(talk))
                tasks.create_task(Faults(rig, plan, record, people, Random(plan.seed)).inflict())
                await tasks.create_task(asyncio.wait([watchdog]))
                watchdog.result()
        except* Stalled as stalled:
            record.mishaps.append(str(stalled.exceptions[0]))
        else:
            await _let_it_settle(rig, plan, record)
        await rig.collect()
    return record


async def _watch(plan, record, tell):
    """Returns when every prompt has ended and every fault is over."""
    progress, since = (0, 0), time.monotonic()
    while progress != (plan.prompts, plan.faults):
        await asyncio.sleep(0.5)
        now = sum(min(len(talk.jobs), record.ended_in(talk)) for talk in record.talks), len(record.faults)
        if now != progress:
            if now[0] // 100 > progress[0] // 100:
                tell(f"{now[0]} prompts have ended, {now[1]} faults are over")
            progress, since = now, time.monotonic()
        elif time.monotonic() - since > plan.patience:
            raise Stalled(f"Nothing moved for {plan.patience:g} s, with {now[0]} prompts ended")


async def _let_it_settle(rig, plan, record):
    """Redis only says when to look: a repeat that is still queued must get its chance to show."""

    async def is_quiet():
        queued = await rig.redis.exists(*(f"lanes:{queue}" for queue in QUEUES))
        is_thawing = any(time.monotonic() < freeze.ended + ON_ITS_WAY for freeze in record.during("frozen"))
        return not (queued or is_thawing or rig.slack.door.busy or rig.cloud.door.busy)

    try:
        await eventually(is_quiet, plan.patience)
    except TimeoutError:
        record.mishaps.append("The gateways never came to rest")
