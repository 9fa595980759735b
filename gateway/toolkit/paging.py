"""Reading a list that a service gives a page at a time, and showing no more of one than fits."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import TypeVar

from gateway.contracts.cards import Row

T = TypeVar("T")
C = TypeVar("C")
Page = tuple[Sequence[T], C | None]
"""Its items, and the cursor of the next one if there is one."""


async def pages(
    read: Callable[[C | None], Awaitable[Page[T, C]]], most: float = math.inf
) -> AsyncIterator[Sequence[T]]:
    """The first is read with no cursor, and each other only when it is wanted."""
    seen: list[Page[T, C]] = []
    cursor = None
    while len(seen) < most and (page := await read(cursor)) not in seen:  # a service may ignore the cursor
        seen.append(page)
        items, cursor = page
        yield items
        if not cursor:
            return


def capped(rows: Sequence[Row], most: int, more: str = "more") -> tuple[Row, ...]:
    """The first ones, and a row that counts the rest."""
    return (*rows[:most], Row(text=f"and {len(rows) - most:,} {more}")) if len(rows) > most else tuple(rows)
