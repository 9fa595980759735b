"""Oz as an Agent. It keeps no record of prompts that we could read, so we keep one, and `inspect` reads that."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence

import structlog

from adapters.oz.attempts import Attempt, AttemptStore, Options, Where
from adapters.oz.backend import ActiveAttempt, Backend
from bindings.sessions import Session
from gateway.contracts.adapter import Host
from gateway.contracts.agent import Agent, Prompt, Snapshot
from gateway.contracts.cards import File
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.events import Connected, Event, Idle
from gateway.contracts.health import Health
from gateway.toolkit.tasks import cancel

log = structlog.get_logger()


class Oz(Agent):
    name = "oz"
    label = "Oz"
    only_through = "oz run"

    def __init__(self, backends: Mapping[Where, Backend], attempts: AttemptStore, host: Host) -> None:
        self._backends, self._attempts, self._host = backends, attempts, host
        self._listener: Callable[[Event], None] | None = None
        self._followed: dict[str, ActiveAttempt] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def health(self) -> Health:
        if outage := next((work.outage for work in self._followed.values() if work.outage), ""):
            return Health(state="down", detail=outage)
        return Health(state="up" if self._listener else "idle")

    async def watch(self, emit: Callable[[Event], None]) -> None:
        # Following goes on without a listener, so that losing the lease frees no local run from its limits.
        self._listener = emit
        try:
            emit(Connected())
            await asyncio.Future()
        finally:
            self._listener = None

    async def close(self) -> None:
        await cancel(self._tasks)

    async def create(self, session: Session, *, again: bool) -> str:
        await self._attempts.open(session.key)
        return session.key

    async def send(self, session: Session, prompt: Prompt, files: Sequence[File]) -> None:
        if not prompt.by_owner:
            raise Refused("Only an owner can prompt Oz, since it spends credits and asks for no approval. Ask one.")
        if prompt.kind != "text":
            raise Refused("Oz takes only plain prompts. Write what it should do.")
        latest = await self._attempts.latest(session.remote_id)
        options = Options.from_json(session.options)
        backend, is_first = self._backends[options.where], not latest or latest.id == prompt.id
        draft = Attempt(
            id=prompt.id,
            session=session.remote_id,
            name=session.name,
            title=session.title,
            where=options.where,
            at=time.time(),
            handle=latest.handle if latest else "",
        )
        attempt = await self._attempts.send_once(
            prompt.id,
            lambda: backend.prepare(draft, options, prompt.text, is_first=is_first),
            lambda prepared: backend.begin(prepared, options, prompt.text, session),
        )
        self._follow(attempt)

    async def inspect(self, session: Session, prompt: Prompt) -> Snapshot:
        if not (attempt := await self._attempts.begun(prompt.id)):
            return Snapshot(state="absent")
        if attempt.ending:
            return attempt.ending
        work = self._follow(attempt)
        if work.outage:
            raise Unavailable(work.outage)
        return Snapshot(state="working", steps=tuple(work.steps.values()))

    async def stop(self, session: Session) -> None:
        if work := self.work_of(session.remote_id):
            work.stop()

    def work_of(self, session: str) -> ActiveAttempt | None:
        """If this gateway is following it."""
        return next((work for work in reversed(self._followed.values()) if work.attempt.session == session), None)

    def _follow(self, attempt: Attempt) -> ActiveAttempt:
        if attempt.id not in self._followed:
            work = self._followed[attempt.id] = ActiveAttempt(attempt, self._emit)
            self._tasks.add(task := asyncio.create_task(self._see_through(work)))
            task.add_done_callback(self._tasks.discard)
        return self._followed[attempt.id]

    async def _see_through(self, work: ActiveAttempt) -> None:
        id, backend = work.attempt.id, self._backends[work.attempt.where]
        try:
            work.attempt = await self._attempts.get(id) or work.attempt  # it may have ended since it was read
            if not work.attempt.ending:
                await self._host.changed("oz")
                ending = await backend.follow(work)
                await self._attempts.save(work.attempt.but(ending=ending))
            backend.tidy(work.attempt)
            self._emit(Idle(work.attempt.session))
            if work.outage:  # the turn is waiting for Warp to come back, not listening
                self._emit(Connected())
            await self._host.changed("oz")
        except Exception:
            log.exception("lost track of an oz run until the next look", turn=id)
        finally:
            del self._followed[id]

    def _emit(self, event: Event) -> None:
        if self._listener:
            self._listener(event)
