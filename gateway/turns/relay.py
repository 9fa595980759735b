"""Keeping our requests in step with the ones that an agent has open."""

from collections.abc import Collection, Iterable

from bindings.ids import Conversation
from bindings.sessions import Session
from bindings.store import Transaction
from gateway.app.core import Core
from gateway.contracts.agent import Agent
from gateway.contracts.events import Asked, Settled
from gateway.contracts.requests import Ask, Decision
from gateway.sessions.requests.replies import past_tense
from gateway.sessions.requests.request import Outcome, Request, request_id
from gateway.state.leases import Lease


class Relay:
    def __init__(self, core: Core, agent: Agent, lease: Lease, turn_id: str) -> None:
        self._core, self._agent, self._lease, self._turn_id = core, agent, lease, turn_id
        self._desk, self._source = core.desk, f"agent:{agent.name}"

    async def waiting(self, session: Session) -> list[Request]:
        return [request for request in await self._desk.waiting(session.key) if request.turn == self._turn_id]

    async def follow(self, session: Session, event: Asked | Settled, places: Iterable[Conversation]) -> None:
        if isinstance(event, Asked):
            await self._raise(session, event.ask, places)
        else:
            await self._settled_there(event)

    async def reconcile(
        self, session: Session, known: Iterable[Request], asks: Collection[Ask], places: Collection[Conversation]
    ) -> None:
        """`known` are the requests that were open before the agent was asked for `asks`."""
        for ask in asks:
            await self._raise(session, ask, places)
        for id in {request.id for request in known if request.ask.id not in {ask.id for ask in asks}}:
            if (request := await self._desk.get(id)) and not request.outcome:
                await self._settle(request, Outcome(summary=f"☑️ Answered in {self._agent.label}"))

    async def copy_to(self, session: Session, places: Iterable[Conversation]) -> None:
        """Show the open requests in conversations that joined after they were raised."""
        for place in places:
            for request in await self.waiting(session):
                if not request.is_shown_in(place):
                    tx = self._lease.transaction()
                    self._desk.add_copy(tx, request, place)
                    await self._core.store.commit(tx)

    async def expire(self, tx: Transaction, session: Session) -> None:
        for request in await self.waiting(session):
            self._desk.settle(tx, request, Outcome(summary="⌛ No longer needed: the turn ended"), deliver=False)

    async def _raise(self, session: Session, ask: Ask, places: Iterable[Conversation]) -> None:
        if await self._desk.get(request_id(self._source, ask.id)):
            return
        tx = self._lease.transaction()
        draft = await self._desk.draft(self._source, ask, session.key, self._turn_id)
        if await self._core.approvals.allow(session, ask):
            outcome = Outcome(summary="✅ Allowed by a standing approval", decision=Decision(accepted=True))
            self._desk.settle_unseen(tx, draft, outcome)
        else:
            self._desk.open(tx, draft, places)
        await self._core.store.commit(tx)

    async def _settled_there(self, event: Settled) -> None:
        request = await self._desk.get(request_id(self._source, event.ask_id))
        ours = request and request.outcome and request.outcome.decision
        # What the agent acted on is the truth, also when an answer given here came a moment too late.
        if request and (not ours or ours.but(reason="") != event.decision):
            summary = f"{past_tense(request.ask, event.decision.accepted)} in {self._agent.label}"
            await self._settle(request, Outcome(summary=summary, decision=event.decision))

    async def _settle(self, request: Request, outcome: Outcome) -> None:
        tx = self._lease.transaction()
        self._desk.settle(tx, request, outcome, deliver=False)
        await self._core.store.commit(tx)
