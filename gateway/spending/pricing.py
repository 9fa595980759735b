"""What the calls of a model with no price are counted as, so that the caps hold for it too."""

from collections.abc import Iterable

from gateway.contracts.events import Tokens
from gateway.contracts.settings import Budget

CACHED_SHARE = 0.1
"""Of the input rate. Agents reread most of their context from the provider's cache, at about this discount."""


def estimate(calls: Iterable[Tokens], budget: Budget) -> float:
    return sum(
        ((call.input + call.cached * CACHED_SHARE) * budget.unpriced_input + call.output * budget.unpriced_output) / 1e6
        for call in calls
    )
