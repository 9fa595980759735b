"""Staying within Slack's rate limits."""

import time

from gateway.contracts.errors import Unavailable
from gateway.toolkit.pacing import Pacer

RESERVE = 8
"""The calls in a burst that work in the background leaves for what a person is waiting on."""
PATIENCE = 5
"""The longest that a call sleeps for its turn."""
_NEVER_WAIT = {"chat.update", "views.open"}  # an edit would be stale, and a form's trigger would expire
_TIER_3 = {"chat.update", "chat.delete", "conversations.history", "conversations.replies", "users.conversations"}


class RateLimits:
    def __init__(self) -> None:
        self._posts, self._tier_3, self._tier_4 = Pacer(1, burst=8), Pacer(60 / 48, burst=24), Pacer(60 / 96, burst=24)

    async def wait(self, method: str, channel: str, leave: int) -> None:
        pacer, lane = self._lane(method, channel)
        if delay := await pacer.wait_at_most(0 if method in _NEVER_WAIT else PATIENCE, lane, leave):
            raise Unavailable("Slack's rate limit is reached. Try again shortly.", retry_after=delay)

    def pause(self, method: str, channel: str, seconds: float) -> None:
        pacer, lane = self._lane(method, channel)
        pacer.pause(lane, time.monotonic() + seconds)

    def _lane(self, method: str, channel: str) -> tuple[Pacer, str]:
        """Posts are counted for each channel, and all else for each method."""
        if method == "chat.postMessage":
            return self._posts, channel
        return self._tier_3 if method in _TIER_3 else self._tier_4, method
