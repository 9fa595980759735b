"""Whether Meta lets us send, and telling the owners when it does not."""

import asyncio
import time

import structlog

from adapters.whatsapp.cloud.errors import AccountTrouble
from adapters.whatsapp.cloud.graph import GraphApi
from adapters.whatsapp.cloud.window import ServiceWindows
from bindings.ids import derive_id
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.health import Health

log = structlog.get_logger()

LOOK_EVERY = 30


class AccountMonitor:
    def __init__(self, graph: GraphApi, windows: ServiceWindows, host: Host) -> None:
        self._graph, self._windows, self._host = graph, windows, host
        self._health = Health(state="connecting")

    def health(self) -> Health:
        return self._health.but(detail=self._windows.summary()) if self._health.state == "up" else self._health

    async def watch(self) -> None:
        """Check the token until it has worked once, and keep up with what other gateways have held."""
        checked = False
        while True:
            checked = checked or await self._check()
            await self._windows.refresh()
            await asyncio.sleep(LOOK_EVERY)

    def works(self) -> None:
        self._health = Health(state="up")

    async def fails(self, trouble: PatchbayError) -> None:
        self._health = Health(state="down", detail=str(trouble))
        await self.warn(f"WhatsApp went down. {trouble}")

    async def warn(self, text: str) -> None:
        """Once a day at most."""
        log.warning("whatsapp needs attention", detail=text)
        await self._host.notify(derive_id(text, time.time() // DAY), Card(text=f"⚠️ {text}"))

    async def _check(self) -> bool:
        try:
            await self._graph.check()
        except AccountTrouble as error:
            await self.fails(error)
        except Refused as error:
            await self.fails(Refused(f"{error} Check `whatsapp.cloud.phone_number_id`."))
        except PatchbayError as error:
            self._health = Health(state="down", detail=str(error))
        else:
            self.works()
        return self._health.state == "up"
