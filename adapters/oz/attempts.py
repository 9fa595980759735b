"""What is stored about each prompt, so that another gateway can carry on with it."""

import asyncio
from datetime import datetime
from typing import Literal

from bindings.records import Text, Value
from bindings.sessions import KEEP_UNUSED
from gateway.contracts.adapter import Host
from gateway.contracts.errors import Gone
from gateway.toolkit.journal import Entry, Journal

MAX_RECENT = 30
Where = Literal["local", "cloud"]


class Options(Value):
    """A session's `options`, with names already turned into ids."""

    where: Where
    model: str = ""
    profile: str = ""
    environment: str = ""
    skill: str = ""
    run: str = ""
    """A cloud run from elsewhere, to go on with."""
    confirmed: str = ""
    """Derived from the one prompt that a person agreed to launch."""


class RunBeforeFollowUp(Value):
    """A cloud run just before a follow-up, to tell the new ending from the old."""

    state: str
    updated_at: datetime
    messages: int
    dollars: float
    pulls: tuple[str, ...]
    finished_at: datetime | None = None
    prompts: int = 0
    can_debug: bool = False
    outcome: str = ""
    """How Warp then routed the follow-up. Empty if its reply was lost."""


class Attempt(Entry):
    name: str
    title: Text
    where: Where
    handle: str = ""
    """What a follow-up goes to: a cloud run's id, or a local run's conversation."""
    before: RunBeforeFollowUp | None = None
    has_begun: bool = False
    """The cloud run has been seen at work on it."""


class AttemptStore(Journal[Attempt]):
    def __init__(self, host: Host) -> None:
        super().__init__(host, Attempt)
        self._listing = asyncio.Lock()

    async def open(self, session: str) -> None:
        if await self._host.recall(f"latest:{session}") is None:
            await self._host.remember(f"latest:{session}", "", KEEP_UNUSED)

    async def latest(self, session: str) -> Attempt | None:
        if (id := await self._host.recall(f"latest:{session}")) is None:
            raise Gone("Patchbay no longer knows this Oz run. Start another with `!oz run` or `!oz cloud`.")
        return await self.get(id)

    async def add(self, attempt: Attempt) -> None:
        await self.save(attempt)
        await self._host.remember(f"latest:{attempt.session}", attempt.id, KEEP_UNUSED)
        async with self._listing:
            sessions = list(dict.fromkeys([attempt.session, *await self._recent_sessions()]))
            await self._host.remember("recent", " ".join(sessions[:MAX_RECENT]), KEEP_UNUSED)

    async def recent(self) -> list[Attempt]:
        """The last of each session, the newest first."""
        ids = [await self._host.recall(f"latest:{session}") for session in await self._recent_sessions()]
        return [attempt for id in ids if id and (attempt := await self.get(id))]

    async def _recent_sessions(self) -> list[str]:
        return (await self._host.recall("recent") or "").split()
