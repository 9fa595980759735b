"""`/metrics`. All but the health figures come from Redis, so every gateway reports the same."""

from aiohttp import web
from redis.exceptions import RedisError

from bindings.sessions import Session
from bindings.store import Transaction
from gateway.app.core import Core
from gateway.sessions.history import PastTurn
from gateway.sessions.turn import Turn


class Metrics:
    def __init__(self, core: Core) -> None:
        self._core = core

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/metrics", self._serve)]

    async def count_turn(self, tx: Transaction, _: Session, turn: Turn, past: PastTurn) -> None:
        lag = max(0, past.started_at - turn.prompt.at)
        amounts = {past.ending.kind: 1, "cost": past.cost, "lag": lag, "time": max(0, past.ended_at - past.started_at)}
        for field, amount in amounts.items():
            tx.do("HINCRBYFLOAT", "totals", field, f"{amount:.8f}")

    async def _serve(self, _: web.Request) -> web.Response:
        from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, ProcessCollector, generate_latest

        from gateway.web.figures import Figures, read_figures

        registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        up = Gauge("patchbay_up", "0 while that part is down, as this gateway sees it", ["part"], registry=registry)
        for name, health in (part for parts in self._core.health().values() for part in parts.items()):
            up.labels(name).set(health.state != "down")
        try:
            registry.register(Figures(await read_figures(self._core)))
            up.labels("redis").set(1)
        except RedisError:
            up.labels("redis").set(0)
        return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})
