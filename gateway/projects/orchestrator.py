"""The one road by which scripts run in the workspace, and the standing session at its root."""

import asyncio
import os
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files
from typing import NamedTuple
from weakref import WeakValueDictionary

from bindings.ids import derive_id
from bindings.sessions import KEEP_UNUSED, Session, SessionStore, SessionSummary
from bindings.store import Store, Transaction
from gateway.contracts.agent import Agent
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.contracts.workspace import Ran, Script, Workspace
from gateway.sessions.agents import Agents
from gateway.sessions.starter import SessionStarter
from gateway.toolkit.backoff import Backoff
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker

NAME = "orchestrator"
READ_TIME, TURN_TIME = 60, 10
"""Limit (projects, seconds): Time for a command to read the workspace, as `!diff` does.
Limit (reviewing, seconds): Time that a turn waits for a snapshot, or for the files that its answer links to."""
WAIT_FOR_THE_AGENT = 120
"""Limit (projects, seconds): How long a change to the workspace waits for an attached OpenCode to return."""


class Place(NamedTuple):
    folder: str
    """A full path."""
    session: Session | None = None
    """Whose agent's disk it is on, if not the workspace's."""


class ScriptFailed(Refused):
    """It ran, and its last words are the cause."""

    def __init__(self, said: list[str]) -> None:
        super().__init__(f"The workspace says: {code(' '.join(said[-4:]), 500)}. Mend that, then try again.")
        self.said = said


class Orchestrator(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _agents: Agents
    _sessions: SessionStore
    _starter: SessionStarter

    def __post_init__(self) -> None:
        self._session: Session | None = None
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @property
    def workspace(self) -> Workspace:
        return self._agents.workspace_of(self._agents.default)

    @asynccontextmanager
    async def one_at_a_time(self, lane: str) -> AsyncIterator[None]:
        """A lock in memory is enough, since only the gateway that holds the inbox changes the workspace."""
        async with self._locks.setdefault(lane, asyncio.Lock()):
            yield

    def is_at_work_in(self, lane: str) -> bool:
        return bool((lock := self._locks.get(lane)) and lock.locked())

    async def root(self) -> str:
        agent = self._agents.default
        folder = await agent.check_folder(self._agents.root)
        return folder if agent.workspace else os.path.realpath(os.path.expanduser(folder))  # noqa: ASYNC240, PTH111

    async def session_to_prompt(self) -> Session:
        """The one named in the settings, or else a new one. While the agent is away, the last known one will do."""
        async with self.one_at_a_time(NAME):
            try:
                self._session = await self._find_or_create()
            except Unavailable:
                if not self._session:
                    raise
            return self._session

    async def run(self, name: str, *arguments: str, input: bytes = b"", lane: str = "", seconds: float = 0) -> str:
        return (await self.output(name, *arguments, input=input, lane=lane, seconds=seconds)).decode(errors="replace")

    async def output(self, name: str, *arguments: str, input: bytes = b"", lane: str = "", seconds: float = 0) -> bytes:
        """A script with a `lane` changes things: it gets longer, and is repeated after an outage."""
        seconds = seconds or (self._settings.projects.time_limit if lane else READ_TIME)
        script = Script(source_of(name), arguments, input, seconds, lane)
        backoff, give_up_at = Backoff(0.2, 5), time.monotonic() + (WAIT_FOR_THE_AGENT if lane else 0)
        while True:
            try:
                return self._output_of(await self.workspace.run(await self.root(), script))
            except Unavailable:
                if time.monotonic() >= give_up_at:
                    raise
                await asyncio.sleep(backoff.next())

    async def output_beside(
        self, session: Session, name: str, *arguments: str, input: bytes = b"", lane: str = "", seconds: float = 0
    ) -> bytes:
        """In a session's folder, on whichever server that is. A prompt or an answer may wait, so it is tried once."""
        place = Place(session.folder, session)
        return await self.output_in(place, name, *arguments, input=input, lane=lane, seconds=seconds or TURN_TIME)

    async def output_in(
        self, place: Place, name: str, *arguments: str, input: bytes = b"", lane: str = "", seconds: float = READ_TIME
    ) -> bytes:
        """Tried once."""
        workspace = self._agents.workspace_of(self._agents.of(place.session)) if place.session else self.workspace
        script = Script(source_of(name), arguments, input, seconds, lane)
        return self._output_of(await workspace.run(place.folder, script))

    async def output_with(self, agent: Agent, folder: str, name: str, *arguments: str) -> bytes:
        """On that agent's disk, and tried once."""
        script = Script(source_of(name), arguments, seconds=TURN_TIME)
        return self._output_of(await self._agents.workspace_of(agent).run(folder, script))

    async def rows(self, name: str, *arguments: str, lane: str = "") -> list[list[str]]:
        return [line.split("\t") for line in (await self.run(name, *arguments, lane=lane)).split("\n") if line]

    def _output_of(self, ran: Ran) -> bytes:
        if ran.code:
            raise ScriptFailed(self._mask(ran.errors).strip().splitlines() or [f"exit code {ran.code}"])
        return ran.output

    async def _find_or_create(self) -> Session:
        agent, root = self._agents.default, await self.root()
        wanted = self._settings.projects.orchestrator
        memory = f"orchestrator:{derive_id(agent.name, root, wanted)}"
        last_used, listed = await self._store.redis.get(memory), await agent.sessions(folder=root)
        found = [each for each in listed if each.remote_id in (wanted, last_used)]
        found += [each for each in listed if each.title.strip().lower() == wanted.lower()]
        if not found:
            draft = Session(key=derive_id(memory), agent=agent.name, folder=root, title=wanted)
            remote_id = (not agent.lists_sessions and last_used) or await agent.create(draft, again=True)
            found = [SessionSummary(remote_id=remote_id, folder=root, title=wanted, updated_at=time.time())]
        tx = Transaction()
        session = await self._starter.adopt(tx, agent, found[0])
        session = self._sessions.update(tx, session, kind="orchestrator", name=NAME)
        tx.put(memory, session.remote_id, KEEP_UNUSED)
        await self._store.commit(tx)
        return session


@cache
def source_of(name: str) -> str:
    return "".join(map(_text_of, dict.fromkeys(["common", *_with_libraries(name)])))


def _with_libraries(name: str) -> list[str]:
    """A script names those that go before it in a line such as `# uses: snapshot`."""
    used = " ".join(re.findall(r"^# uses: (.+)", _text_of(name), re.MULTILINE)).split()
    return [*(each for library in used for each in _with_libraries(library)), name]


def _text_of(name: str) -> str:
    return files("gateway.projects").joinpath("scripts", f"{name}.sh").read_text()
