"""Telling the owners, once, that pull requests cannot be followed."""

import time

from bindings.ids import derive_id
from bindings.store import Store
from gateway.contracts.cards import Card
from gateway.contracts.errors import PatchbayError, Refused
from gateway.sessions.notices import Notices
from gateway.state.leases import Lease
from gateway.state.tasks import log_failure
from gateway.toolkit.components import Component

PATIENCE = 15 * 60
"""Limit (pull-requests, seconds): How long a forge can be down before the owners are told."""


class Troubles(Component):
    _store: Store
    _notices: Notices
    _lease: Lease

    def __post_init__(self) -> None:
        self._since: dict[str, float] = {}

    async def note(self, subject: str, error: PatchbayError, *, may_pass: bool = False) -> None:
        log_failure(error, subject)
        is_again, since = subject in self._since, self._since.setdefault(subject, time.monotonic())
        is_lasting = isinstance(error, Refused) and not may_pass
        if is_again and (is_lasting or time.monotonic() - since >= PATIENCE):
            card, tx = Card(text=f"⚠️ Patchbay cannot follow {subject}. {error}"), self._lease.transaction()
            await self._notices.tell(tx, derive_id("cannot follow", subject, type(error).__name__), card)
            await self._store.commit(tx)

    def clear(self, subject: str) -> None:
        self._since.pop(subject, None)
