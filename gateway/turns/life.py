"""A turn's life, from the head of its session's queue: it is admitted, sent, followed and ended.

Any failure drops the `LiveTurn`, and a new one carries on from Redis.
"""

import asyncio
from contextlib import suppress

import structlog

from bindings.ids import derive_id
from bindings.sessions import KEEP_UNUSED, Session, SessionStore
from bindings.store import Store, Transaction
from gateway.assistant.upkeep import AssistantUpkeep
from gateway.contracts.agent import Agent, Snapshot
from gateway.contracts.cards import Card
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.projects.changes.footprints import Footprints
from gateway.projects.checks.queue import CheckQueue
from gateway.projects.drafts.drafters import Drafters
from gateway.projects.pulls.records import look_soon
from gateway.projects.ready.file_secrets import FileSecrets
from gateway.projects.transfer.linked_files import LinkedFiles
from gateway.sessions.access import Access
from gateway.sessions.agents import Agents
from gateway.sessions.backlog import Backlog
from gateway.sessions.file_note import FileNote
from gateway.sessions.history import History
from gateway.sessions.holds import Holds
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import LOOK_AGAIN_IN_DOUBT, Ending, Next, Turn
from gateway.spending.enforcer import CapEnforcer
from gateway.state.faults import MAX_FAULTS, Fault, contained
from gateway.state.leases import Lease
from gateway.state.outbox import Envelope, Outbox
from gateway.state.tasks import together
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.toolkit.steps import cut_short
from gateway.toolkit.tasks import first_to_end
from gateway.turns.closing import add_each, cost_of, measured, optional, past_turn
from gateway.turns.earlier import EarlierWork, joined
from gateway.turns.edits import MessageEdits
from gateway.turns.files import TurnFiles
from gateway.turns.limits import TurnLimits
from gateway.turns.live import NOTHING, LiveTurn
from gateway.turns.outside import OutsideTurns
from gateway.turns.owed_stops import OwedStops
from gateway.turns.relay import RequestRelay

log = structlog.get_logger()


class TurnLife(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _agents: Agents
    _outbox: Outbox
    _sessions: SessionStore
    _access: Access
    _queue: TurnQueue
    _backlog: Backlog
    _history: History
    _holds: Holds
    _footprints: Footprints
    _secrets: FileSecrets
    _linked_files: LinkedFiles
    _files: TurnFiles
    _drafters: Drafters
    _checks: CheckQueue
    _enforcer: CapEnforcer
    _assistants: AssistantUpkeep
    _edits: MessageEdits
    _relay: RequestRelay
    _limits: TurnLimits
    _earlier: EarlierWork
    _owed: OwedStops
    _outside: OutsideTurns
    _agent: Agent
    _lease: Lease

    def __post_init__(self) -> None:
        self._has_warned = False

    async def drive(self, live: LiveTurn) -> None:
        """Returns when the queue must be read again. Raises Unavailable if the turn must wait."""
        try:
            with contained(self._agent.label):
                tx = self._lease.transaction()
                if live.turn.state != "queued":
                    await live.resume()
                elif not await self._admit(live, tx):
                    return
                ending, snapshot = await first_to_end(self._follow(live, tx), live.lose_patience_with_a_stop())
                await self._end(live, ending, await self._measured(live, snapshot))
        except Refused as error:
            await self._end_unheard(live, Ending(kind="failed", detail=str(error)))
        except Unavailable as error:
            if not await self._queue.stop_of(live.turn):
                await live.show_unreachable(error)
                raise
            detail = f"{self._agent.label} is out of reach, and will be told when it is back."
            await self._end_unheard(live, Ending(kind="stopped", detail=detail if live.may_be_working else ""))

    async def _admit(self, live: LiveTurn, tx: Transaction) -> bool:
        """False if the queue must be read again. What must last until the turn is sent goes into `tx`.

        The first two steps commit what they do, also if a later one refuses the turn.
        """
        session, turn = live.session, live.turn
        was_owed, was_edited, _, cap, _, (held, rests) = await together(
            self._owed.pay(session),
            self._edits.last_look(tx, session, turn),
            self._access.require_author(tx, turn),
            self._enforcer.reached(session),
            live.display.find_audience(turn),
            together(self._holds.obstacle(tx, session), self._limits.rests()),
        )
        if was_owed:
            self._outside.notice(session.remote_id)
        if was_owed or was_edited or await self._outside.goes_first(session) or await self._warn_once(session, turn):
            return False
        if held:
            raise held
        if cap:
            raise Unavailable(await self._enforcer.hold(self._lease.transaction(), cap, turn))
        await self._limits.admit(live, rests)
        return True

    async def _warn_once(self, session: Session, turn: Turn) -> bool:
        """Of how the agent is set up. True if it was asked, which can take so long that all must be read again."""
        if self._has_warned or not turn.by_owner or not turn.origin:
            return False
        tx = self._lease.transaction()
        with suppress(Refused), contained(self._agent.label):  # the turn itself is about to say why
            for warning in await self._agent.warnings(await self._agents.folder_of(session)):
                id = derive_id("warning", self._agent.name, warning)
                with tx.once(id, KEEP_UNUSED):
                    self._outbox.show(tx, Envelope(id=id, conversation=turn.origin), Card(text=f"⚠️ {warning}"))
            await self._store.commit(tx)
            self._has_warned = True
        return self._has_warned

    async def _send(self, live: LiveTurn, tx: Transaction) -> None:
        """The last step before the prompt is a commit, which proves that the lease is still ours."""
        again = live.turn.state != "queued"
        if live.session.remote_id and live.session.kind != "assistant" and not again:
            files = await self._files.hand_over(live.session, live.turn)
            await self._take_snapshot(live)
            await live.note_sending(tx)
        else:  # preparing leaves traces in the agent, so it must be stored first that the turn is being sent
            await live.note_sending(tx)
            await self._prepare(live, again=again)
            has_files = not live.turn.sequel or live.turn.is_restated
            files = await self._files.hand_over(live.session, live.turn) if has_files else FileNote()
            if not live.turn.sequel:
                await self._take_snapshot(live)
            if await live.is_called_off():
                return
            await live.check_lease()
        await live.send(files.inline, files.text)
        log.info("prompted", turn=live.turn.id, session=live.turn.session)

    async def _take_snapshot(self, live: LiveTurn) -> None:
        with optional(live.turn):
            await together(self._footprints.mark(live.session, live.turn), self._secrets.look_again(live.session))

    async def _measured(self, live: LiveTurn, snapshot: Snapshot) -> Snapshot:
        measuring = measured(self._footprints, live.session, live.turn, snapshot)
        return (await together(measuring, self._secrets.look_again(live.session)))[0]

    async def _prepare(self, live: LiveTurn, *, again: bool) -> None:
        if live.session.kind == "assistant":
            await self._assistants.prepare(live.session, live.turn)
        session = await self._sessions.get(live.session.key) or live.session
        if not session.remote_id:
            folder = await self._agent.check_folder(session.folder)
            remote_id = await self._agent.create(session.but(folder=folder), again=again)
            session = self._sessions.update(
                tx := self._lease.transaction(), session, folder=folder, remote_id=remote_id
            )
            await self._store.commit(tx)
        live.move_to(session)

    async def _follow(self, live: LiveTurn, admitted: Transaction) -> tuple[Ending, Snapshot]:
        faults = 0
        while True:
            try:
                with contained(self._agent.label):
                    if live.turn.state == "queued":
                        await self._send(live, admitted.sibling())
                    verdict, snapshot = await live.catch_up()
                    if verdict is Next.LIMIT:
                        verdict = await self._limits.get_past(live, snapshot)
                    if isinstance(verdict, Ending):
                        return verdict, snapshot
                    if verdict is Next.SEND:
                        await self._access.require_author(tx := self._lease.transaction(), live.turn)
                        await self._send(live, tx)
                    await self._count_spending(live)
                    await live.redraw_if_due()
                faults = 0
            except Fault:  # one odd reply is no reason to throw the work away
                if (faults := faults + 1) == MAX_FAULTS:
                    raise
                await asyncio.sleep(LOOK_AGAIN_IN_DOUBT)
                live.look()
            await live.wait_for_news()

    async def _count_spending(self, live: LiveTurn) -> None:
        if (cost := cost_of(self._settings.budget, live.progress)).dollars > live.counted:
            await self._enforcer.count(tx := self._lease.transaction(), live.session, live.turn, cost)
            if tx.steps:
                await self._store.commit(tx)
            live.counted = cost.dollars

    async def _end_unheard(self, live: LiveTurn, ending: Ending) -> None:
        """Without the agent's word, so whatever it may still be doing is stopped afterwards."""
        live.nudge()
        seen = live.progress.steps.values() or await self._history.steps_so_far(live.turn.id)
        steps = cut_short(seen)
        snapshot = joined(live.earlier, NOTHING.but(steps=steps))
        if ending.kind == "failed":  # a stop does not wait for a workspace that may be as far out of reach as its agent
            snapshot = await self._measured(live, snapshot)
        await self._end(live, ending, snapshot, owes_a_stop=live.may_be_working)

    async def _end(self, live: LiveTurn, ending: Ending, snapshot: Snapshot, *, owes_a_stop: bool = False) -> None:
        """All that follows from the ending is committed together with it."""
        session, turn, stop, tx = live.session, live.turn, await live.last_stop(), self._lease.transaction()
        if ending.kind == "stopped" and stop and stop.error:
            ending = Ending(kind="failed", detail=stop.error)
        past = self._mask(past_turn(turn, ending, snapshot, cost_of(self._settings.budget, live.progress, snapshot)))
        past, enclosures = await self._linked_files.gather(session, past)
        self._queue.expect_at(tx, session, 0, turn)
        self._queue.remove(tx, session, turn)
        # Whoever prompted in the agent's own interface can see the work there.
        if owes_a_stop and (stop or turn.prompt.kind != "outside"):
            self._owed.queue.push(tx, session.key, turn.to_json())
        else:
            self._earlier.forget(tx, turn)
        self._limits.settle(tx, session, turn, ending)
        as_draft = await self._drafters.ending(tx, session, turn, past, live.display.audience)
        await live.display.show_ending(tx, turn, past, live.progress, stop, enclosures.added_to, as_draft)
        # An owed stop that was paid beside the admission has moved the cursor since `session` was read.
        self._sessions.update(tx, session, **({"cursor": snapshot.cursor} if snapshot.cursor else {}))
        self._history.add(tx, session, past)
        self._history.count(tx, turn, past)
        if session.kind == "builder":
            look_soon(tx, session.name)
        await add_each(
            tx,
            turn,
            lambda own: self._relay.expire(own, turn),
            lambda own: self._checks.notice(own, session, turn, past, live.display.audience),
            lambda own: self._backlog.settle(own, session, turn, ending, stop, live.display.audience),
            lambda own: self._assistants.wind_up(own, session, turn, past),
            lambda own: self._enforcer.settle(own, session, turn, past),
        )
        await self._store.commit(tx)
        log.info("ended", turn=turn.id, ending=ending.kind)
