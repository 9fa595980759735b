"""The processes of one agent: one for each session that is in use, found again after a restart, and cleared away."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from adapters.acp import opening
from adapters.acp.catalog import Catalog
from adapters.acp.line import Closed, Line
from adapters.acp.opening import Tools
from adapters.acp.program import Program
from adapters.acp.records import Held, Records
from adapters.acp.tape import Purpose, Tape
from bindings.sessions import Session
from bindings.store import DAY
from gateway.contracts.errors import Gone, Unavailable
from gateway.contracts.events import SessionEvent

MAX_IDLE = 6
"""Limit (agents): Idle processes of one ACP agent. The oldest are shut down early.
Each takes some hundred megabytes."""
FRESH_TAPE_FROM = 32 * 2**20
"""A gateway that restarts reads it whole."""
KEEP_WITHOUT_LOADING = DAY
"""Limit (agents, seconds): How long an idle session lasts, if its ACP agent cannot load it again."""
ABANDONED_AFTER = 600
"""Seconds, for the files of a trial, which belongs to no session."""


class Processes:
    def __init__(
        self, program: Program, records: Records, catalog: Catalog, emit: Callable[[SessionEvent], None]
    ) -> None:
        self._program, self._records, self._catalog, self._emit = program, records, catalog, emit
        self._lines: dict[str, Line] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._attaching, self._sandbox = asyncio.Lock(), ""

    async def at(self, path: str) -> Line:
        """Closed, with an empty tape, if it is on another machine."""
        async with self._attaching:
            if path not in self._lines:
                line = Line(Path(path), Tape(Path(path).name))
                if not await line.attach() and line.has_a_process:
                    raise Unavailable(f"{self._program.label} is being started or shut down.")
                self._keep(line)
            return self._lines[path]

    async def of(self, session: Session) -> Line | None:
        held = await self._records.held(session.remote_id)
        return await self.at(held.line) if held.line else None

    async def ready_for(self, session: Session, tools: Tools | None) -> tuple[Line, Held]:
        """With the session open, and no work under way."""
        async with self._locks[session.remote_id]:
            held = await self._records.held(session.remote_id)
            self._sandbox = self._sandbox or await self._program.sandbox.fingerprint()
            wanted = opening.fingerprint(self._program, session, tools, self._sandbox)
            if old := await self.at(held.line) if held.line else None:
                if old.is_open and old.tape.purpose.fingerprint == wanted and _can_go_on(old) and await self._book(old):
                    return old, held
                await self._retire(old)
            return await self._start(session, held, tools)

    async def detach(self) -> None:
        """Another gateway may use them meanwhile, so nothing that we remember of them holds."""
        lines, self._lines = self._lines, {}
        await asyncio.gather(*(line.detach() for line in lines.values()))

    async def sweep(self) -> None:
        """It runs on every gateway, and so also ends what one left working when another machine took over."""
        for log in self._program.files.glob(f"{self._program.name}-*.log"):
            path, session = log.with_suffix(""), log.name.split("-")[1]
            with suppress(FileNotFoundError):
                if not session and time.time() - log.stat().st_mtime > ABANDONED_AFTER:
                    await Line(path, Tape(path.name)).discard()
                elif session and not self._locks[session].locked():
                    async with self._locks[session]:
                        await self._clear_if_over(path, session)

    async def _clear_if_over(self, path: Path, session: str) -> None:
        try:
            is_current = (await self._records.held(session)).line == str(path)
        except Gone:
            is_current = False
        if is_current and Line(path, Tape(path.name)).has_a_process:
            return
        line = await self.at(str(path))
        attempt = await self._records.get(line.tape.work.id) if is_current and line.tape.work else None
        if not attempt or not attempt.is_running:  # else its ending is yet to be read from the tape
            await self._retire(line)

    async def _start(self, session: Session, held: Held, tools: Tools | None) -> tuple[Line, Held]:
        cost = await self._records.cost_left_by(held.line) if held.line else 0
        line = self._program.new_line(session.remote_id)
        held = await self._records.hold(session.remote_id, held.but(line=str(line.path)))
        self._sandbox = await self._program.sandbox.fingerprint()
        purpose = Purpose(
            session=session.remote_id,
            folder=session.folder,
            fingerprint=opening.fingerprint(self._program, session, tools, self._sandbox),
            is_assistant=session.kind == "assistant",
            only_file=session.only_file,
            cost=cost,
        )
        try:
            held = await opening.open_session(self._program, line, session, held, tools, purpose)
            await self._records.hold(session.remote_id, held)
        except BaseException:
            await line.discard()
            raise
        self._keep(line)
        await asyncio.gather(self._book(line), self._catalog.note_opened(session, line.tape), self._make_room(line))
        return line, held

    async def _book(self, line: Line) -> bool:
        """Its idle time begins afresh. False if it is shutting down already."""
        idle_after = KEEP_WITHOUT_LOADING if line.tape.purpose.keep_running else self._program.settings.idle_after
        with suppress(Closed):
            return await line.send({"idle_after": idle_after})
        return False

    def _keep(self, line: Line) -> None:
        line.tape.emit, self._lines[str(line.path)] = self._emit, line

    async def _retire(self, line: Line) -> None:
        await line.end()
        if line.tape.has_saved and line.tape.cost is not None:
            await self._records.leave_cost(str(line.path), line.tape.cost)
        await line.discard()
        self._lines.pop(str(line.path), None)

    async def _make_room(self, newest: Line) -> None:
        idle = [line for line in self._lines.values() if line is not newest and line.is_open and line.tape.is_at_rest]
        # One that was used a moment ago may be about to get its next prompt.
        spare = [line for line in idle if not line.tape.purpose.keep_running and time.time() - line.tape.active_at > 5]
        oldest = sorted(spare, key=lambda line: line.tape.active_at)[: max(0, len(idle) - MAX_IDLE)]
        await asyncio.gather(*(line.end() for line in oldest))


async def discard_all_but(names: Collection[str], files: Path) -> None:
    """Those of an agent that has left the settings, which nothing else could stop."""
    for log in files.glob("*.log"):  # noqa: ASYNC240
        if log.name.partition("-")[0] not in names:
            await Line(log.with_suffix(""), Tape(log.stem)).discard()


def _can_go_on(line: Line) -> bool:
    return line.tape.is_at_rest and (line.size < FRESH_TAPE_FROM or line.tape.purpose.keep_running)
