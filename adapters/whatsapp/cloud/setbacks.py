"""Failures that come after Meta has taken a message, and that the next message would meet as well.

They are kept per chat, since some are about one country or one recipient. The chat rests, and then its first message is
a trial: it stays at the head of the queue until its status has come.
"""

import asyncio
import time
from contextlib import suppress

from adapters.whatsapp.cloud import errors
from adapters.whatsapp.cloud.errors import Problem, failure
from bindings.records import Record
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.errors import Unavailable

STATUS_PATIENCE = 10
LOOK_EVERY = 0.1


class Setback(Record):
    problem: Problem
    ref: str
    at: float

    def error(self) -> Unavailable:
        error = failure(self.problem)
        assert isinstance(error, Unavailable)
        error.retry_after = self.at + errors.SECONDS_AFTER_TROUBLE - time.time()
        return error


class Setbacks:
    def __init__(self, host: Host) -> None:
        self._host = host

    async def note(self, address: str, ref: str, problem: Problem) -> None:
        await self._host.remember(_key(address), Setback(problem=problem, ref=ref, at=time.time()).to_json(), DAY)

    async def needs_trial(self, address: str) -> bool:
        """Raises Unavailable while the chat rests."""
        if (setback := await self._latest(address)) and (error := setback.error()).retry_after > 0:
            raise error
        return setback is not None

    async def judge(self, address: str, outgoing_id: str, ref: str) -> None:
        """Raises Unavailable only if the trial failed. With no word from Meta it counts as sent."""
        setback = None
        with suppress(Unavailable):
            give_up_at = time.monotonic() + STATUS_PATIENCE
            while True:
                has_status = await self._host.recall(f"ref:{outgoing_id}") == ref
                if (setback := await self._latest(address)) and setback.ref == ref:
                    break
                if has_status or time.monotonic() > give_up_at:
                    await self._host.remember(_key(address), "", 1)
                    break
                await asyncio.sleep(LOOK_EVERY)
        if setback and setback.ref == ref:
            raise setback.error()

    async def _latest(self, address: str) -> Setback | None:
        stored = await self._host.recall(_key(address))
        return Setback.from_json(stored) if stored else None


def _key(address: str) -> str:
    return f"setback:{address}"
