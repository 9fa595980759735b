"""What each turn changed, from git, since an agent reports only what its editing tools did."""

import time

from bindings.sessions import Session
from gateway.contracts.agent import Snapshot
from gateway.contracts.errors import PatchbayError
from gateway.projects.diffs import TURN_TIME, Diffs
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
        began = time.monotonic()
        if self._applies(session, turn):
            try:
                await self._diffs.mark(session, turn.id)
            except PatchbayError:
                if time.monotonic() - began >= TURN_TIME:
                    self._spared_until[session.folder] = began + SPARE_A_SLOW_FOLDER_FOR

    async def measure(self, session: Session, turn: Turn, snapshot: Snapshot) -> Snapshot:
        if not self._applies(session, turn):
            return snapshot
        if all(step.kind in ("read", "search") for step in snapshot.steps):
            return snapshot  # whatever changed meanwhile was someone else's doing
        try:
            files = await self._diffs.since_mark(session, turn.id, snapshot.changes)
        except PatchbayError:
            return snapshot
        return snapshot if files is None else snapshot.but(changes=tuple(files))

    def _applies(self, session: Session, turn: Turn) -> bool:
        agent = self._agents.get(session.agent)
        can_run = agent is not None and (agent.workspace is not None or session.kind == "builder")
        is_work = session.kind != "assistant" and turn.prompt.kind not in ("compact", "outside")
        return can_run and is_work and self._spared_until.get(session.folder, 0) <= time.monotonic()
