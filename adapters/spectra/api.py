"""Calls to Spectra, through a bridge that is started on first need and again after it dies."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

import httpx
from httpx_sse import EventSource

from adapters.spectra import wire
from adapters.spectra.bridge import Bridge
from adapters.spectra.settings import SpectraSettings
from gateway.contracts.errors import Refused, Unavailable
from gateway.toolkit.markdown import plain
from gateway.toolkit.paging import Page, pages
from gateway.toolkit.service import Mask, Service, route

T = TypeVar("T")
LABEL = "Spectra"
MAX_PAGES = 20
"""Limit (spectra): Pages that are read of one of Spectra's lists."""


class TooOld(Refused):
    def __init__(self, needs: wire.Version, version: str) -> None:
        super().__init__(f"That needs Spectra {needs[0]}.{needs[1]}, and this is {plain(version)}. Update Spectra.")


class Api:
    def __init__(self, settings: SpectraSettings, mask: Mask, conceal: Callable[[str], None]) -> None:
        self._settings, self._mask, self._conceal, self._bridge = settings, mask, conceal, Bridge(settings.path)
        self._service: Service | None = None
        self._connecting = asyncio.Lock()
        self.version = ""

    async def read(self, wanted: wire.Route[T], *parts: str, body: object = None, query: wire.Body | None = None) -> T:
        service = await self.connect(wanted.needs)
        return await service.read(wanted.shape, wanted.method, route(wanted.path, *parts), body, **query or {})

    async def all(self, wanted: wire.Route[wire.Listing[T]], *parts: str, query: wire.Body | None = None) -> list[T]:
        """A query asks for the latest or the best, which are on the first page."""

        async def read(cursor: str | None) -> Page[T, str]:
            page = await self.read(wanted, *parts, query=wire.page_at(cursor) if cursor else query)
            return page.items, page.next_cursor

        return [item async for page in pages(read, 1 if query else MAX_PAGES) for item in page]

    async def send(self, wanted: wire.Route[wire.Shape], *parts: str, body: wire.Body | None = None) -> None:
        """For a change whose reply we do not need."""
        await (await self.connect(wanted.needs)).call(wanted.method, route(wanted.path, *parts), body)

    @asynccontextmanager
    async def events(self) -> AsyncIterator[AsyncIterator[str]]:
        """The stream is open on entry, and ends quietly when it is cut or stalls."""
        self.version = ""  # it may have been updated meanwhile
        service = await self.connect()
        request = service.http.build_request(
            "GET",
            wire.EVENTS.path,
            params=wire.FOLLOW,
            headers={"Accept": "text/event-stream"},
            timeout=httpx.Timeout(5, read=self._settings.stall_after),
        )
        try:
            response = await service.http.send(request, stream=True)
            if not response.is_success:
                await response.aread()
                raise service.failure(response)
        except httpx.RequestError as error:
            raise Unavailable("Spectra's event stream cannot be reached. Check that Spectra is running.") from error
        try:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                raise Refused("Spectra answered `GET /events?follow=1` with no event stream. Check its version.")
            yield _data(response)
        finally:
            await response.aclose()

    def has(self, wanted: wire.Route[T]) -> bool:
        """As far as the last call showed."""
        return self._is_at_least(wanted.needs)

    async def connect(self, needs: wire.Version = wire.OLDEST) -> Service:
        if not self._service or not (self._settings.url or self._bridge.is_running):
            await self._open()
        service = self._service
        assert service
        if not self._is_at_least(needs):
            self.version = (await service.read(wire.VERSION.shape, "GET", wire.VERSION.path)).version
        if not self._is_at_least(needs):
            raise TooOld(needs, self.version)
        return service

    async def close(self) -> None:
        service, self._service, self.version = self._service, None, ""
        await self._bridge.stop()
        if service:
            await service.close()

    async def _open(self) -> None:
        settings = self._settings
        async with self._connecting:
            if self._service and (settings.url or self._bridge.is_running):
                return
            await self.close()
            if settings.url and settings.token:
                url, token = settings.url, settings.token.get_secret_value()
            else:
                line = await self._bridge.start()
                url, token = line.url, line.token
            self._conceal(token)
            url = url.rstrip("/").removesuffix(wire.PREFIX) + wire.PREFIX
            self._service = Service(LABEL, url, token, self._mask)

    def _is_at_least(self, needs: wire.Version) -> bool:
        return tuple(map(int, re.findall("[0-9]+", self.version)[:2])) >= needs


async def _data(response: httpx.Response) -> AsyncIterator[str]:
    with suppress(httpx.RequestError):
        async for event in EventSource(response).aiter_sse():
            if event.data:
                yield event.data
