"""A turn while this gateway follows it: what its agent reports, what people do to it, and its status."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NoReturn

from bindings.ids import Conversation
from bindings.sessions import Session
from bindings.store import Store, Transaction
from gateway.contracts.agent import Agent, Snapshot
from gateway.contracts.cards import Card, File
from gateway.contracts.errors import Gone, Refused, Unavailable
from gateway.contracts.events import Asked, SessionEvent, Settled, Stepped
from gateway.contracts.settings import Settings
from gateway.sessions.access import Access
from gateway.sessions.cards import next_card
from gateway.sessions.drafts import with_draft
from gateway.sessions.file_note import with_file_note
from gateway.sessions.notes import Note, Notes, with_notes
from gateway.sessions.progress import Effect, Progress
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import LOOK_AGAIN_IN_DOUBT, Ending, Next, Stop, Turn, is_held_up, judge
from gateway.state.faults import contained
from gateway.state.leases import Lease
from gateway.state.outbox import Outbox
from gateway.state.tasks import cancellable, together
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.toolkit.tasks import wait_for
from gateway.turns.display import TurnDisplay
from gateway.turns.earlier import EarlierWork, joined
from gateway.turns.files import TurnFiles
from gateway.turns.relay import RequestRelay

NOTHING = Snapshot(state="absent")


class LiveTurn(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _outbox: Outbox
    _access: Access
    _queue: TurnQueue
    _notes: Notes
    _files: TurnFiles
    _relay: RequestRelay
    _earlier_work: EarlierWork
    _agent: Agent
    _lease: Lease
    _new_display: Callable[[str], TurnDisplay]
    session: Session
    turn: Turn
    _waiting_notes: list[Note]
    _listening: dict[str, "LiveTurn"]
    """Who is fed the events of each of the agent's sessions."""

    def __post_init__(self) -> None:
        self.display = self._new_display(self.session.name)
        self.progress, self.counted, self._timing = Progress(), 0.0, self._settings.timing
        self.may_be_working = self.turn.state != "queued" and bool(self.session.remote_id)
        self.earlier: Snapshot | None = None
        if self.turn.state == "queued":
            self.plan(wait=None, fallback="")
        self._request_events: deque[Asked | Settled] = deque()
        self._stop: Stop | None = None
        self._woken, self._stop_is_possible = asyncio.Event(), asyncio.Event()
        self._nudged = self._stale = False
        self._look_at = self._drawn_at = 0.0
        self._doubt_since = math.inf
        self.move_to(self.session)

    @property
    def look_is_due(self) -> bool:
        return self._look_at <= time.monotonic()

    @property
    def _model(self) -> str:
        return self.turn.fallback or self.session.own_model

    def move_to(self, session: Session) -> None:
        """Its first prompt gives a session its id in the agent, and an assistant has one for each person."""
        self._listening.pop(self.session.remote_id, None)
        self.session, self._listening[session.remote_id] = session, self

    def feed(self, event: SessionEvent) -> None:
        if isinstance(event, Stepped):
            event = Stepped(event.session, self._mask(event.step))
        effect = self.progress.feed(event)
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

    def look_within(self, seconds: float) -> None:
        self._look_at = min(self._look_at, time.monotonic() + seconds)

    def nudge(self) -> None:
        """A person did something: stopped, steered, queued or attached."""
        self._nudged = True
        self._woken.set()
        self._stop_is_possible.set()

    async def wait_for_news(self) -> None:
        redraw_at = self._drawn_at + self._timing.status_every if self._stale else math.inf
        await wait_for(self._woken, min(self._look_at, redraw_at) - time.monotonic())
        self._woken.clear()

    async def resume(self) -> None:
        self._nudged = self._stale = True
        await self.last_stop()
        if earlier := await self._earlier_work.of(self.turn):
            self.carry_on_from(earlier)

    def plan(self, **changes: object) -> None:
        """For a turn that has not started. They are stored with the next change."""
        self.turn = self.turn.but(**changes)

    def carry_on_from(self, earlier: Snapshot) -> None:
        self.earlier, self._doubt_since = earlier, math.inf
        self.progress.calls, self.progress.error, self.progress.retry = {}, "", None
        self._note_progress(earlier)

    async def update(self, tx: Transaction, **changes: object) -> None:
        """Commit `tx` with these changes to the turn, and show them."""
        turn = self._change(tx, **changes)
        self.display.show_working(tx, turn, self.progress, asking=False)
        await self._commit(tx, turn)
        self._drawn_at = time.monotonic()

    async def last_stop(self) -> Stop | None:
        """With the audience, it is read again if people may have changed either."""
        if self._nudged:
            self._stop, _ = await together(self._queue.stop_of(self.turn), self.display.find_audience(self.turn))
        return self._stop

    async def is_called_off(self) -> bool:
        """Starting the agent can take long enough for someone to think again."""
        return self._nudged and bool(await self._queue.stop_of(self.turn))

    async def lose_patience_with_a_stop(self) -> NoReturn:
        """It runs beside the calls to the agent, since any of those can hang."""
        stop = self._stop
        while not stop:
            await self._stop_is_possible.wait()
            self._stop_is_possible.clear()
            with cancellable():
                stop = await self._queue.stop_of(self.turn)
        await asyncio.sleep(self._timing.stop_within)
        raise Unavailable(f"{self._agent.label} does not answer.")

    async def note_sending(self, tx: Transaction) -> None:
        started_at = self.turn.started_at or time.time()
        notes = self.turn.notes
        if self.turn.state == "queued":
            self._notes.expect(tx, self.session.key, self._waiting_notes)
            notes = tuple(note.id for note in self._waiting_notes if note.goes_with(self.turn))
            if self.turn.places:
                self.display.show_started(tx, self.turn)
        sends = self.turn.sends + 1
        await self.update(tx, state="sending", sends=sends, started_at=started_at, notes=notes, model=self._model)

    async def send(self, files: Sequence[File], note: str = "") -> None:
        self._look_at = time.monotonic() + self._timing.check_after_silence
        before, self.may_be_working = self.may_be_working, True
        prompt = self.turn.latest
        if not self.turn.sequel:
            prompt = prompt.but(text=with_notes(self.turn, self._waiting_notes))
        try:
            await self._agent.send(self.session.but(model=self._model), with_file_note(prompt, note), files)
        except Refused:
            self.may_be_working = before
            raise
        await self._note_running()

    async def catch_up(self) -> tuple[Ending | Next, Snapshot]:
        """Act on what people and the agent have done, as far as that neither ends the turn nor sends it again."""
        if self._nudged:
            await self._heed_people()
        await self._relay_requests()
        if not self.look_is_due:
            return Next.WAIT, NOTHING
        verdict, snapshot = await self._inspect()
        now = time.monotonic()
        self._doubt_since = min(self._doubt_since, now) if verdict is Next.DOUBT else math.inf
        if verdict is Next.WAIT:
            self._stale = True
            if self.turn.state == "sending":
                await self._note_running()
                self.nudge()
        elif verdict in (Next.DOUBT, Next.ABORT):
            if verdict is Next.ABORT:
                await self.check_lease()
                await self._agent.stop(self.session)
            self.look_within(LOOK_AGAIN_IN_DOUBT)
        elif verdict is Next.LIMIT and self.turn.state == "sending":
            await self._note_running()
        elif self.turn.state == "sending" and self.turn.notes and snapshot.state == "answered":
            await self._note_running()  # it arrived and ended while no gateway watched
        return verdict, snapshot

    async def redraw_if_due(self) -> None:
        if self._stale and self._drawn_at + self._timing.status_every <= time.monotonic():
            await self._redraw()

    async def show_unreachable(self, error: Unavailable) -> None:
        await self.display.find_audience(self.turn)
        turn = self._change(tx := self._lease.transaction(), wait=self.turn.wait)
        self.display.show_unreachable(tx, turn, error)
        await self._commit(tx, turn)

    async def check_lease(self) -> None:
        """The agent cannot: after a freeze, a late prompt would run again, and a late abort would hit the next turn."""
        await self._store.commit(self._lease.transaction())

    async def _heed_people(self) -> None:
        self._nudged = False
        audience = dict(self.display.audience)
        await self.display.find_audience(self.turn)
        if self.display.audience != audience:
            await self._redraw()
        await self._relay.copy_to(self.turn, self.display.audience)
        if not self._stop and (stop := await self._queue.stop_of(self.turn)):
            self._stop = stop
            self.look()
        if self.turn.wait:  # they may have chosen another model
            self.look()
        if self.turn.state == "running" and not self._stop:
            for turn in (await self._queue.turns(self.session))[1:]:
                if turn.steers and turn.origin:
                    await self._offer(turn, turn.origin)

    async def _offer(self, turn: Turn, origin: Conversation) -> None:
        if why := self._why_not_steer(turn):
            await self._leave_queued(turn, origin, why)
        elif (await self._agent.inspect(self.session, self.turn.latest)).state in ("working", "answered"):
            await self._steer(turn, origin)
        else:  # it would start the agent afresh, and its answer would pass for that of a turn that was cut off
            self._nudged = True
            self.look()

    def _why_not_steer(self, turn: Turn) -> str:
        if self.session.kind == "assistant" and turn.person != self.turn.person:  # it acts with that person's rights
            return "The assistant is working for someone else."
        if self.turn.wait:
            return "That turn waits for a model's limit."
        if self.turn.prompt.kind == "compact":
            return "The session is being compacted."
        if turn.prompt.kind != "text":
            return "A command cannot join a running turn."
        return ""

    async def _leave_queued(self, turn: Turn, origin: Conversation, why: str) -> None:
        """It goes ahead of all that wait, and behind those that were hurried before it."""
        others = [each for each in (await self._queue.turns(self.session))[1:] if each.id != turn.id]
        passed = next((each for each in others if each.steers or not each.hurried), None)
        self._queue.move(tx := self._lease.transaction(), self.session, turn, passed, steers=False, hurried=True)
        self._outbox.show(tx, turn.envelope("status", origin), next_card(turn, why))
        await self._store.commit(tx)

    async def _steer(self, turn: Turn, origin: Conversation) -> None:
        try:
            await self._access.require_author(Transaction(), turn)
            with contained(self._agent.label):
                files = await self._files.hand_over(self.session, turn, steering=True)
                if turn.files and not await self._queue.holds(turn.id):  # it was cancelled while they were saved
                    return
                await self.check_lease()
                await self._agent.steer(self.session.but(model=self._model), with_file_note(turn.told, files.text))
            card = Card(text="↪️ Passed on. The agent sees it at its next step.")
        except Refused as error:
            if isinstance(error, Gone):  # the work has just ended, so this runs by itself
                return
            if turn.hurried:  # its author's rights are checked again before it runs
                await self._leave_queued(turn, origin, f"{self._agent.label} could not take it mid-turn.")
                return
            card = with_draft(Card(kind="error", text=str(error)), await self._queue.draft_of(turn))
        self._queue.remove(tx := self._lease.transaction(), self.session, turn, has_joined=card.kind != "error")
        self._outbox.show(tx, turn.envelope("status", origin), card)
        await self._store.commit(tx)

    async def _relay_requests(self) -> None:
        while self._request_events:
            await self._relay.follow(self.session, self.turn, self._request_events.popleft(), self.display.audience)

    async def _inspect(self) -> tuple[Ending | Next, Snapshot]:
        self._look_at = time.monotonic() + self._timing.check_after_silence
        error = self.progress.error  # one that comes during the look is newer than the snapshot
        snapshot = await self._agent.inspect(self.session, self.turn.latest) if self.session.remote_id else NOTHING
        self._note_progress(snapshot := joined(self.earlier, snapshot))
        if not self._stop and is_held_up(self.turn, snapshot, long_from=time.time() + self._timing.long_wait):
            return Next.LIMIT, snapshot
        patience = self._timing.interrupted_after / (3 if self._stop else 1)
        doubted_enough = time.monotonic() - self._doubt_since >= patience or not self.session.remote_id
        verdict = judge(
            self.turn,
            snapshot,
            error=error,
            stopping=bool(self._stop),
            doubted_enough=doubted_enough,
            tells_repeats=self._agent.tells_repeats,
        )
        if isinstance(verdict, Ending):
            self._request_events = deque(event for event in self._request_events if isinstance(event, Settled))
        known = await self._relay.waiting(self.turn) if verdict is Next.WAIT else []  # before any that came since
        await self._relay_requests()
        if verdict is Next.WAIT:
            await self._relay.reconcile(self.session, self.turn, known, snapshot.asks, self.display.audience)
        return verdict, snapshot

    def _note_progress(self, snapshot: Snapshot) -> None:
        self.progress.calls.update(snapshot.calls)
        self.progress.unpriced.update(snapshot.unpriced)
        for step in snapshot.steps:
            self.progress.note(self._mask(step))

    async def _note_running(self) -> None:
        self._notes.forget(tx := self._lease.transaction(), self.turn, self._waiting_notes)
        await self._commit(tx, self._change(tx, state="running"))

    async def _redraw(self) -> None:
        self._stale, self._drawn_at = False, time.monotonic()
        if not self._stop:
            turn = self._change(tx := self._lease.transaction())
            self.display.show_working(tx, turn, self.progress, asking=bool(await self._relay.waiting(turn)))
            await self._commit(tx, turn)

    def _change(self, tx: Transaction, **changes: object) -> Turn:
        places = tuple(dict.fromkeys([*self.turn.places, *self.display.audience]))
        if not changes and places == self.turn.places:
            self._queue.expect_at(tx, self.session, 0, self.turn)
            return self.turn
        return self._queue.change_head(tx, self.session, self.turn, places=places, **changes)

    async def _commit(self, tx: Transaction, turn: Turn) -> None:
        await self._store.commit(tx)
        self.turn = turn
