"""The one event stream, held by one gateway at a time."""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial

import structlog

from adapters.spectra.api import Api
from adapters.spectra.asks import KEEP, InboxRequests
from adapters.spectra.hints import hint_in
from adapters.spectra.news import Notifier
from adapters.spectra.settings import SpectraSettings
from bindings.ids import derive_id
from gateway.contracts.adapter import Host, Job
from gateway.contracts.cards import Card
from gateway.contracts.errors import Gone, PatchbayError, Refused, Unavailable
from gateway.toolkit.backoff import Backoff
from gateway.toolkit.tasks import first_to_end

log = structlog.get_logger()

STEADY_AFTER = 5
REDRAW_EVERY = 0.3
MAX_BEHIND = 1000
RESTART_BRIDGE_AFTER = 5


class EventStream:
    def __init__(self, api: Api, host: Host, asks: InboxRequests, news: Notifier, settings: SpectraSettings) -> None:
        self._api, self._host, self._asks, self._news, self._settings = api, host, asks, news, settings
        self._backoff, self._down_since = Backoff(0.1, 10), 0.0
        self._failures: int | None = 0
        """In a row. None while all is well."""

    async def run(self) -> None:
        """The lease is given up between attempts, so a gateway that cannot reach Spectra makes way for one that can."""
        while True:
            over = asyncio.Event()
            await first_to_end(self._host.lead("stream", partial(self._attempt, over)), over.wait())
            await asyncio.sleep(self._backoff.next())

    async def _attempt(self, over: asyncio.Event) -> None:
        began = time.monotonic()
        try:
            async with self._api.events() as events:
                await self._follow(events)
        except PatchbayError as error:
            await self._note_failure(error)
        if time.monotonic() - began > STEADY_AFTER:
            self._backoff.reset()
        over.set()

    async def _follow(self, events: AsyncIterator[str]) -> None:
        """Each kind of work has its own lane, so that a busy channel never delays a question."""
        inbox_changed, inbox_read, redraw, views = asyncio.Event(), asyncio.Event(), asyncio.Event(), {"spectra"}
        news: asyncio.Queue[Job] = asyncio.Queue()
        news.put_nowait(self._news.catch_up)
        inbox_changed.set()  # only now that the stream is open, so that nothing falls between the two

        async def listen() -> None:
            async for data in events:
                hint = hint_in(data)
                if hint.inbox:
                    inbox_changed.set()
                if hint.news:
                    news.put_nowait(partial(self._news.on_event, *hint.news))
                if hint.unreadable:
                    log.warning("a Spectra event has an unexpected shape")
                    news.put_nowait(self._news.catch_up)
                if news.qsize() > MAX_BEHIND:
                    return  # catching up after a gap is quicker
                views.update(hint.views)
                redraw.set()
            await inbox_read.wait()  # even if a proxy ends every stream at once

        async def read_inbox() -> None:
            await _taken(inbox_changed)
            try:
                # Mentions wait their turn, so that one in a followed channel lands in its thread.
                news.put_nowait(partial(self._news.on_inbox, await self._asks.refresh()))
            except Refused as error:
                await self._note_refusal(error)
            if self._failures is not None:
                await self._host.remember("connected", str(time.time()), KEEP)
                self._failures = None
            views.add("spectra inbox")
            inbox_read.set()
            redraw.set()

        async def tell_news() -> None:
            try:
                await (await news.get())()
            except Gone:
                log.debug("what a Spectra event names was deleted since")
            except Refused as error:
                await self._note_refusal(error)

        async def draw() -> None:
            await _taken(redraw)
            due = sorted(views)
            views.clear()
            await self._host.changed(*due)
            await asyncio.sleep(REDRAW_EVERY)

        await first_to_end(listen(), *map(_repeat, (read_inbox, tell_news, draw)))

    async def _note_refusal(self, error: Refused) -> None:
        """Trying again would not mend it, so the owners hear of it once and the rest goes on."""
        log.warning("cannot read from Spectra", cause=str(error))
        # Without the route's ids and the item's place in its list, which differ each time.
        await self._warn(f"refused:{derive_id(re.sub(r'`[^`]*`', '', str(error)))}", error)

    async def _note_failure(self, error: PatchbayError) -> None:
        if not self._failures:
            self._down_since = time.monotonic()
            log.warning("spectra is down", cause=str(error))
        self._failures = (self._failures or 0) + 1
        if isinstance(error, Refused):  # only the stream may be missing
            with suppress(PatchbayError):
                await self._news.on_inbox(await self._asks.refresh())
        elif self._failures % RESTART_BRIDGE_AFTER == 0:  # it may be alive but stuck
            await self._api.close()
        if time.monotonic() - self._down_since >= self._settings.warn_after:
            with suppress(Unavailable):
                await self._warn(f"down:{await self._host.recall('connected')}", error)

    async def _warn(self, key: str, error: PatchbayError) -> None:
        if self._settings.notifications != "none":
            await self._host.notify(key, Card(text=f"⚠️ News from Spectra is not getting through. {error}"))


async def _taken(event: asyncio.Event) -> None:
    await event.wait()
    event.clear()


async def _repeat(step: Job) -> None:
    while True:
        await step()
