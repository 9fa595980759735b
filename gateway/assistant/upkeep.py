"""Keeping each assistant able to work: its folder, its tools, its confirmations and room in its context.

What it has read with one person's rights stays in a context that only that person prompts. People share one session
of ours, with its queue and history. Behind it, each has a session of their own in the agent.
"""

import posixpath
import time

from bindings.ids import derive_id
from bindings.records import Record
from bindings.sessions import KEEP_UNUSED, Session, SessionStore
from bindings.store import DAY, Store, Transaction
from gateway.contracts.agent import Prompt
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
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
from gateway.toolkit.markdown import code


class _Context(Record):
    remote_id: str = ""
    cursor: str = ""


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
            session = await self._enter_context(session, turn, person)
        agent, name = self._agents.of(session), posixpath.basename(session.folder)
        key, since = self._connected.get(name, ("", 0))
        is_fresh = key == session.key and time.time() - since < DAY
        if not (is_fresh and session.remote_id and await agent.has_tools(session)):
            await self._orchestrator.run("folder", name)
            session = session.but(folder=await agent.check_folder(session.folder))
            token = await self._tokens.create_for_assistant(session.key, name)
            try:
                await agent.give_tools(session, self._address.url, token)
            except Refused as error:
                way_on = code(f"!new --with {agent.name}")
                raise Refused(f"{error} For a coding session here instead, send {way_on}.") from error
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

    async def _enter_context(self, session: Session, turn: Turn, person: Person) -> Session:
        """A context is tied to a role too, so someone who is demoted leaves behind what they read before."""
        if session.context_of == (wanted := f"{person.id}:{person.role}"):
            return session
        tx, current = Transaction(), _Context(remote_id=session.remote_id, cursor=session.cursor)
        self._queue.expect_at(tx, session, 0, turn)
        if session.context_of:
            tx.put(_context_key(session, session.context_of), current, KEEP_UNUSED)
        # In a group, a context that is marked as nobody's may hold what was read for anyone.
        is_theirs = not session.context_of and session.started_by
        theirs = current if is_theirs else await self._store.get(_Context, _context_key(session, wanted)) or _Context()
        session = self._sessions.update(
            tx, session, context_of=wanted, remote_id=theirs.remote_id, cursor=theirs.cursor
        )
        await self._store.commit(tx)
        return session

    async def _may_compact(self, session: Session, turn: Turn) -> bool:
        """Not twice, and not after a cap's stop, which is picked up only while it is the last turn."""
        stop, queued = await self._queue.stop_of(turn), await self._queue.turns(session)
        is_queued = any(each.prompt.kind == "compact" and each.person == turn.person for each in queued)
        return not is_queued and not (stop and stop.cap)


def _context_key(session: Session, whose: str) -> str:
    return f"assistant-context:{session.key}:{whose}"
