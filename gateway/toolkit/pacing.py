"""Spacing out calls, with room for a short burst."""

import asyncio
import time


class Pacer:
    """Each lane gets `burst` turns at once, and then one `every` so many seconds."""

    def __init__(self, every: float, burst: int) -> None:
        self._every, self._burst = every, burst
        self._booked_until: dict[str, float] = {}
        self._paused_until: dict[str, float] = {}

    def book(self, lane: str, now: float) -> float:
        """Take the lane's next turn, and return the seconds until it comes."""
        delay = self.delay(lane, now, leave=0)
        self._booked_until[lane] = max(now, self._booked_until.get(lane, now)) + self._every
        return delay

    def take(self, lane: str, now: float, leave: int = 0) -> float:
        """Take a turn and return 0, or return the seconds until one can be taken with `leave` to spare."""
        if not (delay := self.delay(lane, now, leave)):
            self.book(lane, now)
        return delay

    def pause(self, lane: str, until: float) -> None:
        self._paused_until[lane] = max(until, self._paused_until.get(lane, until))

    async def wait(self, lane: str) -> None:
        """Callers go in the order in which they came."""
        await asyncio.sleep(self.book(lane, time.monotonic()))

    async def wait_at_most(self, seconds: float, lane: str, leave: int = 0) -> float:
        """As `take`, but it sleeps for a turn that is near. Meanwhile, a caller that leaves less can go first."""
        deadline = time.monotonic() + seconds
        while (delay := self.take(lane, now := time.monotonic(), leave)) and now + delay <= deadline:  # noqa: ASYNC110
            await asyncio.sleep(delay)
        return delay

    def delay(self, lane: str, now: float, leave: int = 0) -> float:
        """The seconds until a turn can be taken. It takes none."""
        booked = max(0, self._booked_until.get(lane, now) - now)
        return max(0, self._paused_until.get(lane, now) - now, booked + (1 + leave - self._burst) * self._every)
