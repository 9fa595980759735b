"""`/metrics`. All but the health figures come from Redis, so every gateway reports the same."""

from aiohttp import web
from redis.exceptions import RedisError

from gateway.contracts.channel import Channels
from gateway.sessions.agents import Agents
from gateway.sessions.health import HealthReport
from gateway.sessions.history import History
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.store import RequestStore
from gateway.state.inbox import Inbox
from gateway.state.outbox import Outbox
from gateway.toolkit.components import Component


class Metrics(Component):
    _channels: Channels
    _agents: Agents
    _inbox: Inbox
    _outbox: Outbox
    _queue: TurnQueue
    _history: History
    _requests: RequestStore
    _health: HealthReport

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/metrics", self._serve)]

    async def _serve(self, _: web.Request) -> web.Response:
        from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, ProcessCollector, generate_latest

        from gateway.web.stored_metrics import StoredMetrics, read_metrics

        registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        up = Gauge("patchbay_up", "0 while that part is down, as this gateway sees it", ["part"], registry=registry)
        for name, health in self._health.parts():
            up.labels(name).set(health.state != "down")
        queues = [self._inbox.queue, self._requests.decisions, *map(self._queue.of_agent, self._agents)]
        queues += [kind(channel) for channel in self._channels for kind in (self._outbox.posts, self._outbox.edits)]
        try:
            waiting, set_aside = await self._requests.waiting(), await self._outbox.count_set_aside()
            registry.register(StoredMetrics(await read_metrics(queues, self._history, waiting, set_aside)))
            up.labels("redis").set(1)
        except RedisError:
            up.labels("redis").set(0)
        return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})
