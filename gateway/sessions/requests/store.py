"""Where requests are kept. Each change expects the request as it was read, so the first answer wins."""

import time
from collections.abc import Iterable

from bindings.ids import Conversation, derive_id
from bindings.records import Record
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.requests import Ask
from gateway.contracts.settings import Settings
from gateway.sessions.requests.cards import headline, request_card
from gateway.sessions.requests.request import Outcome, Request, request_id
from gateway.state.activity import note_activity
from gateway.state.outbox import Envelope, Outbox
from gateway.state.queues import Queue
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker

KEEP_OPEN = 90 * DAY
"""Limit (operations, seconds): How long an open request is kept."""
KEEP_SETTLED = 14 * DAY
"""Limit (operations, seconds): How long a request is kept once it is settled."""
MAX_OPEN = 10_000
"""Limit (operations): Open requests that can be listed. The oldest drop off the list."""
CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"


class _Settled(Record):
    request: str
    at: float


class RequestStore(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _whereabouts: Whereabouts
    _outbox: Outbox

    def __post_init__(self) -> None:
        self._timing, self.decisions = self._settings.timing, Queue(self._store, "decisions")

    async def get(self, id: str) -> Request | None:
        return await self._store.get(Request, f"request:{id}")

    async def by_code(self, code: str) -> Request | None:
        id = await self._store.redis.get(f"code:{code.upper()}")
        return await self.get(id) if id else None

    async def waiting(self, session: str = "") -> list[Request]:
        """The open requests of one session, or all of them; the oldest first."""
        return await self._store.get_members(Request, f"requests:{session}", "request:")

    async def last_settled(self, conversation: Conversation) -> tuple[Request, float] | None:
        """Of those shown there in the last day, with the time."""
        settled = await self._store.get(_Settled, f"settled:{conversation.key}")
        request = await self.get(settled.request) if settled else None
        return (request, settled.at) if settled and request else None

    async def draft(self, source: str, ask: Ask, session: str = "", turn: str = "", scope: str = "") -> Request:
        """`scope` tells apart asks that have the same id."""
        id = request_id(source, scope + ask.id)
        return Request(
            id=id, code=await self._free_code(), source=source, ask=ask, at=time.time(), session=session, turn=turn
        )

    def open(self, tx: Transaction, request: Request, places: Iterable[Conversation]) -> Request:
        """Store a draft and show it in those places, each with one reminder held for later."""
        request = request.but(copies=tuple(self._copy(request, place) for place in places))
        tx.expect("EXISTS", f"request:{request.id}", equals=0)
        tx.put(f"request:{request.id}", request, KEEP_OPEN)
        tx.put(f"code:{request.code}", request.id, KEEP_OPEN)
        for index in {"", request.session}:
            tx.rank(f"requests:{index}", request.id, request.at, highest=MAX_OPEN)
        for copy in request.copies:
            self._post(tx, request, copy)
        note_activity(tx, session=request.session, person=request.person)
        return request

    def show(self, tx: Transaction, request: Request, place: Conversation) -> None:
        """For one that was opened with no places."""
        copy = self._copy(request, place)
        self._post(tx, request, copy)
        self.update(tx, request, request.but(copies=(copy,)))

    def add_copy(self, tx: Transaction, request: Request, place: Conversation, cause: str = "") -> None:
        """`cause` is the message that asked to see it."""
        copy = self._copy(request, place, cause)
        self._outbox.show(tx, copy, self._card(request))
        self.update(tx, request, request.but(copies=(*request.copies, copy)))

    def update(self, tx: Transaction, before: Request, after: Request) -> None:
        tx.expect("GET", f"request:{before.id}", equals=before.stored)
        self._write(tx, after)

    def settle(self, tx: Transaction, request: Request, outcome: Outcome, *, deliver: bool) -> None:
        """Close it on every copy. With `deliver`, the decision is queued for whoever asked."""
        self.update(tx, request, request.but(outcome=outcome))
        self._close(tx, request, deliver=deliver)

    def close(self, tx: Transaction, request: Request, why: str) -> None:
        """Nobody needs to decide it any more."""
        self.settle(tx, request, Outcome(summary=why), deliver=False)

    def settle_unseen(self, tx: Transaction, draft: Request, outcome: Outcome) -> None:
        tx.expect("EXISTS", f"request:{draft.id}", equals=0)
        self._write(tx, draft.but(outcome=outcome))
        self._close(tx, draft, deliver=True)

    def _post(self, tx: Transaction, request: Request, copy: Envelope) -> None:
        reminder = Card(
            text=f"⏰ Still waiting for you: {headline(self._mask(request.remaining))}",
            kind="request",
            footer=f"Answer above, or see it again with `!inbox {request.code}`",
        )
        if self._timing.editor_first and not copy.cause:
            with self._whereabouts.when_at_desk(tx, copy.conversation):
                self._outbox.show(tx, copy, self._card(request), not_before=request.at + self._timing.editor_first)
        self._outbox.show(tx, copy, self._card(request))
        self._outbox.show(tx, _reminder(copy), reminder, not_before=request.at + self._timing.remind_after)

    def _write(self, tx: Transaction, request: Request) -> None:
        tx.put(f"request:{request.id}", request, KEEP_SETTLED if request.outcome else KEEP_OPEN)
        for copy in request.copies:
            self._outbox.amend(tx, copy, self._card(request))
        note_activity(tx, session=request.session, person=request.person)

    def _close(self, tx: Transaction, request: Request, *, deliver: bool) -> None:
        tx.do("EXPIRE", f"code:{request.code}", DAY)
        for index in {"", request.session}:
            tx.do("ZREM", f"requests:{index}", request.id)
        for copy in request.copies:
            tx.put(f"settled:{copy.conversation.key}", _Settled(request=request.id, at=time.time()), DAY)
            self._outbox.withdraw(tx, _reminder(copy))
            self._outbox.withdraw_if_timed(tx, copy)  # it was answered at the desk, so the phone need never know
        if deliver:
            self.decisions.push(tx, request.id, request.id)

    def _card(self, request: Request) -> Card:
        return request_card(request.but(ask=self._mask(request.ask)))

    def _copy(self, request: Request, place: Conversation, cause: str = "") -> Envelope:
        id = derive_id(request.id, place.key, cause)
        if not cause and request.paused and request.paused.message.conversation == place:
            cause = request.paused.message.id
        return Envelope(id=id, conversation=place, cause=cause, request=request.id, session=request.session)

    async def _free_code(self) -> str:
        """A code stays taken for a day after its request, so that a late answer cannot hit a newer one."""
        for longest in (99, 99, 99, 9_999, 9_999, 999_999):
            number, letter = divmod(await self._store.write("INCR", "codes"), len(CODE_LETTERS))
            code = f"{CODE_LETTERS[letter]}{number % longest + 1}"
            if not await self._store.redis.exists(f"code:{code}"):
                break
        return code


def _reminder(copy: Envelope) -> Envelope:
    return copy.but(id=derive_id(copy.id, "reminder"))
