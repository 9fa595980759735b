"""One agent's stream and prompts, on the gateway that holds its lease."""

import asyncio
import time
from contextlib import suppress

from bindings.ids import derive_id
from bindings.sessions import KEEP_UNUSED, Session
from gateway.app.core import Core
from gateway.contracts.agent import Agent
from gateway.contracts.cards import Card
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.events import Busy, Connected, Event, Idle
from gateway.sessions.queue import outside_topic
from gateway.sessions.turn import Turn
from gateway.state.faults import contained
from gateway.state.leases import Lease
from gateway.state.outbox import Envelope
from gateway.state.tasks import Lanes, keep_alive
from gateway.toolkit.tracing import traced
from gateway.turns.life import Run
from gateway.turns.owed_stops import OwedStops


class Runner:
    def __init__(self, core: Core, agent: Agent, lease: Lease) -> None:
        self._core, self._agent, self._lease = core, agent, lease
        self._queue = core.queue.of_agent(agent.name)
        self._owed = OwedStops(core, agent, lease)
        self._runs: dict[str, Run] = {}
        self._runs_by_remote_id: dict[str, Run] = {}
        self._sessions = Lanes("session", self._work_through)
        self._outsiders = Lanes("outside work", self._notice_outside_work)
        self._reconnects = Lanes("reconnect", self._catch_up)
        self._caught_up = self._warned = False

    async def run(self) -> None:
        try:
            with self._core.wakeups.listen(outside_topic(self._agent.name), self._on_attach):
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(keep_alive(f"{self._agent.name} events", self._watch))
                    tasks.create_task(self._owed.queue.watch(self._core.wakeups, self._sessions.wake))
                    tasks.create_task(self._queue.watch(self._core.wakeups, self._on_work))
        finally:
            await asyncio.gather(self._sessions.close(), self._outsiders.close(), self._reconnects.close())

    async def _watch(self) -> None:
        """Turns go on without it, since events are only hints."""
        with contained(self._agent.label):
            await self._agent.watch(self._on_event)

    def _on_work(self, key: str) -> None:
        if run := self._runs.get(key):
            run.nudge()
        self._sessions.wake(key)

    def _on_attach(self, remote_id: str | None) -> None:
        if remote_id:
            self._outsiders.wake(remote_id)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Connected):
            self._caught_up = False
            for run in self._runs.values():
                run.look()
            self._reconnects.wake(self._agent.name)
        elif listener := self._runs_by_remote_id.get(event.session):
            listener.feed(event)
        elif isinstance(event, Busy | Idle):
            self._outsiders.wake(event.session)

    async def _work_through(self, key: str) -> None:
        while session := await self._core.sessions.get(key):
            turns = await self._core.queue.turns(session)
            if not turns:
                await self._pay_owed_stop(session)
                return
            run = self._runs[key] = Run(self._core, self._agent, self._lease, session, turns[0])
            try:
                with traced(turns[0].trace or turns[0].id):
                    await self._run_one(run, turns[0])
            finally:
                del self._runs[key]
                for remote_id in {session.remote_id, run.session.remote_id}:
                    self._runs_by_remote_id.pop(remote_id, None)
            if run.look_is_due and run.session.remote_id:  # more happened while the turn was being closed
                self._outsiders.wake(run.session.remote_id)

    async def _run_one(self, run: Run, turn: Turn) -> None:
        def listen(remote_id: str) -> None:
            self._runs_by_remote_id.pop(first_id, None)
            self._runs_by_remote_id[remote_id] = run

        if first_id := run.session.remote_id:
            listen(first_id)
        if turn.state == "queued":
            try:
                with contained(self._agent.label):
                    if await self._pay_owed_stop(run.session):
                        return
                    if not self._caught_up and await self._adopt_outside_turn(run.session):
                        return
                    await self._warn_once(run.session, turn)
                    await self._pass_gates(run.session, turn)
            except Refused as error:
                await run.fail(error)
                return
            except Unavailable as error:
                await run.show_unreachable(error)
                raise
        await run.to_the_end(listen)

    async def _pay_owed_stop(self, session: Session) -> bool:
        if was_owed := await self._owed.pay(session):
            self._outsiders.wake(session.remote_id)
        return was_owed

    async def _catch_up(self, _: str) -> None:
        """Resume what waited for the agent, and find turns that others started while we were not listening."""
        for key in {*await self._queue.lanes(), *await self._owed.queue.lanes()}:
            self._sessions.wake(key)
        mark = f"caught-up:{self._agent.name}"
        changed = await self._agent.sessions(since=float(await self._core.store.redis.get(mark) or 0))
        for summary in changed:
            await self._notice_outside_work(summary.remote_id)
        if changed:
            tx = self._lease.transaction()
            tx.put(mark, str(changed[0].updated_at), KEEP_UNUSED)
            await self._core.store.commit(tx)
        self._caught_up = True

    async def _notice_outside_work(self, remote_id: str) -> None:
        key = await self._core.sessions.key_of(self._agent.name, remote_id)
        if key and await self._core.bindings.of_session(key) and (session := await self._core.sessions.get(key)):
            await self._adopt_outside_turn(session)

    async def _adopt_outside_turn(self, session: Session) -> bool:
        """Put a prompt given in the agent's own interface at the head of the queue, as a turn that is running."""
        head = next(iter(await self._core.queue.turns(session)), None)
        prompt = None
        if (
            session.remote_id
            and not (head and head.state != "queued")
            and not await self._owed.queue.items(session.key)
        ):
            with suppress(Refused), contained(self._agent.label):
                prompt = await self._agent.outside_prompt(session)
        if not prompt:
            return False
        tx = self._lease.transaction()
        self._core.queue.expect_at(tx, session, 0, head)
        tx.expect("HGET", f"session:{session.key}", "cursor", equals=session.cursor)
        author = f"In {self._agent.label}"
        turn = Turn(
            session=session.key, prompt=prompt, author=author, state="running", started_at=min(prompt.at, time.time())
        )
        with tx.once(f"outside:{prompt.id}", KEEP_UNUSED):
            self._core.queue.add(tx, session, turn)
        await self._core.store.commit(tx)
        return head != next(iter(await self._core.queue.turns(session)), None)

    async def _pass_gates(self, session: Session, turn: Turn) -> None:
        for gate in self._core.hooks.gates:
            if reason := await gate(tx := self._lease.transaction(), session, turn):
                await self._core.store.commit(tx)
                raise Unavailable(reason)

    async def _warn_once(self, session: Session, turn: Turn) -> None:
        if self._warned or not turn.by_owner or not turn.origin:
            return
        tx = self._lease.transaction()
        with suppress(Refused), contained(self._agent.label):  # the turn itself is about to say why
            for warning in await self._agent.warnings(await self._core.folder_of(session)):
                id = derive_id("warning", self._agent.name, warning)
                with tx.once(id, KEEP_UNUSED):
                    self._core.outbox.show(tx, Envelope(id=id, conversation=turn.origin), Card(text=f"⚠️ {warning}"))
            await self._core.store.commit(tx)
            self._warned = True
