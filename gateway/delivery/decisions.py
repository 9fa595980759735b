"""Carrying each decision to whoever asked, until it has arrived.

An agent's go under that agent's own lease, since its process may be within reach of that gateway alone.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import NewType

import structlog

from bindings.ids import derive_id
from bindings.sessions import SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.errors import Gone, Refused
from gateway.contracts.requests import Decision
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.replies import past_tense
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.turn import Stop
from gateway.state.audit import Audit
from gateway.state.faults import Fault, contained
from gateway.state.leases import Lease
from gateway.state.outbox import Outbox
from gateway.state.tasks import Lanes, together
from gateway.state.wakeups import Wakeups
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import as_text

log = structlog.get_logger()

Recipient = Callable[[Request, Decision], Awaitable[None]]
Recipients = Mapping[str, Recipient]
"""By the source of the request."""
Served = NewType("Served", str)
"""The source of the one agent whose decisions a sender carries. If empty, it carries all but the agents'."""
_NOT_PASSED_ON = "That answer could not be passed on; an owner can find why in Patchbay's log. Ask for the work again."


class DecisionSender(Component):
    _store: Store
    _wakeups: Wakeups
    _audit: Audit
    _outbox: Outbox
    _sessions: SessionStore
    _queue: TurnQueue
    _requests: RequestStore
    _lease: Lease
    _recipients: Recipients
    _served: Served

    async def run(self) -> None:
        lanes = Lanes("decisions", self._deliver)
        try:
            await self._requests.decisions.watch(self._wakeups, lanes.wake)
        finally:
            await lanes.close()

    async def _deliver(self, id: str) -> None:
        """Each request has a lane to itself."""
        is_waiting, request = await together(self._requests.decisions.items(id), self._requests.get(id))
        agent = request.source if request and request.source.startswith("agent:") else ""
        if not is_waiting or self._served != (agent if agent in self._recipients else ""):
            return
        tx = self._lease.transaction()
        for _ in is_waiting:
            self._requests.decisions.remove(tx, id, id)
        if request and request.outcome and request.outcome.decision and request.source in self._recipients:
            by = request.outcome.person.name if request.outcome.person else "a standing approval"
            self._audit.note(tx, by, _in_full(request, request.outcome.decision), request.code)
            try:
                with contained(request.source):
                    await self._recipients[request.source](request, request.outcome.decision)
            except Gone:
                # An earlier attempt arrived, or the turn is over, or the asker's own report will correct the copies.
                log.info("decision no longer wanted", request=request.id)
            except Refused as error:
                await self._report(tx, request, error)
        await self._store.commit(tx)

    async def _report(self, tx: Transaction, request: Request, error: Refused) -> None:
        """An agent would wait for that answer for ever, so its turn ends."""
        words = _NOT_PASSED_ON if isinstance(error, Fault) else f"That answer was refused. {error}"
        if session := await self._sessions.get(request.session):
            for turn in await self._queue.turns(session):
                if turn.id == request.turn and not await self._queue.stop_of(turn):
                    self._queue.expect_unended(tx, session, turn)
                    self._queue.ask_to_stop(tx, session, turn, Stop(by="Patchbay", error=words))
                    return
        for copy in request.copies:
            self._outbox.show(tx, copy.but(id=derive_id(copy.id, "refused"), request=""), Card(text=f"⚠️ {words}"))


def _in_full(request: Request, decision: Decision) -> str:
    ask, verb = request.ask, past_tense(request.ask, decision.accepted).split()[-1].lower()
    asked = [as_text(ask.title), *ask.targets, *(question.text for question in ask.questions)]
    said = [decision.reason, *(", ".join(answer) for answer in decision.answers)]
    return f"{verb}: {' | '.join(filter(None, asked + said))}"
