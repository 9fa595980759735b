"""GitHub's rate limits, which the token's owner shares with us: what has been spent, and how long to wait."""

from collections.abc import Callable

import httpx

from gateway.contracts.errors import Unavailable
from gateway.toolkit.forge_values import answered_at
from gateway.toolkit.pacing import Pacer
from gateway.toolkit.wording import duration

HOUR = 3600
POINTS_AT_ONCE, POINTS_A_MINUTE = 90, 660
"""GitHub's rate-limit points that polling spends at once.
The points that it spends in each minute after that.
Of the 900 that a minute allows. 200 pull requests take 600, even if none has changed."""
POINTS_FOR_A_WRITE = 5
AT_ONCE, OVER_THE_HOUR, RESERVE = 0.3, 0.5, 0.2
"""Limit (pull-requests, share): The share of GitHub's hourly calls that polling may spend in a burst.
Limit (pull-requests, share): The further share that it may spend over the hour.
Limit (pull-requests, share): The share that it leaves for your other tools. At that, it waits for the next hour.
Shares of the hourly limit. Spread out so, a busy hour slows every look instead of ending in none."""
FIRST_PAUSE = 60
_LANE = ""


class Allowance:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._minute = Pacer(60 / POINTS_A_MINUTE, POINTS_AT_ONCE)
        self._hour: Pacer | None = None  # an Enterprise Server may have no such limit
        self._refused_until = self._low_until = 0.0
        self._pause = FIRST_PAUSE
        self.limit = self.remaining = 0

    def delay(self) -> float:
        """The seconds until there is room for a routine look."""
        now = self._clock()
        paced = (pacer.delay(_LANE, now) for pacer in (self._minute, self._hour) if pacer)
        return max(0, self._refused_until - now, self._low_until - now, *paced)

    def spend(self, method: str) -> None:
        """Before each call. GitHub may ban those who go on calling after it has said stop."""
        if (now := self._clock()) < self._refused_until:
            raise self._refusal()
        for _ in range(1 if method == "GET" else POINTS_FOR_A_WRITE):
            self._minute.book(_LANE, now)

    def note(self, response: httpx.Response) -> None:
        """After each call."""
        now, limit, remaining = self._clock(), _number(response, "limit"), _number(response, "remaining")
        if response.is_success:
            self._pause = FIRST_PAUSE
        if not limit or remaining is None:
            return
        if limit != self.limit:
            self._hour = Pacer(HOUR / (limit * OVER_THE_HOUR), max(1, int(limit * AT_ONCE)))
        self.limit, self.remaining = limit, remaining
        if self._hour and response.status_code != 304:
            self._hour.book(_LANE, now)
        if remaining <= limit * RESERVE:
            self._low_until = now + _until_reset(response)

    def refusal_in(self, response: httpx.Response, words: str) -> Unavailable | None:
        """If it is a limit that refused this call, no other is made until that has passed."""
        if response.status_code not in (403, 429):
            return None
        if (asked := response.headers.get("retry-after", "")).isdecimal():
            wait = float(min(int(asked), HOUR))
        elif _number(response, "remaining") == 0 and (words == "" or "rate limit" in words.lower()):
            wait = _until_reset(response)
        elif response.status_code == 429 or "rate limit" in words.lower():
            if self._clock() < self._refused_until:  # calls that were under way together count as one
                return self._refusal()
            wait, self._pause = self._pause, min(2 * self._pause, HOUR)
        else:
            return None
        self._refused_until = max(self._refused_until, self._clock() + max(wait, 1))
        return self._refusal()

    def _refusal(self) -> Unavailable:
        wait = self._refused_until - self._clock()
        return Unavailable(f"GitHub's rate limit is used up. Try again in {duration(max(wait, 1))}.", wait)


def _number(response: httpx.Response, name: str) -> int | None:
    value = response.headers.get(f"x-ratelimit-{name}", "")
    return int(value) if value.isdecimal() else None


def _until_reset(response: httpx.Response) -> float:
    reset = _number(response, "reset")
    return FIRST_PAUSE if reset is None else min(max(reset - answered_at(response), 0), HOUR) + 1
