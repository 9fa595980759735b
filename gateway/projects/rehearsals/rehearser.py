"""When to rehearse: after something has happened, once all has been quiet for a while, and only while it stays so."""

import asyncio
from contextlib import ExitStack, suppress

from bindings.store import Conflict
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.settings import Settings
from gateway.projects.checks.queue import CheckQueue
from gateway.projects.ready.setups import Setups
from gateway.projects.rehearsals.rounds import Rounds
from gateway.projects.rehearsals.stage import Stage
from gateway.sessions.agents import Agents
from gateway.sessions.queue import TurnQueue
from gateway.state import activity
from gateway.state.tasks import cancellable, log_failure
from gateway.state.wakeups import Wakeups
from gateway.toolkit.components import Component
from gateway.toolkit.tasks import first_to_end, wait_for


class Rehearser(Component):
    _settings: Settings
    _wakeups: Wakeups
    _agents: Agents
    _turns: TurnQueue
    _checks: CheckQueue
    _setups: Setups
    _stage: Stage
    _rounds: Rounds

    def __post_init__(self) -> None:
        self._stirred, self._worked = asyncio.Event(), asyncio.Event()
        """A command may move heads too, but only a turn, a check or a setup needs the machine."""

    async def run(self) -> None:
        await self._clear()
        if not self._settings.projects.rehearse:
            return
        with ExitStack() as stack:
            for queue in (self._checks.queue, self._setups.queue, *map(self._turns.of_agent, self._agents)):
                stack.enter_context(self._wakeups.listen(queue.name, self._on_work))
            stack.enter_context(self._wakeups.listen(activity.TOPIC, lambda _: self._stirred.set()))
            while await self._stirred.wait():
                await self._until_quiet()
                self._stirred.clear()
                if await self._is_busy() or not await self._rehearse():
                    self._stirred.set()

    def _on_work(self, _: str | None) -> None:
        self._stirred.set()
        self._worked.set()

    async def _until_quiet(self) -> None:
        while True:
            self._worked.clear()
            await wait_for(self._worked, self._settings.projects.check_pulls_every)
            if not self._worked.is_set():
                return

    async def _is_busy(self) -> bool:
        with cancellable():
            if await self._checks.queue.lanes() or await self._setups.queue.lanes():
                return True
            return any([await self._turns.going(session) for session in await self._turns.busy()])

    async def _rehearse(self) -> bool:
        """False if it is not done."""
        try:
            is_done = await first_to_end(self._rounds.rehearse(), self._until_busy())
        except Refused as error:  # trying again would not help before something has changed
            log_failure(error, "rehearsal")
            is_done = True
        except asyncio.CancelledError:
            with suppress(PatchbayError, Conflict):  # else the next gateway does it
                await self._stage.clear()
            raise
        await self._rounds.tell()
        await self._clear()
        return is_done

    async def _until_busy(self) -> bool:
        while await self._worked.wait():
            self._worked.clear()
            if await self._is_busy():
                break
        return False

    async def _clear(self) -> None:
        try:
            with cancellable():
                await self._stage.clear()
        except PatchbayError as error:
            log_failure(error, "removing a rehearsal's tree")
            if not isinstance(error, Refused):
                self._stirred.set()
