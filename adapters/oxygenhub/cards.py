"""What the hub's cards share."""

import asyncio
import shlex
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from adapters.oxygenhub import wire
from adapters.oxygenhub.client import Endpoint, Repo
from gateway.contracts.cards import Card, Row, State
from gateway.contracts.errors import PatchbayError, Unavailable
from gateway.toolkit import paging
from gateway.toolkit.markdown import escape, fence, plain

E = TypeVar("E", bound=Endpoint)
T = TypeVar("T")
MAX_ROWS = 30
"""Limit (oxygenhub): Rows shown in each group of a list."""
PATIENCE = 8
"""Less than a digest waits, so that one silent hub does not cost the others their lines."""


async def from_each(places: Sequence[E], read: Callable[[E], Awaitable[list[T]]]) -> tuple[list[T], list[str]]:
    """What all of them give, and in Markdown why any did not. It raises only if none did."""

    async def attempt(place: E) -> list[T] | PatchbayError:
        try:
            async with asyncio.timeout(PATIENCE):
                return await read(place)
        except TimeoutError:
            return Unavailable(f"{place.hub.label} did not answer in time. Try again shortly.")
        except PatchbayError as error:
            return error

    results = await asyncio.gather(*map(attempt, places))
    errors = [(place, each) for place, each in zip(places, results, strict=True) if isinstance(each, PatchbayError)]
    if len(places) == len(errors) == 1:
        raise errors[0][1]
    troubles = [f"⚠️ {plain(place.label)}: {e}" if isinstance(place, Repo) else f"⚠️ {e}" for place, e in errors]
    return [item for result in results if isinstance(result, list) for item in result], troubles


async def listing(places: Sequence[E], read: Callable[[E], Awaitable[list[Row]]], empty: str, footer: str = "") -> Card:
    return rows_card(*await from_each(places, read), empty, footer)


def rows_card(rows: Sequence[Row], troubles: Sequence[str], empty: str, footer: str = "") -> Card:
    everything = (*rows, *(Row(text=trouble, state="warning") for trouble in troubles))
    return Card(rows=everything, footer=footer if rows else "") if everything else Card(text=empty)


def capped(rows: Sequence[Row], most: int = MAX_ROWS) -> tuple[Row, ...]:
    return paging.capped(rows, most, "more on the hub")


def group(title: str, rows: Sequence[Row], most: int = MAX_ROWS) -> list[Row]:
    return [Row(text=f"**{title}**", rows=capped(rows, most))] if rows else []


def icon(state: str) -> State:
    if state in wire.FAILED:
        return "failed"
    return "done" if state in wire.PASSED else "working" if state in wire.ACTIVE else "idle"


def quoted(text: str, length: int | None = None) -> str:
    text = text.strip()
    shown = text if length is None or len(text) <= length else f"{text[:length].rstrip()}…"
    return "\n".join(f"> {escape(line.strip())}".rstrip() for line in shown.splitlines())


def hand_over(text: str, *steps: Sequence[str]) -> Card:
    """What needs the person's key or their disk is theirs to run. A step that fails stops the rest."""
    command = " && ".join(map(shlex.join, steps))
    return Card(text=f"{text}\n{fence(command)}", shell=command)
