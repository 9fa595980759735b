"""Keeping our requests in step with the ones that an agent has open."""

from collections.abc import Collection, Iterable

from bindings.ids import Conversation
from bindings.sessions import Session
from bindings.store import Store, Transaction
from gateway.contracts.agent import Agent
from gateway.contracts.events import Asked, Settled
from gateway.contracts.requests import Ask, Decision
from gateway.sessions.requests.approvals import Approvals
from gateway.sessions.requests.replies import past_tense
from gateway.sessions.requests.request import Outcome, Request, request_id
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.turn import Turn
from gateway.state.leases import Lease
from gateway.toolkit.components import Component


class RequestRelay(Component):
    _store: Store
    _requests: RequestStore
    _approvals: Approvals
    _agent: Agent
    _lease: Lease

    def __post_init__(self) -> None:
        self._source = f"agent:{self._agent.name}"

    async def waiting(self, turn: Turn) -> list[Request]:
        return [request for request in await self._requests.waiting(turn.session) if request.turn == turn.id]

    async def follow(
        self, session: Session, turn: Turn, event: Asked | Settled, places: Iterable[Conversation]
    ) -> None:
        if isinstance(event, Asked):
            await self._raise(session, turn, event.ask, places)
        else:
            await self._settled_there(event)

    async def reconcile(
        self,
        session: Session,
        turn: Turn,
        known: Iterable[Request],
        asks: Collection[Ask],
        places: Collection[Conversation],
    ) -> None:
        """`known` are the requests that were open before the agent was asked for `asks`."""
        for ask in asks:
            await self._raise(session, turn, ask, places)
        for id in {request.id for request in known if request.ask.id not in {ask.id for ask in asks}}:
            if (request := await self._requests.get(id)) and not request.outcome:
                await self._settle(request, Outcome(summary=f"☑️ Answered in {self._agent.label}"))

    async def copy_to(self, turn: Turn, places: Iterable[Conversation]) -> None:
        """Show the open requests in conversations that joined after they were raised."""
        for place in places:
            for request in await self.waiting(turn):
                if not request.is_shown_in(place):
                    tx = self._lease.transaction()
                    self._requests.add_copy(tx, request, place)
                    await self._store.commit(tx)

    async def expire(self, tx: Transaction, turn: Turn) -> None:
        for request in await self.waiting(turn):
            self._requests.close(tx, request, "⌛ No longer needed: the turn ended")

    async def _raise(self, session: Session, turn: Turn, ask: Ask, places: Iterable[Conversation]) -> None:
        if await self._requests.get(request_id(self._source, ask.id)):
            return
        tx = self._lease.transaction()
        draft = await self._requests.draft(self._source, ask, session.key, turn.id)
        if await self._approvals.allow(session, ask):
            outcome = Outcome(summary="✅ Allowed by a standing approval", decision=Decision(accepted=True))
            self._requests.settle_unseen(tx, draft, outcome)
        else:
            self._requests.open(tx, draft, places)
        await self._store.commit(tx)

    async def _settled_there(self, event: Settled) -> None:
        request = await self._requests.get(request_id(self._source, event.ask_id))
        ours = request and request.outcome and request.outcome.decision
        # What the agent acted on is the truth, also when an answer given here came a moment too late.
        if request and (not ours or ours.but(reason="") != event.decision):
            summary = f"{past_tense(request.ask, event.decision.accepted)} in {self._agent.label}"
            await self._settle(request, Outcome(summary=summary, decision=event.decision))

    async def _settle(self, request: Request, outcome: Outcome) -> None:
        tx = self._lease.transaction()
        self._requests.settle(tx, request, outcome, deliver=False)
        await self._store.commit(tx)
