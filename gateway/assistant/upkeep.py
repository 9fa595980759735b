"""Keeping each assistant able to work: its folder, its tools, its confirmations and room in its context."""

import posixpath
import time

from bindings.ids import derive_id
from bindings.sessions import Session, SessionStore
from bindings.store import DAY, Store, Transaction
from gateway.assistant.contexts import enter_context
from gateway.contracts.agent import Prompt
from gateway.contracts.settings import Settings
from gateway.projects.orchestrator import Orchestrator
from gateway.sessions.access import Access
from gateway.sessions.agents import Agents
from gateway.sessions.history import PastTurn
from gateway.sessions.links import OwnAddress
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.turn import Turn
from gateway.state.tokens import Tokens
from gateway.toolkit.components import Component


class AssistantUpkeep(Component):
    _settings: Settings
    _store: Store
    _agents: Agents
    _address: OwnAddress
    _tokens: Tokens
    _sessions: SessionStore
    _access: Access
    _queue: TurnQueue
    _requests: RequestStore
    _orchestrator: Orchestrator

    def __post_init__(self) -> None:
        self._connected: dict[str, tuple[str, float]] = {}
        """By folder: the session whose token it has, and since when."""

    async def prepare(self, session: Session, turn: Turn) -> None:
        if person := self._access.people.get(turn.person):  # only housekeeping has none
            session = await enter_context(self._store, self._sessions, self._queue, session, turn, person)
        agent, name = self._agents.of(session), posixpath.basename(session.folder)
        key, since = self._connected.get(name, ("", 0))
        is_fresh = key == session.key and time.time() - since < DAY
        if not (is_fresh and session.remote_id and await agent.has_tools(session)):
            await self._orchestrator.run("folder", name)
            session = session.but(folder=await agent.check_folder(session.folder))
            token = await self._tokens.create_for_assistant(session.key, name)
            await agent.give_tools(session, self._address.url, token)
            self._connected[name] = (session.key, time.time())

    async def wind_up(self, tx: Transaction, session: Session, turn: Turn, past: PastTurn) -> None:
        if session.kind != "assistant":
            return
        # Only now, below the assistant's own words, since a bare `yes` answers our latest message.
        for request in await self._requests.waiting():
            if request.turn == turn.id and request.paused and not request.copies:
                self._requests.show(tx, request, request.paused.message.conversation)
        if past.context >= self._settings.assistant.compact_at and await self._may_compact(session, turn):
            prompt = Prompt(id=derive_id(turn.id, "compact"), at=time.time(), kind="compact")
            compact = Turn(session=session.key, prompt=prompt, author="Patchbay", person=turn.person, unseen=True)
            self._queue.add(tx, session, compact)

    async def _may_compact(self, session: Session, turn: Turn) -> bool:
        """Not twice, and not after a cap's stop, which is picked up only while it is the last turn."""
        stop, queued = await self._queue.stop_of(turn), await self._queue.turns(session)
        return not (stop and stop.cap) and all(
            each.prompt.kind != "compact" or each.person != turn.person for each in queued
        )
