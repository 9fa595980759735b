"""Starting, and doing nothing."""

import asyncio
from statistics import median
from time import perf_counter

import psutil

from tests.bench.rig import report, rig
from tests.support.chat import Chat

STARTS, IDLE_SECONDS = 7, 60


async def start_and_idle(folder, _):
    async with rig(folder) as parts:
        times = []
        for _ in range(STARTS):
            await parts.gateway.stop()
            await parts.slack.until(lambda: not parts.slack.sockets)
            started = perf_counter()
            await asyncio.gather(parts.gateway.start(), parts.slack.connected())
            times.append(perf_counter() - started)
        report("Launch to Slack connected, median", f"{median(times):.2f} s", "0.85 s", median(times) <= 0.85)

        chat = Chat(parts.slack, "C1")
        await chat.say("hello")
        await chat.shows("Echo")
        await chat.settles()
        processes = [psutil.Process(parts.gateway.process.pid), parts.gateway.child("redis")]
        before = _cpu(processes)
        await asyncio.sleep(IDLE_SECONDS)
        busy = (_cpu(processes) - before) / IDLE_SECONDS * 100
        gateway, redis = (process.memory_info().rss / 1e6 for process in processes)
    figure = f"{gateway + redis:.0f} MB ({gateway:.0f} + {redis:.0f})"
    report("Idle memory of the gateway and its Redis, after a turn", figure, "100 MB", gateway + redis <= 100)
    report("Idle CPU of both", f"{busy:.2f}%", "1%", busy < 1)


def _cpu(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)
