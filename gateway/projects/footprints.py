"""What each turn changed, from git, since an agent reports only what its editing tools did."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from bindings.sessions import Session
from gateway.contracts.agent import Snapshot
from gateway.contracts.errors import PatchbayError
from gateway.projects.diffs import AS_REPORTED, Diffs
from gateway.projects.orchestrator import TURN_TIME
from gateway.sessions.agents import Agents
from gateway.sessions.turn import Turn
from gateway.toolkit.components import Component

SPARE_A_SLOW_FOLDER_FOR = 3600


class Footprints(Component):
    """Where git cannot tell, the agent's report stands."""

    _agents: Agents
    _diffs: Diffs

    def __post_init__(self) -> None:
        self._spared_until: dict[str, float] = {}

    async def mark(self, session: Session, turn: Turn) -> None:
        if self._applies(session, turn) and not self._is_spared(session):
            with self._if_git_can(session):
                await self._diffs.mark(session, turn.id)

    async def measure(self, session: Session, turn: Turn, snapshot: Snapshot) -> Snapshot:
        if not self._applies(session, turn) or all(step.kind in ("read", "search") for step in snapshot.steps):
            return snapshot  # whatever changed meanwhile was someone else's doing
        if not self._is_spared(session):
            with self._if_git_can(session):
                changes = await self._diffs.since_mark(session, turn.id, snapshot.changes)
                return snapshot.but(changes=tuple(changes.files), caveat=changes.caveat)
        return snapshot.but(caveat=f"This folder is too slow {AS_REPORTED}") if self._is_spared(session) else snapshot

    def _applies(self, session: Session, turn: Turn) -> bool:
        """An agent with no workspace may work anywhere, except in a builder that we made."""
        agent = self._agents.get(session.agent)
        can_run = agent is not None and (agent.workspace is not None or session.kind == "builder")
        return can_run and session.kind != "assistant" and turn.prompt.kind not in ("compact", "outside")

    def _is_spared(self, session: Session) -> bool:
        return self._spared_until.get(session.folder, 0) > time.monotonic()

    @contextmanager
    def _if_git_can(self, session: Session) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        except PatchbayError:
            if time.monotonic() - began >= TURN_TIME:
                self._spared_until[session.folder] = began + SPARE_A_SLOW_FOLDER_FOR
