"""How many trips to Redis a message waits for, one after another: each is slowed, and the turn is timed."""

import asyncio
from contextlib import suppress
from statistics import median
from time import perf_counter

from gateway.state.redis_server import PrivateRedis, connect
from tests.bench.rig import report, rig
from tests.support.chat import Chat
from tests.support.model import script

DELAY, TURNS = 0.2, 5
"""The delay is long, so that the noise in a turn's time is a small part of one trip."""
THINKING = 0.5
"""After each chunk. A real model takes longer than the trips that are made meanwhile, so they hold nothing up."""


class SlowRelay:
    def __init__(self, socket):
        self._socket, self.delay = socket, 0

    async def relay(self, reader, writer):
        from_redis, to_redis = await asyncio.open_unix_connection(self._socket)

        async def pump(source, sink, is_request):
            with suppress(ConnectionError):
                while data := await source.read(1 << 20):
                    await asyncio.sleep(self.delay if is_request else 0)
                    sink.write(data)
            sink.close()

        with suppress(asyncio.CancelledError):
            await asyncio.gather(pump(reader, to_redis, True), pump(from_redis, writer, False))


async def trips(folder, _):
    redis = PrivateRedis(folder)
    async with connect(redis.url) as client:
        await redis.start(client)
    slow = SlowRelay(redis.url.removeprefix("unix://"))
    try:
        async with await asyncio.start_unix_server(slow.relay, folder / "slow.sock"), rig(folder) as parts:
            parts.gateway.environment["PATCHBAY_REDIS_URL"] = f"unix://{folder}/slow.sock"
            await parts.gateway.start()
            await parts.slack.connected()
            for where, place in (("a DM", "DSAM"), ("a channel's thread", "C1")):
                made = await _count(parts.slack, Chat(parts.slack, place), slow)
                report(f"Redis trips one after another, in {where}", f"{made:.1f}", "14", round(made) <= 14)
    finally:
        await redis.stop()


async def _count(slack, chat, slow):
    async def timed(number, delay):
        await asyncio.sleep(3)  # until the last turn's tail has passed, and Slack takes posts again
        slow.delay, answer, started = delay, f"Answer {number} after {delay}", perf_counter()
        await chat.say(script({"text": answer, "delay": THINKING}))
        await slack.until(lambda: slack.workspace.messages and slack.workspace.messages[-1].text.startswith(answer))
        return perf_counter() - started

    await timed("first", 0)
    return median([(await timed(number, DELAY) - await timed(number, 0)) / DELAY for number in range(TURNS)])
