"""Reading the stored state as Prometheus metrics. It is loaded by the first scrape."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import SummaryMetricFamily as Summary
from prometheus_client.registry import Collector

from gateway.sessions.history import History
from gateway.sessions.requests.request import Request
from gateway.state.queues import Queue

ENDINGS = ("answered", "failed", "stopped", "interrupted")


@dataclass(eq=False)
class StoredMetrics(Collector):
    metrics: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics


async def read_metrics(queues: list[Queue], history: History, requests: list[Request], set_aside: int) -> list[Metric]:
    depth = Gauge("patchbay_queue_depth", "Items that wait or are being worked on", labels=["queue"])
    age = Gauge("patchbay_queue_age_seconds", "How long its slowest lane has not moved", labels=["queue"])
    for queue in queues:
        items, seconds = await queue.backlog()
        depth.add_metric([queue.name], items)
        age.add_metric([queue.name], seconds)

    totals = await history.totals()
    turns = Counter("patchbay_turns", "Turns that have ended", labels=["ending"])
    for ending in ENDINGS:
        turns.add_metric([ending], totals[ending])
    ended = sum(totals[ending] for ending in ENDINGS)
    today = await history.cost_by_project(history.today())
    oldest = time.time() - requests[0].at if requests else 0
    return [
        depth,
        age,
        turns,
        Summary("patchbay_turn_lag_seconds", "From a prompt being queued to its being sent", int(ended), totals["lag"]),
        Summary("patchbay_turn_seconds", "From a prompt being sent to its ending", int(ended), totals["time"]),
        Gauge("patchbay_open_requests", "Requests that wait for a person", len(requests)),
        Gauge("patchbay_oldest_request_seconds", "The oldest one's age", oldest),
        Gauge("patchbay_set_aside_messages", "Messages that could not be sent", set_aside),
        Counter("patchbay_cost_dollars", "What all ended turns cost", totals["cost"]),
        Gauge("patchbay_cost_today_dollars", "What today's ended turns cost", sum(today.values())),
    ]
