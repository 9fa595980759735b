"""GitHub's rate limits for one user, as its documentation gives them."""

from collections import deque


class Limits:
    def __init__(self, clock, hourly=5000, each_minute=900):
        """Without `hourly`, it is an Enterprise Server with its limits off."""
        self._clock, self.hourly, self.each_minute = clock, hourly, each_minute
        self._points, self._reset = deque(), 0
        self.used = self.refused = self.busiest_minute = self.busiest_hour = 0

    def admit(self, method):
        """A refusal as its status, message and headers, or None. Here even a 304 counts towards the minute."""
        now = self._clock()
        if now >= self._reset:
            self.used, self._reset = 0, int(now) + 3600
        while self._points and self._points[0] <= now - 60:
            self._points.popleft()
        self._points += [now] * (1 if method == "GET" else 5)
        self.busiest_minute = max(self.busiest_minute, len(self._points))
        if self.hourly and self.used >= self.hourly:
            self.refused += 1
            return 403, "API rate limit exceeded for user ID 1.", {}
        if len(self._points) > self.each_minute:
            self.refused += 1
            return 429, "You have exceeded a secondary rate limit.", {"Retry-After": "60"}
        return None

    def count(self, status):
        """Gives the reply's headers."""
        if not self.hourly:
            return {}
        self.used = min(self.used + (status != 304), self.hourly)
        self.busiest_hour = max(self.busiest_hour, self.used)
        numbers = {"Limit": self.hourly, "Remaining": self.hourly - self.used, "Used": self.used, "Reset": self._reset}
        return {f"X-RateLimit-{name}": str(number) for name, number in numbers.items()}
