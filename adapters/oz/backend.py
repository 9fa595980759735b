"""What local runs and cloud runs have in common."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

from adapters.oz.attempts import Attempt, Options
from bindings.sessions import Session
from gateway.contracts.agent import Snapshot
from gateway.contracts.events import Event, Step
from gateway.toolkit.tasks import wait_for


@dataclass
class ActiveAttempt:
    """An attempt while this gateway follows it."""

    attempt: Attempt
    emit: Callable[[Event], None]
    steps: dict[str, Step] = field(default_factory=dict)
    outage: str = ""
    """Why Warp cannot be asked just now."""
    ended_at: float | None = None
    """Since when, on the clock of `age`, a cloud run has shown an ending that may be that of earlier work."""
    stopping: bool = False
    woken: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def age(self) -> float:
        return time.time() - self.attempt.at

    def stop(self) -> None:
        if not self.stopping:
            self.stopping = True
            self.woken.set()

    async def rest(self, seconds: float) -> None:
        await wait_for(self.woken, seconds)
        self.woken.clear()


class Backend(ABC):
    @abstractmethod
    async def prepare(self, attempt: Attempt, options: Options, text: str, *, is_first: bool) -> Attempt:
        """Check and read, but start nothing. `is_first`: no other prompt of the session has gone to Oz."""

    @abstractmethod
    async def begin(self, attempt: Attempt, options: Options, text: str, session: Session) -> Attempt:
        """Raises Uncertain if the work may have begun."""

    @abstractmethod
    async def follow(self, work: ActiveAttempt) -> Snapshot:
        """Until the work has ended, whichever gateway began it."""

    def tidy(self, attempt: Attempt) -> None:  # noqa: B027
        """Its ending is stored."""


def failed(error: str) -> Snapshot:
    return Snapshot(state="failed", error=error)
