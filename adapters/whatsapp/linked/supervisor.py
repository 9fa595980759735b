"""Keeping one child connected, on the gateway that sends for WhatsApp."""

import asyncio
import math
import time
from collections.abc import Callable

import structlog

from adapters.whatsapp.identities import AllowedPeople
from adapters.whatsapp.linked.disconnects import NOT_LINKED, UNKNOWN_BAN, advice
from adapters.whatsapp.linked.folder import DeviceFolder, InUse
from adapters.whatsapp.linked.process import ChildClient, Spawn, running
from adapters.whatsapp.linked.wire import Call, Reply, Report
from bindings.ids import derive_id
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.health import Health
from gateway.toolkit.backoff import Backoff
from gateway.toolkit.tasks import wait_for

log = structlog.get_logger()

LOOK_EVERY = 0.5
CONNECT_PATIENCE = 20
CATCH_UP_PATIENCE = 10
STEADY_AFTER = 60


class Supervisor:
    def __init__(self, folder: DeviceFolder, host: Host, spawn: Spawn, on_spooled: Callable[[], None]) -> None:
        self._folder, self._host, self._spawn, self._on_spooled = folder, host, spawn, on_spooled
        self.health = Health(state="connecting")
        self._child: ChildClient | None = None
        self._settled = asyncio.Event()
        """Set while it is up or down, rather than on its way."""
        self._caught_up = asyncio.Event()
        """Clear from each attempt to connect until WhatsApp has handed over what it kept for us, or it is down."""
        self._catch_up_by = time.monotonic() + CATCH_UP_PATIENCE
        self._backoff = Backoff(first=0.5, longest=120)
        # These outlast a run, or a moment without Redis would have a banned device connect again.
        self._rest_until, self._rest_stamp, self._untold = 0.0, 0, ""

    async def call(self, call: Call) -> Reply:
        await wait_for(self._settled, CONNECT_PATIENCE)
        people = await AllowedPeople.known_to(self._host)
        if not self._child:
            raise Unavailable(f"WhatsApp is not connected. {self.health.detail}".strip())
        self._folder.save_people(people)  # so whoever has paired is heard by the time that they are told so
        return await self._child.call(call)

    async def catch_up(self) -> None:
        await wait_for(self._caught_up, self._catch_up_by - time.monotonic())

    async def run(self) -> None:
        while True:
            if self._untold:
                key = derive_id(self._untold, self._rest_stamp, time.time() // 3600)
                await self._host.notify(key, Card(text=f"⚠️ WhatsApp went down. {self._untold}"))
                self._untold = ""
            if time.time() < self._rest_until and self._folder.link_stamp() == self._rest_stamp:
                await asyncio.sleep(LOOK_EVERY)
            elif not self._folder.account():
                self._rest(NOT_LINKED, math.inf)
            else:
                await self._connect()

    async def _connect(self) -> None:
        started = time.time()
        try:
            async with running(self._folder, await AllowedPeople.known_to(self._host), self._spawn) as child:
                self._set(Health(state="connecting"))
                try:
                    ending = await self._follow(child)
                finally:
                    self._set(Health(state="connecting"))
        except InUse:
            return self._rest("Another process is using the device. Patchbay takes over when it ends.", LOOK_EVERY)
        except Refused as error:
            return self._rest(str(error), STEADY_AFTER)
        finally:
            self._on_spooled()

        if ending.what == "failed":
            if time.time() - started > STEADY_AFTER:
                self._backoff.reset()
            return self._rest(f"{advice(ending)} Patchbay keeps trying.", self._backoff.next())
        if ending.what in ("logged out", "code"):
            self._folder.forget_account()
        self._untold = advice(ending)
        return self._rest(self._untold, (ending.seconds or UNKNOWN_BAN) if ending.what == "banned" else math.inf)

    async def _follow(self, child: ChildClient) -> Report:
        while True:
            report = await child.reports.get()
            match report.what:
                case "connected":
                    self._set(Health(state="up"), child)
                case "caught up":
                    self._caught_up.set()
                case "disconnected":
                    self._set(Health(state="connecting"))
                case "spooled":
                    self._on_spooled()
                case "stranger":
                    hidden = report.detail.endswith("@lid")
                    reason = "WhatsApp hides their number, so they must pair" if hidden else "not among the people"
                    log.warning("unknown sender", channel="whatsapp", sender=report.detail, reason=reason)
                case _:
                    return report

    def _rest(self, why: str, seconds: float) -> None:
        """Stay away for that long, or until `patchbay whatsapp link` has run."""
        self._rest_until, self._rest_stamp = time.time() + seconds, self._folder.link_stamp()
        self._set(Health(state="down", detail=why))

    def _set(self, health: Health, child: ChildClient | None = None) -> None:
        if health != self.health:
            (log.warning if health.state == "down" else log.info)(f"whatsapp is {health.state}", detail=health.detail)
        self.health, self._child = health, child
        (self._settled.clear if health.state == "connecting" else self._settled.set)()
        self._catch_up_by = time.monotonic() + CATCH_UP_PATIENCE
        if health.state == "connecting":
            self._caught_up.clear()
        elif health.state == "down":
            self._caught_up.set()
