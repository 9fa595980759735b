"""Giving an agent each prompt once, and storing how it ended. ACP cannot tell a repeat, so the journal does."""

import asyncio
import time
from collections.abc import Callable, Sequence

import structlog

from adapters.acp import choosing, content, endings, following
from adapters.acp.catalog import Catalog
from adapters.acp.opening import Tools
from adapters.acp.processes import Processes
from adapters.acp.program import Program
from adapters.acp.records import Attempt, Records
from adapters.acp.rpc import Json
from bindings.sessions import Session
from gateway.contracts.agent import Prompt, Snapshot
from gateway.contracts.cards import File
from gateway.contracts.errors import Unavailable
from gateway.contracts.events import Idle, SessionEvent
from gateway.toolkit.components import Component
from gateway.toolkit.tasks import cancel

log = structlog.get_logger()


class Attempts(Component):
    _program: Program
    _records: Records
    _processes: Processes
    _catalog: Catalog
    _emit: Callable[[SessionEvent], None]

    def __post_init__(self) -> None:
        self._following: dict[str, asyncio.Task[None]] = {}

    async def send(self, session: Session, prompt: Prompt, files: Sequence[File], tools: Tools | None) -> None:
        label, batch = self._program.label, list[Json]()

        async def prepare() -> Attempt:
            line, held = await self._processes.ready_for(session, tools)
            await choosing.choose_for(self._program, line, session, held.first_model)
            batch.extend(await content.batch(label, line, session, prompt, files))
            return Attempt(id=prompt.id, session=session.remote_id, at=time.time(), line=str(line.path))

        async def begin(attempt: Attempt) -> Attempt:
            line = await self._processes.at(attempt.line)
            if not line.is_open or not (await line.send(*batch) or line.tape.work_on(prompt.id)):
                raise Unavailable(f"{label} is being started again.")
            return attempt

        attempt = await self._records.send_once(prompt.id, prepare, begin)
        while await self._never_arrived(attempt):
            batch.clear()
            attempt = await self._records.send_once(prompt.id, prepare, begin)
        self._follow(attempt)

    async def inspect(self, prompt: Prompt) -> Snapshot:
        if not (attempt := await self._records.begun(prompt.id)) or await self._never_arrived(attempt):
            return Snapshot(state="absent")
        if attempt.ending:
            return attempt.ending
        line = await self._processes.at(attempt.line)
        work = line.tape.work_on(prompt.id)
        self._follow(attempt)
        return endings.while_working(line.tape, work) if work else Snapshot(state="working")

    async def stop(self, session: Session) -> None:
        if (line := await self._processes.of(session)) and (work := line.tape.work):
            attempt = await self._records.get(work.id)
            if attempt and attempt.is_running:
                await following.stop(line, work)
                self._follow(attempt)

    async def let_go(self) -> None:
        await cancel(self._following.values())

    async def _never_arrived(self, attempt: Attempt) -> bool:
        """A gateway claimed it, and then failed. Should that one still send it, the keeper takes only the first."""
        if attempt.ending or attempt.delivery != "unknown":
            return False
        line = await self._processes.at(attempt.line)
        if is_missing := line.is_open and not line.tape.work_on(attempt.id):
            await self._records.save(attempt.but(delivery="unsent"))
        return is_missing

    def _follow(self, attempt: Attempt) -> None:
        if attempt.id not in self._following:
            task = self._following[attempt.id] = asyncio.create_task(self._see_through(attempt))
            task.add_done_callback(lambda _: self._following.pop(attempt.id))

    async def _see_through(self, attempt: Attempt) -> None:
        try:
            if (attempt := await self._records.get(attempt.id) or attempt).is_running:  # it may have ended since
                await self._note_ending(attempt)
            self._emit(Idle(attempt.session))
        except Exception:
            log.exception("lost track of an agent's work until the next look", turn=attempt.id)

    async def _note_ending(self, attempt: Attempt) -> None:
        line, ending = await self._processes.at(attempt.line), Snapshot(state="unfinished")
        if work := line.tape.work_on(attempt.id):
            await following.see_through(line, work)
            ending = endings.ending(self._program, line.tape, work)
            await self._catalog.note_turn(line.tape, work, ending)
        held = before = await self._records.held(attempt.session)
        # If it runs on another machine, the gateway there now ends it.
        if not work and not line.is_open and held.line == attempt.line:
            held = held.but(line="")
        has_history = held.has_history or ending.state == "answered" or bool(ending.steps)
        if (held := held.but(has_history=has_history)) != before:
            await self._records.hold(attempt.session, held)
        await self._records.end(attempt, ending)
