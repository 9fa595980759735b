"""Waiting no longer than so long, and ending tasks for certain."""

import asyncio
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


async def wait_for(event: asyncio.Event, seconds: float | None) -> None:
    """Until it is set, or that time has passed."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


async def cancel(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Return only once they have ended, even if the caller is cancelled meanwhile."""
    pending, interruption = set(tasks), None
    while pending:
        # A library that is timing out at that very moment can swallow a cancellation, so insist.
        for task in pending:
            task.cancel()
        try:
            _, pending = await asyncio.wait(pending, timeout=3)
        except asyncio.CancelledError as error:
            interruption = error
    if interruption:
        raise interruption


async def first_to_end(*jobs: Coroutine[Any, Any, T], beside: Iterable[Coroutine[Any, Any, None]] = ()) -> T:
    """Its result or its error. The others are cancelled, and so are those `beside`, whose end decides nothing."""
    deciding = [asyncio.create_task(job) for job in jobs]
    tasks = [*deciding, *(asyncio.create_task(job) for job in beside)]
    try:
        done, _ = await asyncio.wait(deciding, return_when=asyncio.FIRST_COMPLETED)
        return [task.result() for task in done].pop()  # an error wins over a result that came with it
    finally:
        await cancel(tasks)
