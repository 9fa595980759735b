"""The one event stream, kept open."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import structlog

from adapters.opencode.client import Client
from adapters.opencode.runtime import Runtime
from adapters.opencode.translate import matters, parse, translate
from adapters.opencode.workdirs import with_workdir
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.events import Connected, Event
from gateway.contracts.health import Health
from gateway.toolkit.backoff import Backoff

log = structlog.get_logger()

MAX_REMEMBERED = 20_000


class EventStream:
    def __init__(self, client: Client, runtime: Runtime, stall_after: float) -> None:
        self._client, self._runtime, self._stall_after = client, runtime, stall_after
        self._parents: dict[str, str | None] = {}
        self.health = Health(state="idle")
        self.emit: Callable[[Event], None] = lambda _: None

    async def run(self, emit: Callable[[Event], None]) -> None:
        self.emit, backoff = emit, Backoff(0.1, 5)
        try:
            while True:
                await self._runtime.wanted()
                try:
                    async for data in self._client.events(self._stall_after):
                        await self._dispatch(data)
                except PatchbayError as error:
                    if self.health.state == "up":
                        backoff.reset()
                    if self.health.detail != str(error):
                        log.warning("opencode is down", cause=str(error))
                    self.health = Health(state="down", detail=str(error))
                await asyncio.sleep(backoff.next())
        finally:
            self.health = Health(state="idle")

    async def root_of(self, session: str) -> str:
        """The top session above a sub-agent's, at any depth."""
        if session not in self._parents:
            parent = None
            with suppress(Refused):
                parent = (await self._client.get(f"/session/{session}")).get("parentID")
            self._remember(session, parent)
        parent = self._parents[session]
        return await self.root_of(parent) if parent else session

    async def _dispatch(self, data: str) -> None:
        try:
            if not (parsed := parse(data)):
                return
            kind, properties, folder = parsed
            if kind == "server.connected":
                self.health = Health(state="up")
                self.emit(Connected())
            elif kind == "session.created":
                self._remember(properties["info"]["id"], properties["info"].get("parentID"))
            elif matters(kind, properties):
                root = await self.root_of(properties["sessionID"])
                if kind == "permission.asked":
                    properties = await with_workdir(self._client, properties, folder)
                if event := translate(kind, properties, folder, root):
                    self.emit(event)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            log.warning("skipped an event of an unexpected shape", cause=type(error).__name__)

    def _remember(self, session: str, parent: str | None) -> None:
        if len(self._parents) >= MAX_REMEMBERED:
            self._parents.clear()
        self._parents[session] = parent
