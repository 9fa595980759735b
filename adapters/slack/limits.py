"""Staying within Slack's rate limits."""

import time

from gateway.contracts.errors import Unavailable
from gateway.toolkit.pacing import Pacer

RESERVE = 8
"""The calls in a burst that work in the background leaves for what a person is waiting on."""
PATIENCE = 5
"""The longest that a call sleeps for its turn."""
_NEVER_WAIT = {"chat.update", "views.open"}  # an edit would be stale, and a form's trigger would expire
TIERS = {
    4: {
        *("agents.sessions.setStatus", "auth.test", "chat.postEphemeral", "conversations.members", "users.info"),
        *("files.completeUploadExternal", "files.getUploadURLExternal", "files.info", "views.open", "views.publish"),
    },
    3: {
        *("apps.connections.open", "chat.delete", "chat.update", "conversations.history", "conversations.info"),
        *("conversations.invite", "conversations.open", "conversations.replies"),
    },
}
"""Any other method is paced as tier 2."""


class RateLimits:
    def __init__(self) -> None:
        self._posts = Pacer(1, burst=8)
        self._tiers = {2: Pacer(60 / 18, burst=16), 3: Pacer(60 / 48, burst=24), 4: Pacer(60 / 96, burst=24)}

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
        return self._tiers[next((tier for tier, methods in TIERS.items() if method in methods), 2)], method
