"""A program that speaks ACP, as an Agent. It cannot tell a repeated prompt, so the journal says what it was given."""

import asyncio
import time
from collections.abc import Callable, Sequence

import structlog

from adapters.acp import choosing, content, endings, following
from adapters.acp.catalog import Catalog
from adapters.acp.line import Line
from adapters.acp.opening import Tools, no_assistant
from adapters.acp.processes import Processes
from adapters.acp.program import Program
from adapters.acp.records import Attempt, Held, Records
from adapters.acp.rpc import Json, request
from bindings.ids import derive_id
from bindings.sessions import Session, SessionSummary
from gateway.contracts.adapter import Host
from gateway.contracts.agent import Agent, Choice, Prompt, Said, Snapshot
from gateway.contracts.cards import File
from gateway.contracts.errors import Gone, Refused, Unavailable
from gateway.contracts.events import Connected, Event, Idle
from gateway.contracts.health import Health
from gateway.contracts.requests import Ask, Decision
from gateway.toolkit.local_workspace import LocalWorkspace, local_folder
from gateway.toolkit.tasks import cancel
from gateway.toolkit.wording import dotted

log = structlog.get_logger()


class Acp(Agent):
    lists_sessions = False

    def __init__(self, program: Program, host: Host) -> None:
        self.name, self.label, self.fallback = program.name, program.label, program.settings.fallback
        self.workspace = LocalWorkspace(program.sandbox)
        self._program, self._host = program, host
        self._records, self._catalog = Records(host), Catalog(program, host)
        self.processes = Processes(program, self._records, self._catalog, self._emit)
        self._listener: Callable[[Event], None] | None = None
        self._following: dict[str, asyncio.Task[None]] = {}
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

    async def let_go(self) -> None:
        """The processes work on, for whichever gateway is next."""
        await cancel(self._following.values())
        await self.processes.detach()
        self._tools.clear()

    async def create(self, session: Session, *, again: bool) -> str:
        await self._records.open(id := derive_id(self.name, session.key, session.context_of))
        return id

    async def send(self, session: Session, prompt: Prompt, files: Sequence[File]) -> None:
        if prompt.kind == "command" and not prompt.by_owner:
            raise Refused(f"Only an owner can use {self.label}'s own commands, since some change its settings.")
        batch: list[Json] = []

        async def prepare() -> Attempt:
            line, held = await self.processes.ready_for(session, self._tools.get(_place_of(session)))
            await self._choose(line, session, held)
            batch.extend(await self._batch(line, session, prompt, files))
            return Attempt(id=prompt.id, session=session.remote_id, at=time.time(), line=str(line.path))

        async def begin(attempt: Attempt) -> Attempt:
            line = await self.processes.at(attempt.line)
            if not line.is_open or not (await line.send(*batch) or line.tape.work_on(prompt.id)):
                raise Unavailable(f"{self.label} is being started again.")  # it was just shutting down, being idle
            return attempt

        self._follow(await self._records.send_once(prompt.id, prepare, begin))

    async def inspect(self, session: Session, prompt: Prompt) -> Snapshot:
        if not (attempt := await self._records.begun(prompt.id)):
            return Snapshot(state="absent")
        if attempt.ending:
            return attempt.ending
        line = await self.processes.at(attempt.line)
        if not (work := line.tape.work_on(prompt.id)) and line.is_open and attempt.delivery == "unknown":
            # A gateway died before it could send it. Should it still come, the keeper takes only the first.
            await self._records.save(attempt.but(delivery="unsent"))
            return Snapshot(state="absent")
        self._follow(attempt)
        return endings.while_working(line.tape, work) if work else Snapshot(state="working")

    async def stop(self, session: Session) -> None:
        if (line := await self._line_of(session)) and (work := line.tape.work):
            attempt = await self._records.get(work.id)
            if attempt and attempt.is_running:
                await following.stop(line, work)
                self._follow(attempt)

    async def answer(self, session: Session, ask: Ask, decision: Decision) -> None:
        if not (line := await self._line_of(session)):
            raise Gone("That request is no longer open.")
        await following.answer(self.label, line, ask, decision)

    async def steer(self, session: Session, prompt: Prompt) -> None:
        line = await self._line_of(session)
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
        self._tools[_place_of(session)] = Tools(f"{gateway_url.rstrip('/')}/mcp", token)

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

    async def _choose(self, line: Line, session: Session, held: Held) -> None:
        mode, familiar = session.mode or choosing.starting_mode(self._program, line.tape), line.tape.abilities.known
        if familiar and (session.only_file or session.kind == "assistant"):  # their rules hold only where it asks
            mode = familiar.reading_mode
        for kind, value in (("model", session.model or held.first_model), ("mode", mode)):
            async with self._program.explaining(line, f"set its {kind}"):
                await choosing.choose(line, kind, value)

    async def _batch(self, line: Line, session: Session, prompt: Prompt, files: Sequence[File]) -> list[Json]:
        tape = line.tape
        if prompt.kind == "compact":
            await line.until(lambda: tape.menu.commands is not None, within=2)
        blocks, left_out = content.blocks(self.label, tape, session, prompt, files)
        note: Json = {"remark": dotted("" if tape.work else tape.purpose.remark, left_out)}
        note |= {"if_silent": "The session is compacted."} if prompt.kind == "compact" else {}
        note |= {"processes_before": line.birth_of_the_youngest()} if tape.purpose.keep_running else {}
        stale = [pending.dismissal() for pending in tape.pending.values()]  # asked while no turn ran
        return [
            request(prompt.id, "session/prompt", {"sessionId": tape.purpose.remote, "prompt": blocks}),
            note,
            *stale,
        ]

    async def _line_of(self, session: Session) -> Line | None:
        held = await self._records.held(session.remote_id)
        return await self.processes.at(held.line) if held.line else None

    def _follow(self, attempt: Attempt) -> None:
        if attempt.id not in self._following:
            task = self._following[attempt.id] = asyncio.create_task(self._see_through(attempt))
            task.add_done_callback(lambda _: self._following.pop(attempt.id))

    async def _see_through(self, attempt: Attempt) -> None:
        try:
            if (attempt := await self._records.get(attempt.id) or attempt).is_running:
                await self._note_ending(attempt)
            self._emit(Idle(attempt.session))
        except Exception:
            log.exception("lost track of an agent's work until the next look", turn=attempt.id)

    async def _note_ending(self, attempt: Attempt) -> None:
        line, ending = await self.processes.at(attempt.line), Snapshot(state="unfinished")
        if work := line.tape.work_on(attempt.id):
            await following.see_through(line, work)
            ending = endings.ending(self._program, line.tape, work)
        held = before = await self._records.held(attempt.session)
        if not work and held.line == attempt.line:  # if it runs on another machine, the gateway there now ends it
            held = held.but(line="")
        if (held := held.but(has_history=held.has_history or ending.state == "answered")) != before:
            await self._records.hold(attempt.session, held)
        if work and not line.tape.purpose.is_assistant:
            await self._catalog.note_offers(line.tape)
        await self._records.save(attempt.but(ending=self._host.mask(ending)))

    def _emit(self, event: Event) -> None:
        if self._listener:
            self._listener(event)


def _place_of(session: Session) -> str:
    return session.folder.rpartition("/")[2]
