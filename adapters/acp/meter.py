"""What one prompt costs. Agents say so only at its end, so until then it is estimated, for the caps' sake."""

from adapters.acp.rpc import Json, dig
from gateway.contracts.events import Tokens

ASSUMED_OUTPUT = 300
"""Tokens, for a model call of which only the size of the context is known."""


class Meter:
    def __init__(self, total_before: float | None, context: int) -> None:
        """`total_before` is the session's cost so far as the agent counts it, or None if that cannot be known."""
        self._before, self.context = total_before, context
        self.total: float | None = None
        self._counted_context, self._has_uncounted_call = context, False
        self._estimate, self._told, self._has_been_told = Tokens(), Tokens(), False

    def feed(self, usage: Json) -> None:
        self.context, self._has_uncounted_call = int(usage.get("used") or self.context), True
        if dig(usage, "cost", "currency") == "USD":
            self.total = float(usage["cost"]["amount"])

    def count_call(self) -> bool:
        """At a tool's start, so never for the call that brings the answer. Whether there was one to count."""
        if not self._has_uncounted_call:
            return False
        reread = min(self._counted_context, self.context)
        self._estimate = _sum(self._estimate, Tokens(input=self.context - reread, output=ASSUMED_OUTPUT, cached=reread))
        self._counted_context, self._has_uncounted_call = self.context, False
        return True

    def settle(self, usage: Json | None) -> None:
        """With what the answer to a prompt says of its tokens."""
        if not usage:
            self.count_call()
            return
        self._has_been_told = True
        read, cached = (
            (usage.get("inputTokens") or 0) + (usage.get("cachedWriteTokens") or 0),
            usage.get("cachedReadTokens") or 0,
        )
        written = max(usage.get("outputTokens") or 0, (usage.get("totalTokens") or 0) - read - cached)
        self._told, self._estimate = _sum(self._told, Tokens(input=read, output=written, cached=cached)), Tokens()

    @property
    def has_heard(self) -> bool:
        """Anything that a cost could be worked out from."""
        return bool(self.context or self.total is not None or self._has_been_told)

    @property
    def dollars(self) -> float:
        if self.total is None or self._before is None:
            return 0
        return self.total - self._before if self.total >= self._before else self.total  # it began to count afresh

    @property
    def unpriced(self) -> Tokens:
        return Tokens() if self.dollars else _sum(self._told, self._estimate)


def _sum(one: Tokens, other: Tokens) -> Tokens:
    return Tokens(input=one.input + other.input, output=one.output + other.output, cached=one.cached + other.cached)
