"""Taking a turn past a provider's limit: on to a fallback, or through a wait.

An agent that would wait by itself is stopped, so that the wait is in Redis alone and outlives every restart.
"""

import time

from bindings.ids import derive_id
from bindings.sessions import Session, SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.agent import Agent, Limit, Snapshot
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.sessions.limit_cards import given_up
from gateway.sessions.limits import LONGEST_LIMIT, Lineup, ModelLimits, Rest, Rests
from gateway.sessions.turn import LOOK_AGAIN_IN_DOUBT, Ending, Next, Sequel, Turn, Wait
from gateway.state.leases import Lease
from gateway.state.tasks import together
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker
from gateway.turns.earlier import EarlierWork, cut_off
from gateway.turns.live import LiveTurn
from gateway.turns.relay import RequestRelay

MAX_STALLS = 30
"""Limit (agents): Times in a row that a turn meets a provider's limit, with no progress, before it fails."""
LONGEST_PAUSE = 12
"""In multiples of the first. With the default, that is an hour, and a turn gives up after about a day."""


class TurnLimits(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _sessions: SessionStore
    _limits: ModelLimits
    _earlier: EarlierWork
    _relay: RequestRelay
    _agent: Agent
    _lease: Lease

    async def rests(self) -> Rests:
        return await self._limits.rests(self._agent.name)

    async def admit(self, live: LiveTurn, rests: Rests) -> None:
        """Choose the model of a turn that is about to start. Raises Unavailable while none is free."""
        if not rests:
            return
        lineup = await self._limits.lineup(live.session, rests)
        if (model := lineup.free(or_worth_a_try=True)) is None:
            wait = lineup.wait(since=live.turn.prompt.at)
            if live.turn.unseen:  # nobody would know what the prompts behind it wait for
                raise Refused(given_up(wait.limit))
            live.plan(wait=wait)
            raise Unavailable("No model is free.")
        if model != lineup.models[0]:
            live.move_to(self._remember_default(tx := self._lease.transaction(), live.session, lineup.models[0]))
            await self._store.commit(tx)
            live.plan(fallback=model)

    async def get_past(self, live: LiveTurn, snapshot: Snapshot) -> Ending | Next:
        """One step, which can be taken again. `snapshot` covers the whole turn."""
        if live.turn.prompt.kind == "outside":
            return await self._only_tell(live, snapshot)
        if not live.turn.wait and snapshot.limit:
            await self._meet(live, snapshot, snapshot.limit)
        turn, wait, is_working = live.turn, live.turn.wait, snapshot.state == "working"
        assert wait
        if is_working and (wait.is_halted or (snapshot.is_taken_over and not snapshot.limit)):
            return await self._leave_to_the_agent(live)

        stored, rests = await together(self._sessions.get(live.session.key), self.rests())
        live.move_to(stored or live.session)
        lineup = await self._limits.lineup(live.session, rests)
        is_stuck = wait.limit.is_pinned and wait.limit.model in rests
        model = None if is_stuck else lineup.free()
        gives_up = turn.stalls >= MAX_STALLS or (turn.unseen and model is None)
        if model is None and not gives_up:
            awaited = Lineup((wait.limit.model,), rests) if is_stuck else lineup
            await self._wait(live, awaited.wait(wait.since, wait.limit).but(is_halted=not is_working))
        if is_working:
            await live.check_lease()
            await self._agent.stop(live.session)
            live.look_within(LOOK_AGAIN_IN_DOUBT)
        elif gives_up:
            return Ending(kind="failed", detail=given_up(wait.limit))
        elif model is not None:
            await self._go_on(live, snapshot, wait, lineup, model)
            return Next.SEND
        return Next.WAIT

    def settle(self, tx: Transaction, session: Session, turn: Turn, ending: Ending) -> None:
        """Once the agent is back on its own default, it need not be named. An assistant has several sessions there."""
        is_back = turn.prompt.kind == "text" and turn.model in ("", session.usual_model)
        if session.usual_model and ending.kind == "answered" and is_back and session.kind != "assistant":
            self._sessions.update(tx, session, usual_model="")

    async def _meet(self, live: LiveTurn, snapshot: Snapshot, limit: Limit) -> None:
        """It is stored before the agent is stopped, or a restart would take that for a person's stop."""
        turn, now, tx = live.turn, time.time(), self._lease.transaction()
        got_further = len(snapshot.steps) > len(live.earlier.steps if live.earlier else ())
        stalls = 1 if got_further else turn.stalls + 1
        sent_with = turn.model or await self._limits.first_choice(live.session.but(model="", usual_model=""))
        # An end that has passed while no gateway watched is believed once.
        is_over = 0 < limit.ends_at <= now and stalls == 1
        limit = self._believed(limit, now).but(model=limit.model or sent_with)
        pause = self._settings.timing.limit_retry * min(2 ** (stalls - 1), LONGEST_PAUSE)
        if not is_over:
            models = {limit.model} if limit.is_pinned else {limit.model, sent_with}
            await self._limits.note(tx, self._agent.name, models, Rest(limit=limit, until=limit.ends_at or now + pause))
        if not turn.model:
            self._remember_default(tx, live.session, sent_with)
        await self._relay.expire(tx, turn)
        await live.update(tx, wait=Wait(limit=limit, since=now), stalls=stalls, notice=turn.notice + (stalls == 1))

    def _believed(self, limit: Limit, now: float) -> Limit:
        return self._mask(limit).but(ends_at=limit.ends_at if now < limit.ends_at < now + LONGEST_LIMIT else 0)

    async def _wait(self, live: LiveTurn, wait: Wait) -> None:
        """Tries that nobody asked for, at a limit with no known end, share one message."""
        turn, before = live.turn, live.turn.wait
        assert before
        is_told = before.is_told or wait.until - wait.since >= self._settings.timing.long_wait
        if (wait := wait.but(is_told=is_told)) != before:
            is_news = is_told and not before.is_told and not wait.is_a_guess
            await live.update(self._lease.transaction(), wait=wait, notice=turn.notice + is_news)
        live.look_within(wait.until - time.time())

    async def _go_on(self, live: LiveTurn, snapshot: Snapshot, wait: Wait, lineup: Lineup, model: str) -> None:
        turn, tx, now = live.turn, self._lease.transaction(), time.time()
        fallback = model if model != lineup.models[0] else ""
        session = self._sessions.update(tx, live.session, cursor=snapshot.cursor or live.session.cursor)
        self._earlier.keep(tx, turn, earlier := self._mask(cut_off(snapshot, max(snapshot.cost, live.progress.cost))))
        live.display.close_wait(tx, turn, f"The turn went on{f' with {code(model)}' if model else ''}.")
        if fallback and fallback != turn.fallback and not wait.is_told:
            live.display.show_fallback(tx, turn, wait, fallback)
        sequel = Sequel(
            id=derive_id(turn.latest.id, "sequel"),
            at=now,
            handover=wait.limit.handover,
            restates=not snapshot.steps,
        )
        stalls = 0 if now < wait.until else turn.stalls  # a person cut the wait short, and is told how that goes
        changes = {"sequel": sequel, "fallback": fallback, "stalls": stalls}
        await live.update(tx, wait=None, state="sending", sends=0, **changes)
        live.move_to(session)
        live.carry_on_from(earlier)

    def _remember_default(self, tx: Transaction, session: Session, model: str) -> Session:
        """An agent may take the last model that it was given for the session's default."""
        return session if session.own_model else self._sessions.update(tx, session, usual_model=model)

    async def _leave_to_the_agent(self, live: LiveTurn) -> Next:
        """It works again, and not at our word."""
        live.display.close_wait(tx := self._lease.transaction(), live.turn, f"The turn went on in {self._agent.label}.")
        await live.update(tx, wait=None)
        live.look()
        return Next.WAIT

    async def _only_tell(self, live: LiveTurn, snapshot: Snapshot) -> Next:
        """Whoever prompted in the agent's own interface chose the model there, and sees the agent wait."""
        if not (snapshot.limit and snapshot.state == "working"):
            return await self._leave_to_the_agent(live)
        limit, now, told = self._believed(snapshot.limit, time.time()), time.time(), live.turn.wait
        if limit.ends_at and not (told and told.until == limit.ends_at):
            wait = Wait(limit=limit, since=now, until=limit.ends_at, is_told=True)
            await live.update(self._lease.transaction(), wait=wait, notice=live.turn.notice + (not told))
        return Next.WAIT
