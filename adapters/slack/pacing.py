"""Staying within Slack's rate limits, with room for short bursts."""

import asyncio
import time
from dataclasses import dataclass

from gateway.contracts.errors import Unavailable

RESERVE = 8
"""The calls in a burst that work in the background leaves for what a person is waiting on."""


@dataclass(frozen=True)
class Limit:
    per_minute: float
    burst: int
    patience: float = 5
    """The longest that a call sleeps for its turn."""


_TIER_3, _TIER_4 = Limit(48, burst=24), Limit(96, burst=24)
_LIMITS = {
    "chat.postMessage": Limit(60, burst=8),
    "chat.update": Limit(48, burst=24, patience=0),  # an edit that waited would be stale
    "chat.delete": _TIER_3,
    "conversations.history": _TIER_3,
    "conversations.replies": _TIER_3,
    "users.conversations": _TIER_3,
    "views.open": Limit(96, burst=24, patience=0),  # its trigger would expire
}


class Bucket:
    def __init__(self, limit: Limit, now: float) -> None:
        self.limit = limit
        self.paused_until = now
        self._tokens, self._counted_at = float(limit.burst), now

    def take(self, now: float, leave: int = 0) -> float:
        """Take a token and return 0, or return the seconds until one can be taken with `leave` to spare."""
        rate = self.limit.per_minute / 60
        self._tokens = min(self.limit.burst, self._tokens + (now - self._counted_at) * rate)
        self._counted_at = now
        wait = max(0, self.paused_until - now, (1 + leave - self._tokens) / rate)
        if not wait:
            self._tokens -= 1
        return wait


class Pacer:
    def __init__(self) -> None:
        self._buckets: dict[tuple[str, str], Bucket] = {}

    async def wait(self, method: str, channel: str, leave: int = 0) -> None:
        bucket = self._bucket(method, channel)
        deadline = time.monotonic() + bucket.limit.patience
        while delay := bucket.take(time.monotonic(), leave):
            if time.monotonic() + delay > deadline:
                raise Unavailable("Slack's rate limit is reached. Try again shortly.", retry_after=delay)
            await asyncio.sleep(delay)

    def pause(self, method: str, channel: str, seconds: float) -> None:
        bucket = self._bucket(method, channel)
        bucket.paused_until = max(bucket.paused_until, time.monotonic() + seconds)

    def _bucket(self, method: str, channel: str) -> Bucket:
        key = (method, channel if method == "chat.postMessage" else "")
        return self._buckets.setdefault(key, Bucket(_LIMITS.get(method, _TIER_4), time.monotonic()))
