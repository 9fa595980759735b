"""Driving one turn to its ending. Any failure drops this object, and a new one carries on from Redis."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from typing import NoReturn

import structlog

from bindings.sessions import Session
from bindings.store import Transaction
from gateway.app.core import Core
from gateway.contracts.agent import Agent, Snapshot
from gateway.contracts.cards import Card
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.events import Asked, SessionEvent, Settled, Stepped
from gateway.people.revoking import check_author
from gateway.sessions.drafts import given_back
from gateway.sessions.progress import Effect, Progress
from gateway.sessions.turn import LOOK_AGAIN_IN_DOUBT, Ending, Next, Stop, Turn, judge
from gateway.state.faults import MAX_FAULTS, Fault, contained
from gateway.state.leases import Lease
from gateway.state.tasks import cancellable, wait_for
from gateway.toolkit.tasks import first_to_end
from gateway.turns.closing import announce, corrected, cost_of, follow_up, past_turn
from gateway.turns.display import Stage
from gateway.turns.owed_stops import owed_stops
from gateway.turns.relay import Relay

log = structlog.get_logger()

NOTHING = Snapshot(state="absent")
Listen = Callable[[str], None]
"""Has the events of the session with that id fed to the run."""


class Run:
    def __init__(self, core: Core, agent: Agent, lease: Lease, session: Session, turn: Turn) -> None:
        self._core, self._agent, self._lease = core, agent, lease
        self.session, self._turn = session, turn
        self._timing = core.settings.timing
        self._progress, self._stage = Progress(), Stage(core, session.name)
        self._relay = Relay(core, agent, lease, turn.id)
        self._request_events: deque[Asked | Settled] = deque()
        self._stop: Stop | None = None
        self._woken, self._stop_is_possible = asyncio.Event(), asyncio.Event()
        self._may_be_working = turn.state != "queued" and bool(session.remote_id)
        self._nudged = self._stale = False
        self._look_at = self._drawn_at = 0.0
        self._doubt_since = math.inf
        self._counted = 0.0

    @property
    def look_is_due(self) -> bool:
        return self._look_at <= time.monotonic()

    def feed(self, event: SessionEvent) -> None:
        if isinstance(event, Stepped):
            event = Stepped(event.session, self._core.mask(event.step))
        effect = self._progress.feed(event)
        self._doubt_since = math.inf
        if isinstance(event, Asked | Settled):
            self._request_events.append(event)
            self._drawn_at = 0  # or the status would say "Working" beside an open request
        if effect is Effect.LOOK or self._stop:
            self.look()
        elif effect is not Effect.NONE:
            self._stale |= effect is not Effect.COUNT
            self._woken.set()

    def look(self) -> None:
        self._look_at = 0
        self._woken.set()

    def nudge(self) -> None:
        """A person did something: stopped, steered, queued or attached."""
        self._nudged = True
        self._woken.set()
        self._stop_is_possible.set()

    async def to_the_end(self, listen: Listen) -> None:
        """Raises Unavailable if the turn must wait for the agent."""
        await self._stage.gather(self._turn)
        self._stop = await self._core.queue.stop_of(self._turn)
        try:
            with contained(self._agent.label):
                ending, snapshot = await first_to_end(self._follow(listen), self._lose_patience_with_a_stop())
                await self._finish(ending, await corrected(self._core, self.session, self._turn, snapshot))
        except Refused as error:
            await self.fail(error)
        except Unavailable as error:
            if not await self._core.queue.stop_of(self._turn):
                await self.show_unreachable(error)
                raise
            detail = f"{self._agent.label} is out of reach, and will be told when it is back."
            await self._finish_unheard(Ending(kind="stopped", detail=detail if self._may_be_working else ""))

    async def fail(self, error: Refused) -> None:
        await self._finish_unheard(Ending(kind="failed", detail=str(error)))

    async def show_unreachable(self, error: Unavailable) -> None:
        await self._stage.gather(self._turn)
        tx = self._lease.transaction()
        turn = self._change(tx)
        self._stage.show_unreachable(tx, turn, str(error))
        await self._commit(tx, turn)

    async def _lose_patience_with_a_stop(self) -> NoReturn:
        """It runs beside the calls to the agent, since any of those can hang."""
        stop = self._stop
        while not stop:
            await self._stop_is_possible.wait()
            self._stop_is_possible.clear()
            with cancellable():
                stop = await self._core.queue.stop_of(self._turn)
        await asyncio.sleep(self._timing.stop_within)
        raise Unavailable(f"{self._agent.label} does not answer.")

    async def _follow(self, listen: Listen) -> tuple[Ending, Snapshot]:
        if self._turn.state != "queued":
            self._nudged = self._stale = True
        faults = 0
        while True:
            self._woken.clear()
            try:
                with contained(self._agent.label):
                    if ended := await self._advance(listen):
                        return ended
                faults = 0
            except Fault:  # one odd reply is no reason to throw the work away
                if (faults := faults + 1) == MAX_FAULTS:
                    raise
                await asyncio.sleep(LOOK_AGAIN_IN_DOUBT)
                self.look()
            redraw_at = self._drawn_at + self._timing.status_every if self._stale else math.inf
            await wait_for(self._woken, min(self._look_at, redraw_at) - time.monotonic())

    async def _advance(self, listen: Listen) -> tuple[Ending, Snapshot] | None:
        if self._turn.state == "queued":
            await self._send(listen)
        if self._nudged:
            await self._heed_people()
        await self._relay_requests()
        if self.look_is_due:
            verdict, snapshot = await self._inspect()
            if isinstance(verdict, Ending):
                return verdict, snapshot
            await self._act(verdict, listen)
        await self._count_spending()
        if self._stale and self._drawn_at + self._timing.status_every <= time.monotonic():
            await self._redraw()
        return None

    async def _send(self, listen: Listen) -> None:
        again = self._turn.state != "queued"
        tx = self._lease.transaction()
        started_at = self._turn.started_at or time.time()
        turn = self._change(tx, state="sending", sends=self._turn.sends + 1, started_at=started_at)
        self._stage.show_working(tx, turn, self._progress, asking=False)
        await self._commit(tx, turn)
        self._drawn_at = time.monotonic()

        for prepare in self._core.hooks.before_turn:
            await prepare(self.session, turn)
        self.session = await self._core.sessions.get(self.session.key) or self.session  # they may have changed it
        if not self.session.remote_id:
            folder = await self._agent.check_folder(self.session.folder)
            remote_id = await self._agent.create(self.session.but(folder=folder), again=again)
            tx = self._lease.transaction()
            self.session = self._core.sessions.update(tx, self.session, folder=folder, remote_id=remote_id)
            await self._core.store.commit(tx)
        listen(self.session.remote_id)
        await announce(self._core, self.session, turn)
        if self._nudged and await self._core.queue.stop_of(turn):
            return  # starting the agent took long enough for someone to think again

        self._look_at = time.monotonic() + self._timing.check_after_silence
        files = await self._core.queue.files(turn)
        await self._check_lease()
        before, self._may_be_working = self._may_be_working, True
        try:
            await self._agent.send(self.session, turn.told, files)
        except Refused:
            self._may_be_working = before
            raise
        tx = self._lease.transaction()
        await self._commit(tx, self._change(tx, state="running"))
        log.info("prompted", turn=turn.id, session=turn.session)

    async def _heed_people(self) -> None:
        self._nudged = False
        audience = dict(self._stage.audience)
        await self._stage.gather(self._turn)
        if self._stage.audience != audience:
            await self._redraw()
        await self._relay.copy_to(self.session, self._stage.audience)

        if not self._stop and (stop := await self._core.queue.stop_of(self._turn)):
            self._stop = stop
            self.look()
        if self._turn.state == "running" and not self._stop:
            for turn in (await self._core.queue.turns(self.session))[1:]:
                if turn.steers and turn.origin:
                    await self._steer(turn)

    async def _steer(self, turn: Turn) -> None:
        assert turn.origin
        await self._check_lease()
        try:
            await check_author(self._core, self.session, turn)
            with contained(self._agent.label):
                await self._agent.steer(self.session, turn.told)
            card = Card(text="↪️ Passed on. The agent sees it at its next step.")
        except Refused as error:
            card = await given_back(self._core, turn, Card(kind="error", text=str(error)))
        tx = self._lease.transaction()
        self._core.queue.remove(tx, self.session, turn)
        self._core.outbox.show(tx, turn.envelope("status", turn.origin), card)
        await self._core.store.commit(tx)

    async def _count_spending(self) -> None:
        if (cost := cost_of(self._core, self._progress)).dollars > self._counted:
            tx = self._lease.transaction()
            for count in self._core.hooks.on_spending:
                await count(tx, self.session, self._turn, cost)
            if tx.steps:
                await self._core.store.commit(tx)
            self._counted = cost.dollars

    async def _relay_requests(self) -> None:
        while self._request_events:
            await self._relay.follow(self.session, self._request_events.popleft(), self._stage.audience)

    async def _inspect(self) -> tuple[Ending | Next, Snapshot]:
        self._look_at = time.monotonic() + self._timing.check_after_silence
        known = await self._relay.waiting(self.session)
        error = self._progress.error  # one that comes during the look is newer than the snapshot
        snapshot = await self._agent.inspect(self.session, self._turn.prompt) if self.session.remote_id else NOTHING
        self._progress.calls.update(snapshot.calls)
        self._progress.unpriced.update(snapshot.unpriced)
        for step in snapshot.steps:
            self._progress.note(self._core.mask(step))

        patience = self._timing.interrupted_after / (3 if self._stop else 1)
        doubted_enough = time.monotonic() - self._doubt_since >= patience or not self.session.remote_id
        verdict = judge(self._turn, snapshot, error=error, stopping=bool(self._stop), doubted_enough=doubted_enough)
        if isinstance(verdict, Ending):
            self._request_events = deque(event for event in self._request_events if isinstance(event, Settled))
        await self._relay_requests()
        if verdict is Next.WAIT:
            await self._relay.reconcile(self.session, known, snapshot.asks, self._stage.audience)
        return verdict, snapshot

    async def _act(self, verdict: Next, listen: Listen) -> None:
        now = time.monotonic()
        self._doubt_since = min(self._doubt_since, now) if verdict is Next.DOUBT else math.inf
        if verdict is Next.SEND:
            await self._send(listen)
        elif verdict is Next.WAIT:
            self._stale = True
            if self._turn.state == "sending":
                tx = self._lease.transaction()
                await self._commit(tx, self._change(tx, state="running"))
                self.nudge()
        else:
            if verdict is Next.ABORT:
                await self._check_lease()
                await self._agent.stop(self.session)
            self._look_at = min(self._look_at, now + LOOK_AGAIN_IN_DOUBT)

    async def _redraw(self) -> None:
        self._stale, self._drawn_at = False, time.monotonic()
        if not self._stop:
            tx = self._lease.transaction()
            turn = self._change(tx)
            asking = bool(await self._relay.waiting(self.session))
            self._stage.show_working(tx, turn, self._progress, asking=asking)
            await self._commit(tx, turn)

    async def _finish_unheard(self, ending: Ending) -> None:
        """Without the agent's word, so whatever it may still be doing is stopped afterwards."""
        self._nudged = True
        seen = self._progress.steps.values() or await self._core.history.steps_so_far(self._turn.id)
        steps = tuple(step.but(state="failed") if step.state == "running" else step for step in seen)
        await self._finish(ending, NOTHING.but(steps=steps), owes_a_stop=self._may_be_working)

    async def _finish(self, ending: Ending, snapshot: Snapshot, *, owes_a_stop: bool = False) -> None:
        core, turn = self._core, self._turn
        if self._nudged:
            await self._stage.gather(turn)
            self._stop = await core.queue.stop_of(turn)
        if ending.kind == "stopped" and self._stop and self._stop.error:
            ending = Ending(kind="failed", detail=self._stop.error)
        past = past_turn(core, turn, core.mask(ending), core.mask(snapshot), cost_of(core, self._progress, snapshot))
        tx = self._lease.transaction()
        core.queue.expect_at(tx, self.session, 0, turn)
        core.queue.remove(tx, self.session, turn)
        # Whoever prompted in the agent's own interface can see the work there.
        if owes_a_stop and (self._stop or turn.prompt.kind != "outside"):
            owed_stops(core, self._agent).push(tx, self.session.key, turn.to_json())
        await self._stage.show_ending(tx, turn, past, self._progress, self._stop)
        await self._relay.expire(tx, self.session)
        core.sessions.update(tx, self.session, cursor=snapshot.cursor or self.session.cursor)
        core.history.add(tx, self.session, past)
        await follow_up(core, tx, self.session, turn, past)
        await core.store.commit(tx)
        log.info("ended", turn=turn.id, ending=ending.kind)

    async def _check_lease(self) -> None:
        """The agent cannot: after a freeze, a late prompt would run again, and a late abort would hit the next turn."""
        await self._core.store.commit(self._lease.transaction())

    def _change(self, tx: Transaction, **changes: object) -> Turn:
        places = tuple(dict.fromkeys([*self._turn.places, *self._stage.audience]))
        if not changes and places == self._turn.places:
            self._core.queue.expect_at(tx, self.session, 0, self._turn)
            return self._turn
        return self._core.queue.change_head(tx, self.session, self._turn, places=places, **changes)

    async def _commit(self, tx: Transaction, turn: Turn) -> None:
        await self._core.store.commit(tx)
        self._turn = turn
