"""`/healthz` and `/readyz`."""

import asyncio

from aiohttp import web
from redis.exceptions import RedisError

from bindings.store import Store, Transaction
from gateway.sessions.health import HealthReport
from gateway.state.outbox import Outbox
from gateway.state.wakeups import Wakeups
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker


class Probes(Component):
    _store: Store
    _mask: Masker
    _wakeups: Wakeups
    _outbox: Outbox
    _health: HealthReport

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/healthz", self._alive), web.get("/readyz", self._ready)]

    async def _alive(self, _: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def _ready(self, _: web.Request) -> web.Response:
        """Only Redis decides: a gateway that can store input should get it, whatever else is down."""
        tx = Transaction()
        tx.needs_room = True
        tx.put("probe", "1", 60)
        try:
            async with asyncio.timeout(2):
                await self._store.commit(tx)
                storage = {"state": "up", "set_aside": await self._outbox.count_set_aside()}
                storage["gateways"] = await self._wakeups.gateways()
        except (RedisError, TimeoutError) as error:
            storage = {"state": "down", "detail": self._mask(str(error)) or "Redis does not answer."}
        report = self._health.read().items()
        parts = {kind: {name: health.model_dump() for name, health in named.items()} for kind, named in report}
        is_ready = storage["state"] == "up"
        return web.json_response({"ready": is_ready, "redis": storage, **parts}, status=200 if is_ready else 503)
