"""What is stored of each session and each prompt, so that another gateway can carry on with them."""

from bindings.records import Record
from bindings.sessions import KEEP_UNUSED
from gateway.contracts.adapter import Host
from gateway.contracts.agent import Snapshot
from gateway.contracts.errors import Gone
from gateway.toolkit.journal import Entry, Journal


class Attempt(Entry):
    line: str
    """The path of the process that was given it."""


class Held(Record):
    """What stands behind one of our session ids. The agent's own comes later, since none stores an empty session."""

    remote: str = ""
    line: str = ""
    """The path of the one process that may work in it."""
    first_model: str = ""
    """What the agent chose by itself, to go back to."""
    has_history: bool = False
    """The agent has worked in it, so losing it is worth a word."""


class Records(Journal[Attempt]):
    def __init__(self, host: Host) -> None:
        super().__init__(host, Attempt)

    async def open(self, session: str) -> None:
        if await self._host.recall(f"session:{session}") is None:
            await self.hold(session, Held())

    async def held(self, session: str) -> Held:
        if (stored := await self._host.recall(f"session:{session}")) is None:
            raise Gone("Patchbay no longer knows this session. Start another with `!new`.")
        return Held.from_json(stored)

    async def hold(self, session: str, held: Held) -> Held:
        await self._host.remember(f"session:{session}", held.to_json(), KEEP_UNUSED)
        return held

    async def end(self, attempt: Attempt, ending: Snapshot) -> None:
        await self.save(attempt.but(ending=self._host.mask(ending)))

    async def cost_left_by(self, line: str) -> float | None:
        """The session's total as that process stored it. Unknown if it crashed."""
        return float(stored) if (stored := await self._host.recall(f"cost:{line}")) else None

    async def leave_cost(self, line: str, cost: float) -> None:
        await self._host.remember(f"cost:{line}", str(cost), KEEP_UNUSED)
