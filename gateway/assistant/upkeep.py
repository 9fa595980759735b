"""Keeping each assistant able to work: its folder, its tools, its confirmations and room in its context."""

import posixpath
import time

from bindings.ids import derive_id
from bindings.sessions import Session
from bindings.store import DAY, Transaction
from gateway.assistant.contexts import enter_authors_context
from gateway.contracts.agent import Prompt
from gateway.projects.builders import Workshop
from gateway.sessions.history import PastTurn
from gateway.sessions.turn import Turn


class Keeper:
    def __init__(self, workshop: Workshop) -> None:
        self._shop, self._core = workshop, workshop.core
        self._connected: dict[str, tuple[str, float]] = {}
        """By folder: the session whose token it has, and since when."""

    async def prepare(self, session: Session, turn: Turn) -> None:
        if session.kind != "assistant":
            return
        session = await enter_authors_context(self._core, session, turn)
        agent, name = self._core.agent_of(session), posixpath.basename(session.folder)
        key, since = self._connected.get(name, ("", 0))
        is_fresh = key == session.key and time.time() - since < DAY
        if not (is_fresh and session.remote_id and await agent.has_tools(session)):
            await self._shop.orchestrator.run("folder", name)
            session = session.but(folder=await agent.check_folder(session.folder))
            token = await self._core.tokens.create_for_assistant(session.key, name)
            await agent.give_tools(session, self._core.url, token)
            self._connected[name] = (session.key, time.time())

    async def wind_up(self, tx: Transaction, session: Session, turn: Turn, past: PastTurn) -> None:
        core = self._core
        if session.kind != "assistant":
            return
        # Only now, below the assistant's own words, since a bare `yes` answers our latest message.
        for request in await core.desk.waiting():
            if request.turn == turn.id and request.paused and not request.copies:
                core.desk.show(tx, request, request.paused.message.conversation)
        if past.context >= core.settings.assistant.compact_at and await self._may_compact(session, turn):
            prompt = Prompt(id=derive_id(turn.id, "compact"), at=time.time(), kind="compact")
            core.queue.add(
                tx,
                session,
                Turn(session=session.key, prompt=prompt, author="Patchbay", person=turn.person, unseen=True),
            )

    async def _may_compact(self, session: Session, turn: Turn) -> bool:
        """Not twice, and not after a cap's stop, which is picked up only while it is the last turn."""
        stop, queued = await self._core.queue.stop_of(turn), await self._core.queue.turns(session)
        return not (stop and stop.cap) and all(
            each.prompt.kind != "compact" or each.person != turn.person for each in queued
        )
