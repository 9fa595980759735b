"""For an agent that cannot tell a repeated prompt from a new one: our own record of each, so that none runs twice."""

from collections.abc import Awaitable, Callable
from typing import Generic, Literal, TypeVar

import structlog

from bindings.records import Record
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.agent import Snapshot
from gateway.contracts.errors import Refused, Unavailable, Uncertain

log = structlog.get_logger()

KEEP_ATTEMPTS = 100 * DAY  # longer than a turn can wait, or its prompt would look unsent


class Entry(Record):
    """One prompt's way to its agent. An adapter adds what another gateway needs to carry on with it."""

    id: str
    session: str
    at: float
    tries: int = 1
    delivery: Literal["unsent", "unknown", "sent"] = "unknown"
    ending: Snapshot | None = None

    @property
    def is_running(self) -> bool:
        return not self.ending and self.delivery != "unsent"


E = TypeVar("E", bound=Entry)


class Journal(Generic[E]):
    def __init__(self, host: Host, kind: type[E]) -> None:
        self._host, self._kind = host, kind

    async def get(self, id: str) -> E | None:
        stored = await self._host.recall(f"attempt:{id}")
        return self._kind.from_json(stored) if stored else None

    async def begun(self, id: str) -> E | None:
        """None if the prompt certainly never arrived."""
        entry = await self.get(id)
        return entry if entry and entry.delivery != "unsent" else None

    async def save(self, entry: E) -> E:
        await self._host.remember(f"attempt:{entry.id}", entry.to_json(), KEEP_ATTEMPTS)
        return entry

    async def add(self, entry: E) -> None:
        """It is about to be sent."""
        await self.save(entry)

    async def send_once(self, id: str, prepare: Callable[[], Awaitable[E]], begin: Callable[[E], Awaitable[E]]) -> E:
        """`prepare` starts no work. `begin` does, and raises Unavailable only if the prompt certainly did not arrive.

        Of two gateways that get here with one prompt, one begins.
        """
        earlier = await self.get(id)
        if earlier and earlier.delivery != "unsent":
            return earlier
        entry = (await prepare()).but(tries=earlier.tries + 1 if earlier else 1)
        is_ours = await self._host.is_first(f"{id}:{entry.tries}")
        await self.add(entry)
        try:
            if is_ours:
                entry = (await begin(entry)).but(delivery="sent")
        except Uncertain as error:
            log.warning("the agent may have the prompt", turn=id, cause=str(error))
        except Unavailable:
            await self.save(entry.but(delivery="unsent"))
            raise
        except Refused as error:
            entry = entry.but(ending=Snapshot(state="failed", error=str(error)))
        return await self.save(entry)
