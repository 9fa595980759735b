"""Driving one turn to its ending. Any failure drops this object, and a new one carries on from Redis."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable

import structlog

from bindings.sessions import Session
from bindings.store import Transaction
from gateway.contracts.agent import Agent, Snapshot
from gateway.contracts.cards import Card
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.events import Asked, SessionEvent, Settled, Stepped
from gateway.core import Core
from gateway.turns.history import PastTurn
from gateway.turns.progress import MAX_STEPS, Effect, Progress
from gateway.turns.relay import Relay
from gateway.turns.stage import Stage
from gateway.turns.turn import Ending, Next, Stop, Turn, judge
from gateway.work.leases import Lease
from gateway.work.tasks import wait_for

log = structlog.get_logger()

NOTHING = Snapshot(state="absent")
LOOK_AGAIN_IN_DOUBT = 0.5


class Run:
    def __init__(self, core: Core, agent: Agent, lease: Lease, session: Session, turn: Turn) -> None:
        self._core, self._agent, self._lease = core, agent, lease
        self.session, self._turn = session, turn
        self._timing = core.settings.timing
        self._progress, self._stage = Progress(), Stage(core, session.name)
        self._relay = Relay(core, agent, lease, turn.id)
        self._request_events: deque[Asked | Settled] = deque()
        self._stop: Stop | None = None
        self._woken = asyncio.Event()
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

    async def to_the_end(self, on_created: Callable[[str], None]) -> None:
        await self._stage.gather(self._turn)
        self._stop = await self._core.queue.stop_of(self._turn)
        try:
            if self._turn.state == "queued":
                await self._send(on_created)
            else:
                self._nudged = self._stale = True
            ending, snapshot = await self._follow(on_created)
        except Refused as error:
            ending, snapshot = Ending(kind="failed", detail=str(error)), NOTHING
        except Unavailable as error:
            await self.show_unreachable(error)
            raise
        await self._finish(ending, snapshot)

    async def show_unreachable(self, error: Unavailable) -> None:
        await self._stage.gather(self._turn)
        tx = self._lease.transaction()
        turn = self._change(tx)
        if stop := await self._core.queue.stop_of(turn):
            # People need not wait for it, but the queue does, or a late abort would hit the next turn.
            detail = f"{self._agent.label} is out of reach, and will be told when it is back."
            self._stage.show_ending(tx, turn, Ending(kind="stopped", detail=detail), NOTHING, self._progress, stop)
            await self._relay.expire(tx, self.session)
        else:
            self._stage.show_unreachable(tx, turn, str(error))
        await self._commit(tx, turn)

    async def _follow(self, on_created: Callable[[str], None]) -> tuple[Ending, Snapshot]:
        while True:
            self._woken.clear()
            if self._nudged:
                await self._heed_people()
            await self._relay_requests()
            if self.look_is_due:
                verdict, snapshot = await self._inspect()
                if isinstance(verdict, Ending):
                    return verdict, snapshot
                await self._act(verdict, on_created)
            await self._count_spending()
            redraw_at = self._drawn_at + self._timing.status_every
            if self._stale and redraw_at <= time.monotonic():
                await self._redraw()
            await wait_for(self._woken, min(self._look_at, redraw_at if self._stale else math.inf) - time.monotonic())

    async def _send(self, on_created: Callable[[str], None]) -> None:
        again = self._turn.state != "queued"
        tx = self._lease.transaction()
        started_at = self._turn.started_at or time.time()
        turn = self._change(tx, state="sending", sends=self._turn.sends + 1, started_at=started_at)
        self._stage.show_working(tx, turn, self._progress, asking=False)
        await self._commit(tx, turn)
        self._drawn_at = time.monotonic()

        for prepare in self._core.hooks.before_turn:
            await prepare(self.session, turn)
        if not self.session.remote_id:
            folder = await self._agent.check_folder(self.session.folder)
            remote_id = await self._agent.create(self.session.but(folder=folder), again=again)
            tx = self._lease.transaction()
            self.session = self._core.sessions.update(tx, self.session, folder=folder, remote_id=remote_id)
            await self._core.store.commit(tx)
            on_created(remote_id)
        for note in self._core.hooks.before_send:
            await note(self.session, turn)
        if self._nudged and await self._core.queue.stop_of(turn):
            return  # starting the agent took long enough for someone to think again

        self._look_at = time.monotonic() + self._timing.check_after_silence
        files = await self._core.queue.files(turn)
        await self._check_lease()
        await self._agent.send(self.session, turn.told, files)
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
            await self._agent.steer(self.session, turn.told)
            card = Card(text="↪️ Passed on. The agent sees it at its next step.")
        except Refused as error:
            card = Card(kind="error", text=str(error))
        tx = self._lease.transaction()
        self._core.queue.remove(tx, self.session, turn)
        self._core.outbox.show(tx, turn.envelope("status", turn.origin), card)
        await self._core.store.commit(tx)

    async def _count_spending(self) -> None:
        if (cost := self._progress.cost) > self._counted:
            tx, self._counted = self._lease.transaction(), cost
            for count in self._core.hooks.on_spending:
                await count(tx, self.session, self._turn, cost)
            if tx.steps:
                await self._core.store.commit(tx)

    async def _relay_requests(self) -> None:
        while self._request_events:
            await self._relay.follow(self.session, self._request_events.popleft(), self._stage.audience)

    async def _inspect(self) -> tuple[Ending | Next, Snapshot]:
        self._look_at = time.monotonic() + self._timing.check_after_silence
        known = await self._relay.waiting(self.session)
        error = self._progress.error  # one that comes during the look is newer than the snapshot
        snapshot = await self._agent.inspect(self.session, self._turn.prompt) if self.session.remote_id else NOTHING
        self._progress.calls.update(snapshot.calls)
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

    async def _act(self, verdict: Next, on_created: Callable[[str], None]) -> None:
        now = time.monotonic()
        self._doubt_since = min(self._doubt_since, now) if verdict is Next.DOUBT else math.inf
        if verdict is Next.SEND:
            await self._send(on_created)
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

    async def _finish(self, ending: Ending, snapshot: Snapshot) -> None:
        core, turn = self._core, self._turn
        for correct in core.hooks.on_ending:
            snapshot = await correct(self.session, turn, snapshot)
        ending, snapshot = core.mask(ending), core.mask(snapshot)
        if self._nudged:
            await self._stage.gather(turn)
            self._stop = await core.queue.stop_of(turn)
        tx = self._lease.transaction()
        core.queue.expect_at(tx, self.session, 0, turn)
        core.queue.remove(tx, self.session, turn)
        self._stage.show_ending(tx, turn, ending, snapshot, self._progress, self._stop)
        await self._relay.expire(tx, self.session)
        core.sessions.update(tx, self.session, cursor=snapshot.cursor or self.session.cursor)
        past = PastTurn(
            id=turn.id,
            author=turn.author,
            prompt=core.mask(turn.prompt.text),
            started_at=turn.started_at,
            ended_at=time.time(),
            ending=ending,
            answer=snapshot.answer,
            steps=snapshot.steps[-MAX_STEPS:],
            changes=snapshot.changes,
            cost=max(snapshot.cost, self._progress.cost),
            context=snapshot.context,
        )
        core.history.add(tx, self.session, past)
        for follow_up in core.hooks.after_turn:
            await follow_up(tx, self.session, turn, past)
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
