"""The faults, and their spread over the stream of prompts. Faults on different parts overlap."""

import asyncio
import signal
import time
from collections import defaultdict
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial

from redis.exceptions import RedisError

from gateway.delivery.sender import LANDING_TIME
from tests.chaos.people import until
from tests.chaos.record import Outage
from tests.support.gateway import eventually

LEASES = ("inbox", "decisions", "agent:opencode", "channel:slack", "channel:whatsapp")
MOMENTS = {"ack": "inbox", "prompt": "agent:opencode", "post": "channel:slack", "edit": "channel:slack"}
"""When a fault strikes, and the lease whose holder is then at work."""
TIME_TO_EXIT = 30
"""Seconds after SIGTERM: what Kubernetes allows by default."""
MOST_WAITING = 3
"""The prompts pause while this many faults wait for an earlier one on the same part."""


class Faults:
    def __init__(self, rig, plan, record, people, random):
        self._rig, self._plan, self._record, self._people, self._random = rig, plan, record, people, random
        self._parts, self._begun = defaultdict(asyncio.Lock), 0
        self._kinds = {
            "kill a gateway": (self._kill_for_good, "gateways", "redis"),
            "kill a gateway and restart it at once": (self._kill_and_restart, "gateways"),
            "SIGTERM to a gateway": (self._terminate_one, "gateways"),
            "SIGTERM to both gateways": (self._terminate_both, "gateways"),
            "freeze a gateway": (self._freeze, "gateways"),
            "freeze a gateway with a post on its way": (self._freeze_while_posting, "gateways"),
            "restart Redis": (self._restart_redis, "redis"),
            "fill Redis": (self._fill_redis, "redis"),
            "kill OpenCode": (self._kill_opencode, "opencode"),
            "cut the stream": (self._cut_stream, "stream"),
            "mute the stream": (self._mute_stream, "stream"),
        }
        for kind in ("429", "500", "proxy", "hang", "drop"):
            self._kinds[f"Slack {kind}"] = (
                partial(self._spoil, rig.slack.door, ["post", "post", "edit", "look"], kind),
            )
            self._kinds[f"WhatsApp {kind}"] = (partial(self._spoil, rig.cloud.door, ["post"], kind),)

    async def inflict(self):
        """Every kind comes once before any comes again. The last tenth of the prompts is left for them to act on."""
        plan, people, names = self._plan, self._people, []
        while len(names) < plan.faults:
            names += self._random.sample(list(self._kinds), len(self._kinds))
        async with asyncio.TaskGroup() as running:
            for index, name in enumerate(names[: plan.faults], 1):
                people.may_write = -(-index * plan.prompts * 9 // (10 * plan.faults))
                await until(lambda: people.written >= people.may_write - plan.prompts // (2 * plan.faults))
                await until(lambda index=index: index - self._begun <= MOST_WAITING)
                running.create_task(self._run(name, *self._kinds[name]))
            await until(lambda: self._begun == plan.faults)
            people.may_write = plan.prompts

    async def _run(self, name, act, *parts):
        async with AsyncExitStack() as held:
            for part in parts:
                await held.enter_async_context(self._parts[part])
            self._begun += 1
            await act()
        self._record.faults.append(name)

    async def _kill_for_good(self):
        """It stays dead until the other one has taken over."""
        victim, began = await self._strike_a_leader(lambda gateway: gateway.kill())
        if await self._until_replaced(victim):
            self._record.takeovers.append(time.monotonic() - began)
        await victim.start()

    async def _kill_and_restart(self):
        victim, _ = await self._strike_a_leader(lambda gateway: gateway.kill())
        await victim.start()

    async def _terminate_one(self):
        victim, _ = await self._strike_a_leader(lambda gateway: gateway.process.terminate())
        await self._start_once_it_has_left(victim)

    async def _terminate_both(self):
        """As an upgrade does."""
        gateways = self._rig.gateways
        await self._strike_a_leader(lambda _: [gateway.process.terminate() for gateway in gateways])
        await asyncio.gather(*map(self._start_once_it_has_left, gateways))

    async def _start_once_it_has_left(self, gateway):
        with suppress(TimeoutError):
            await eventually(lambda: gateway.process.poll() is not None, TIME_TO_EXIT)
        if (code := gateway.process.poll()) != 0:
            how = f"ran on for {TIME_TO_EXIT} s" if code is None else f"exited with {code}"
            self._record.mishaps.append(f"See {gateway.log}: after SIGTERM it {how}")
            gateway.kill()
        await gateway.start()

    async def _freeze(self):
        await self._thaw_once_replaced(*await self._strike_a_leader(_stop))

    async def _freeze_while_posting(self):
        """The post lands at the thaw, when the other gateway has looked for it in vain and sent its own."""
        door, order = self._rig.slack.door, ("post", "held")
        door.let_through.clear()
        victim = await self._leader_of(MOMENTS["post"])
        door.orders.insert(0, order)
        began = await self._at("held", lambda: _stop(victim), patience=5)
        door.orders[:] = [each for each in door.orders if each != order]
        try:
            await self._thaw_once_replaced(victim, began, at_least=LANDING_TIME + 1)
        finally:
            door.let_through.set()

    async def _thaw_once_replaced(self, victim, began, at_least=0):
        with self._outage("frozen", began, self._rig.gateways.index(victim)):
            await self._until_replaced(victim)
            await asyncio.gather(asyncio.sleep(at_least), self._last(0.5, 4))
        victim.process.send_signal(signal.SIGCONT)

    async def _restart_redis(self):
        await self._at(self._random.choice(list(MOMENTS)))
        await self._rig.kill_redis()
        await self._while_redis_is("down")
        await self._rig.start_redis()

    async def _fill_redis(self):
        await self._at(self._random.choice(list(MOMENTS)))
        await self._rig.redis.config_set("maxmemory", 1)
        await self._while_redis_is("full")
        await self._rig.redis.config_set("maxmemory", 0)

    async def _while_redis_is(self, state):
        with self._outage(f"redis {state}"):
            await asyncio.gather(self._people.redeliver(), self._last(0.5, 5))

    async def _kill_opencode(self):
        await self._at("prompt")
        await asyncio.sleep(self._random.uniform(0, 0.2))
        with self._outage("opencode"):
            self._rig.opencode.kill()
        await self._rig.start_opencode()

    async def _cut_stream(self):
        proxy = self._rig.proxy
        proxy.refuse_streams, proxy.lose_reply_to = True, self._random.choice([b"/prompt_async", b"/reply"])
        await self._at("prompt", proxy.cut_streams)
        await self._last(0, 3)
        proxy.refuse_streams = False

    async def _mute_stream(self):
        await self._at("prompt", self._rig.proxy.mute_streams)

    async def _spoil(self, door, methods, kind):
        door.orders += [(method, kind) for method in methods]

    async def _strike_a_leader(self, strike):
        moment = self._random.choice(list(MOMENTS))
        victim = await self._leader_of(MOMENTS[moment])
        return victim, await self._at(moment, lambda: strike(victim))

    async def _leader_of(self, lease):
        holder = None
        while not (leader := next((gateway for gateway in self._rig.gateways if gateway.name == holder), None)):
            await asyncio.sleep(0.05)
            holder = (await self._holders()).get(lease)
        return leader

    async def _until_replaced(self, victim):
        async def is_replaced():
            holders = await self._holders()
            return len(holders) == len(LEASES) and victim.name not in holders.values()

        if self._plan.without == "lease-check":  # the survivor renews the victim's lease, so it never lapses
            return await asyncio.sleep(self._rig.lease)
        return await eventually(is_replaced, self._plan.patience)

    async def _holders(self):
        with suppress(RedisError):
            holders = await self._rig.redis.mget([f"lease:{name}" for name in LEASES])
            return {name: holder for name, holder in zip(LEASES, holders, strict=True) if holder}
        return {}

    async def _at(self, moment, act=lambda: None, patience=None):
        """Act at the very instant of the next such moment, or soon if none comes. Returns when that was."""
        acted = asyncio.get_running_loop().create_future()

        def watch(seen):
            if seen == moment and not acted.done():
                acted.set_result(time.monotonic())
                act()

        self._rig.watchers.append(watch)
        try:
            await asyncio.wait([acted], timeout=patience or (0.5 if self._plan.quick else 2))
        finally:
            self._rig.watchers.remove(watch)
        watch(moment)
        return acted.result()

    async def _last(self, least, most):
        await asyncio.sleep(self._random.uniform(least, 1 if self._plan.quick else most))

    @contextmanager
    def _outage(self, kind, began=None, gateway=None):
        self._record.outages.append(outage := Outage(kind, began or time.monotonic(), gateway=gateway))
        yield
        outage.ended = time.monotonic()


def _stop(gateway):
    gateway.process.send_signal(signal.SIGSTOP)
