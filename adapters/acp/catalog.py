"""What an agent has: sessions, models, modes and commands. Only an open session can say, so it is remembered."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from adapters.acp import choosing
from adapters.acp.abilities import COMMANDS_WITHIN
from adapters.acp.line import Line
from adapters.acp.program import Program
from adapters.acp.tape import Purpose, Tape
from adapters.acp.work import Work
from bindings.ids import derive_id
from bindings.records import Record
from bindings.sessions import KEEP_UNUSED, Session, SessionSummary
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.agent import Choice, Snapshot
from gateway.contracts.errors import Refused

MAX_SESSIONS = 200
"""Limit (agents): Sessions of one ACP agent that `!sessions` can list."""
_ONLY_READ = {"plan", "read-only"}


class Offers(Record):
    models: tuple[Choice, ...]
    modes: tuple[Choice, ...]
    commands: tuple[Choice, ...]
    warning: str


class _Sessions(Record):
    latest_first: tuple[SessionSummary, ...] = ()


@asynccontextmanager
async def trial(program: Program, folder: str) -> AsyncIterator[Line]:
    """A session that nobody keeps."""
    line = program.new_line("")
    try:
        async with program.explaining(line):
            await program.start(line, folder)
            extras = familiar.extras if (familiar := line.tape.abilities.known) else {}
            params = {"cwd": folder, "mcpServers": []} | ({"_meta": extras} if extras else {})
            made = await program.open(line, "session/new", params)
            await line.send(Purpose(remote=made["sessionId"], folder=folder, is_assistant=True).model_dump())
        yield line
    finally:
        await line.discard()


class Catalog:
    def __init__(self, program: Program, host: Host) -> None:
        self._program, self._host = program, host
        self._trying, self._listing = asyncio.Lock(), asyncio.Lock()
        self._reports_cost = True
        self._noted: dict[str, tuple[Offers, float]] = {}

    async def offers(self, folder: str) -> Offers:
        async with self._trying:
            if stored := await self._host.recall(self._key(folder)):
                return Offers.from_json(stored)
            async with trial(self._program, folder) as line:
                await line.until(lambda: line.tape.menu.commands is not None, within=COMMANDS_WITHIN)
                self._noted.pop(folder, None)
                return await self._note_offers(line.tape)

    async def note_turn(self, tape: Tape, work: Work, ending: Snapshot) -> None:
        if not tape.purpose.is_assistant:
            with suppress(Refused):  # the session has a mode of its own, and the one in the settings is wrong
                await self._note_offers(tape)
        if ending.state == "answered" and not work.is_command and work.meter.has_heard != self._reports_cost:
            self._reports_cost = work.meter.has_heard
            await self._host.remember(f"uncounted:{self._program.name}", "" if self._reports_cost else "1", KEEP_UNUSED)

    async def reports_cost(self) -> bool:
        """Going by its last answer."""
        self._reports_cost = not await self._host.recall(f"uncounted:{self._program.name}")
        return self._reports_cost

    async def _note_offers(self, tape: Tape) -> Offers:
        menu, folder, safe = tape.menu, tape.purpose.folder, {choosing.starting_mode(self._program, tape), *_ONLY_READ}
        offers = Offers(
            models=tuple(menu.model.choices),
            modes=tuple(mode.but(for_owners=mode.name not in safe) for mode in menu.mode.choices),
            commands=tuple(menu.commands or ()),
            warning=choosing.never_asks(self._program, tape),
        )
        noted, at = self._noted.get(folder, (None, 0))
        if offers != noted or time.time() - at > DAY / 2:
            await self._host.remember(self._key(folder), offers.to_json(), DAY)
            self._noted[folder] = (offers, time.time())
        return offers

    async def sessions(self) -> tuple[SessionSummary, ...]:
        stored = await self._host.recall(f"sessions:{self._program.name}")
        return _Sessions.from_json(stored).latest_first if stored else ()

    async def note_opened(self, session: Session, tape: Tape) -> None:
        title = self._host.mask(session.title) or "Patchbay"
        summary = SessionSummary(
            remote_id=session.remote_id, folder=session.folder, title=title, updated_at=tape.active_at
        )
        async with self._listing:
            others = [each for each in await self.sessions() if each.remote_id != session.remote_id]
            listed = _Sessions(latest_first=(summary, *others[: MAX_SESSIONS - 1]))
            await self._host.remember(f"sessions:{self._program.name}", listed.to_json(), KEEP_UNUSED)

    def _key(self, folder: str) -> str:
        return f"offers:{derive_id(self._program.name, self._program.settings.model_dump_json(), folder)}"
