"""`/healthz` and `/readyz`."""

import asyncio

from aiohttp import web
from redis.exceptions import RedisError

from bindings.store import Transaction
from gateway.app.core import Core


def probe_routes(core: Core) -> list[web.RouteDef]:
    async def alive(_: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def ready(_: web.Request) -> web.Response:
        """Only Redis decides: a gateway that can store input should get it, whatever else is down."""
        tx = Transaction()
        tx.needs_room = True
        tx.put("probe", "1", 60)
        try:
            async with asyncio.timeout(2):
                await core.store.commit(tx)
                storage = {"state": "up", "set_aside": await core.outbox.count_set_aside()}
        except (RedisError, TimeoutError) as error:
            storage = {"state": "down", "detail": core.mask(str(error)) or "Redis does not answer."}
        parts = {kind: {name: h.model_dump() for name, h in healths.items()} for kind, healths in core.health().items()}
        is_ready = storage["state"] == "up"
        return web.json_response({"ready": is_ready, "redis": storage, **parts}, status=200 if is_ready else 503)

    return [web.get("/healthz", alive), web.get("/readyz", ready)]
