"""A program that speaks ACP, as an Agent."""

import asyncio
from collections.abc import Callable, Sequence

from adapters.acp import content, following
from adapters.acp.attempts import Attempts
from adapters.acp.catalog import Catalog
from adapters.acp.logging_in import AcpLogin
from adapters.acp.opening import Tools, no_assistant
from adapters.acp.processes import Processes
from adapters.acp.program import Program
from adapters.acp.records import Records
from bindings.ids import derive_id
from bindings.sessions import Session, SessionSummary
from gateway.contracts.adapter import Host
from gateway.contracts.agent import Agent, Choice, Prompt, Said, Snapshot
from gateway.contracts.cards import File
from gateway.contracts.errors import Gone, Refused
from gateway.contracts.events import Connected, Event
from gateway.contracts.health import Health
from gateway.contracts.requests import Ask, Decision
from gateway.toolkit.local_workspace import LocalWorkspace, local_folder

KEEP_HOUSE_EVERY = 30


class Acp(Agent):
    lists_sessions = False

    def __init__(self, program: Program, host: Host) -> None:
        self.name, self.label, self.fallback = program.name, program.label, program.settings.fallback
        self.workspace, self.login = LocalWorkspace(program.sandbox), AcpLogin(program)
        self._program, self._host = program, host
        self._records, self._catalog = Records(host), Catalog(program, host)
        self._processes = Processes(program, self._records, self._catalog, self._emit)
        self._attempts = Attempts(program, self._records, self._processes, self._catalog, self._emit)
        self._listener: Callable[[Event], None] | None = None
        self._tools: dict[str, Tools] = {}
        """By the name of the assistant's folder."""

    def health(self) -> Health:
        return Health(state="down", detail=missing) if (missing := self._program.missing) else Health(state="up")

    async def watch(self, emit: Callable[[Event], None]) -> None:
        self._listener = emit
        try:
            emit(Connected())
            await asyncio.Future()
        finally:
            self._listener = None
            await self.let_go()

    async def keep_house(self) -> None:
        """On every gateway, whether or not it holds the agent."""
        while True:
            await self._processes.sweep()
            self.reports_cost = await self._catalog.reports_cost()
            await asyncio.sleep(KEEP_HOUSE_EVERY)

    async def let_go(self) -> None:
        """The processes work on, for whichever gateway is next."""
        await self._attempts.let_go()
        await self._processes.detach()
        self._tools.clear()

    async def create(self, session: Session, *, again: bool) -> str:
        await self._records.open(id := derive_id(self.name, session.key, session.context_of))
        return id

    async def send(self, session: Session, prompt: Prompt, files: Sequence[File]) -> None:
        if prompt.kind == "command" and not prompt.by_owner:
            raise Refused(f"Only an owner can use {self.label}'s own commands, since some change its settings.")
        await self._attempts.send(session, prompt, files, self._tools.get(_place_of(session)))

    async def inspect(self, session: Session, prompt: Prompt) -> Snapshot:
        return await self._attempts.inspect(prompt)

    async def stop(self, session: Session) -> None:
        await self._attempts.stop(session)

    async def answer(self, session: Session, ask: Ask, decision: Decision) -> None:
        if not (line := await self._processes.of(session)):
            raise Gone("That request is no longer open.")
        await following.answer(self.label, line, ask, decision)

    async def steer(self, session: Session, prompt: Prompt) -> None:
        line = await self._processes.of(session)
        if line and not line.tape.abilities.steers:
            await super().steer(session, prompt)
        if not (line and await following.steer(self.label, line, prompt)):
            raise Gone("The turn has ended.")

    def accept(self, file: File) -> File:
        return content.accept(self.label, file)

    async def check_folder(self, folder: str) -> str:
        return local_folder(folder)

    async def sessions(self, since: float = 0, folder: str = "") -> list[SessionSummary]:
        return [
            each for each in await self._catalog.sessions() if each.updated_at > since and folder in ("", each.folder)
        ]

    async def has_tools(self, session: Session) -> bool:
        return _place_of(session) in self._tools

    async def give_tools(self, session: Session, gateway_url: str, token: str) -> None:
        if self._program.known and not self._program.known.without_tools:
            raise no_assistant(self._program)
        self._host.conceal(token)
        self._tools[_place_of(session)] = Tools(
            f"{gateway_url.rstrip('/')}/mcp", token, self._host.settings.assistant.search
        )

    async def transcript(self, session: Session) -> list[Said]:
        raise Gone(f"{self.label} keeps its transcripts to itself.")

    async def models(self, folder: str) -> list[Choice]:
        return list((await self._catalog.offers(folder)).models)

    async def default_model(self, session: Session) -> str:
        return (await self._records.held(session.remote_id)).first_model if session.remote_id else ""

    async def modes(self, folder: str) -> list[Choice]:
        return list((await self._catalog.offers(folder)).modes)

    async def commands(self, folder: str) -> list[Choice]:
        return list((await self._catalog.offers(folder)).commands)

    async def warnings(self, folder: str) -> list[str]:
        if self._program.settings.mode or self._program.known:  # which spares the first turn a trial
            return []
        return list(filter(None, [(await self._catalog.offers(folder)).warning]))

    def _emit(self, event: Event) -> None:
        if self._listener:
            self._listener(event)


def _place_of(session: Session) -> str:
    return session.folder.rpartition("/")[2]
