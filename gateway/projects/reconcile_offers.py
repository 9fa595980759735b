"""Offering the reconcile: once for what is new, and never more than one offer at a time."""

import time
from collections.abc import Sequence

from bindings.ids import derive_id
from bindings.records import Guarded
from bindings.sessions import KEEP_UNUSED
from bindings.store import Store, Transaction
from gateway.contracts.requests import Ask
from gateway.projects.reconcile import Drift, numbered, question, version_of
from gateway.sessions.notices import Notices
from gateway.sessions.requests.paused import PausedCommands
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.store import RequestStore
from gateway.state.inbox import Deferred, InboxEntry
from gateway.toolkit.components import Component

_KEY = "reconcile-offer"


class _Offer(Guarded):
    listed: str = ""
    """Stands for the list as it was last compared."""
    known: tuple[str, ...] = ()
    """The differences that an owner has been asked about, for as long as they last."""
    version: str = ""
    request: str = ""


class ReconcileOffers(Component):
    _store: Store
    _requests: RequestStore
    _paused: PausedCommands
    _notices: Notices

    async def has_seen(self, listed: str) -> bool:
        return (await self._last()).listed == listed

    async def is_open(self) -> bool:
        return await self._open(await self._last()) is not None

    async def follow(self, tx: Transaction, found: Sequence[Drift], listed: str) -> None:
        """Offer if there is news. An open offer that no longer holds is replaced, or closed."""
        last, items = await self._last(), numbered(found)
        is_stale = last.version != version_of(items) and await self._open(last)
        offer = last.but(listed=listed, known=_known(found))
        if is_stale or not set(offer.known) <= set(last.known):
            offer = await self._ask(tx, offer, found)
        _put(tx, last, offer)

    async def renew(self, tx: Transaction, found: Sequence[Drift]) -> None:
        last = await self._last()
        _put(tx, last, await self._ask(tx, last.but(known=_known(found)), found))

    async def note_asked(self, found: Sequence[Drift]) -> None:
        """`!reconcile` asks by itself, and so takes the offer's place."""
        last, tx = await self._last(), Transaction()
        if request := await self._open(last):
            self._requests.close(tx, request, "Replaced by `!reconcile`")
        _put(tx, last, last.but(known=_known(found)))
        await self._store.commit(tx)

    async def _ask(self, tx: Transaction, offer: _Offer, found: Sequence[Drift]) -> _Offer:
        items = numbered(found)
        if request := await self._open(offer):
            self._requests.close(tx, request, "Replaced by a newer offer" if items else "No longer needed")
        if not items:
            return offer
        version, places = version_of(items), await self._notices.owners_homes()
        id = derive_id(version, time.time())
        title = f"The project list has changed, and the workspace differs from it. {question(items, found)}"
        entry = InboxEntry.calling(id, Deferred(name="offer chats", arguments=(version,)), places[0])
        request = await self._paused.pause(tx, entry, Ask(id=id, kind="confirmation", title=title), places)
        return offer.but(version=version, request=request.id)

    async def _last(self) -> _Offer:
        return await self._store.get(_Offer, _KEY) or _Offer()

    async def _open(self, offer: _Offer) -> Request | None:
        request = await self._requests.get(offer.request) if offer.request else None
        return request if request and not request.outcome else None


def _known(found: Sequence[Drift]) -> tuple[str, ...]:
    return tuple(derive_id(item.text) for item in found if item.apply)


def _put(tx: Transaction, last: _Offer, offer: _Offer) -> None:
    tx.expect("GET", _KEY, equals=last.stored)
    tx.put(_KEY, offer, KEEP_UNUSED)
