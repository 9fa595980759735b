"""What each turn changed, from git, since an agent reports only what its editing tools did."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from bindings.sessions import Session
from gateway.contracts.agent import Snapshot
from gateway.contracts.errors import PatchbayError
from gateway.contracts.events import Step
from gateway.projects.changes.marks import AS_REPORTED, Marks
from gateway.projects.orchestrator import TURN_TIME
from gateway.sessions.agents import Agents
from gateway.sessions.turn import Turn
from gateway.toolkit.components import Component

SPARE_A_SLOW_FOLDER_FOR = 3600
"""Limit (reviewing, seconds): How long a folder gets no snapshots, after one took too long."""


def only_looked(steps: Sequence[Step]) -> bool:
    return all(step.kind in ("read", "search") for step in steps)


class Footprints(Component):
    """Where git cannot tell, the agent's report stands."""

    _agents: Agents
    _marks: Marks

    def __post_init__(self) -> None:
        self._spared_until: dict[str, float] = {}

    async def mark(self, session: Session, turn: Turn) -> None:
        if self._applies(session, turn) and not self._is_spared(session):
            async with self._if_git_can(session, turn):
                await self._marks.mark(session, turn.id)

    async def measure(self, session: Session, turn: Turn, snapshot: Snapshot) -> Snapshot:
        if not self._applies(session, turn) or only_looked(snapshot.steps):
            return snapshot  # whatever changed meanwhile was someone else's doing
        if not self._is_spared(session):
            async with self._if_git_can(session, turn):
                changes = await self._marks.since_mark(session, turn.id, snapshot.changes)
                return snapshot.but(changes=tuple(changes.files), caveat=changes.caveat)
        too_slow = f"This folder is too slow to snapshot, {AS_REPORTED}"
        return snapshot.but(caveat=too_slow) if self._is_spared(session) else snapshot

    def _applies(self, session: Session, turn: Turn) -> bool:
        return self._agents.can_reach_files_of(session) and turn.prompt.kind not in ("compact", "outside")

    def _is_spared(self, session: Session) -> bool:
        return self._spared_until.get(session.folder, 0) > time.monotonic()

    @asynccontextmanager
    async def _if_git_can(self, session: Session, turn: Turn) -> AsyncIterator[None]:
        began = time.monotonic()
        try:
            yield
        except PatchbayError:
            if time.monotonic() - began >= TURN_TIME and await self._marks.was_slow(session, turn.id, TURN_TIME // 2):
                self._spared_until[session.folder] = began + SPARE_A_SLOW_FOLDER_FOR
