"""Reaching the device from a gateway that does not hold it, through the adapter's storage.

Downloads and new groups are asked for by whichever gateway reads the inbox. Calls are rare, so there is one slot for
them, which each caller keeps writing until its call has been taken.
"""

import asyncio
import time

from adapters.whatsapp.linked.process import CALL_PATIENCE
from adapters.whatsapp.linked.supervisor import CONNECT_PATIENCE, Supervisor
from adapters.whatsapp.linked.wire import Call, Reply
from gateway.contracts.adapter import Host
from gateway.contracts.errors import PatchbayError, Unavailable, Uncertain
from gateway.contracts.health import Health

LOOK_EVERY = 0.5
KEEP = 30
_NOBODY = Health(state="connecting")


class DeviceRelay:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.health = _NOBODY
        """As the gateway that holds the device last gave it."""

    async def call(self, call: Call) -> Reply:
        host, give_up_at = self._host, time.monotonic() + CONNECT_PATIENCE
        while not await host.recall(f"taken:{call.id}"):
            if time.monotonic() > give_up_at:
                raise Unavailable("No gateway holds the WhatsApp device just now. Try again shortly.")
            await host.remember("call", call.to_json(), 2)
            await asyncio.sleep(LOOK_EVERY / 5)
        while not (reply := await host.recall(f"reply:{call.id}")):
            if time.monotonic() > give_up_at + CALL_PATIENCE:
                raise Uncertain("The gateway that holds the WhatsApp device did not answer. Check its log.")
            await asyncio.sleep(LOOK_EVERY / 5)
        return Reply.from_json(reply).result()

    async def watch(self) -> None:
        while True:
            shared = await self._host.recall("health")
            self.health = Health.from_json(shared) if shared else _NOBODY
            await asyncio.sleep(2 * LOOK_EVERY)

    async def serve(self, supervisor: Supervisor) -> None:
        host, shared, shared_at = self._host, None, 0.0
        async with asyncio.TaskGroup() as answers:
            while True:
                if supervisor.health != shared or time.monotonic() - shared_at > KEEP / 2:
                    shared, shared_at = supervisor.health, time.monotonic()
                    await host.remember("health", shared.to_json(), KEEP)
                if waiting := await host.recall("call"):
                    call = Call.from_json(waiting)
                    if not await host.recall(f"taken:{call.id}"):
                        await host.remember(f"taken:{call.id}", "1", KEEP)
                        answers.create_task(self._answer(supervisor, call))
                await asyncio.sleep(LOOK_EVERY)

    async def _answer(self, supervisor: Supervisor, call: Call) -> None:
        try:
            reply = await supervisor.call(call)
        except PatchbayError as error:
            reply = Reply(error=type(error).__name__, text=str(error))
        await self._host.remember(f"reply:{call.id}", reply.to_json(), KEEP)
