"""Noticing changes to the project list, whoever made them."""

import asyncio

from bindings.ids import derive_id
from bindings.projects import LIST_PATH
from bindings.store import DAY, Store
from gateway.contracts.errors import PatchbayError
from gateway.contracts.settings import Settings
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import Projects
from gateway.projects.reconcile import Reconciler
from gateway.projects.reconcile_offers import ReconcileOffers
from gateway.projects.settling import CutShort
from gateway.sessions.access import Access
from gateway.sessions.agents import Agents
from gateway.state import activity
from gateway.state.inbox import Deferred, Inbox, InboxEntry
from gateway.state.leases import Lease
from gateway.state.tasks import log_failure
from gateway.state.wakeups import Wakeups
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.components import Component


class ListWatcher(Component):
    _settings: Settings
    _store: Store
    _wakeups: Wakeups
    _agents: Agents
    _whereabouts: Whereabouts
    _inbox: Inbox
    _access: Access
    _orchestrator: Orchestrator
    _projects: Projects
    _reconciler: Reconciler
    _offers: ReconcileOffers

    def __post_init__(self) -> None:
        self._seen = self._cut = ""
        self._is_stirred = True
        """Whether a command has run since the differences were last worked out."""

    async def watch(self, lease: Lease) -> None:
        with self._wakeups.listen(activity.TOPIC, self._stir):
            while True:
                await asyncio.sleep(self._settings.projects.check_list_every)
                try:
                    await self._look(lease)
                except PatchbayError as error:
                    if self._agents.default.health().state == "up":  # else that has been said
                        log_failure(error, "project list")

    def _stir(self, _: str | None) -> None:
        self._is_stirred = True

    async def _look(self, lease: Lease) -> None:
        # An agent that nobody has needed yet is not started for a list that may not exist.
        if self._agents.default.health().state != "up" and not await self._projects.read_at():
            return
        seen = await self._orchestrator.workspace.glance(await self._orchestrator.root(), LIST_PATH)
        if not seen or (seen == self._seen and not (self._is_stirred and await self._offers.is_open())):
            return
        try:
            if not await self._offer(lease):
                return
        except CutShort as cut:
            # Only if it is still so at the next look: a slow save is no reason to write to anyone.
            is_lasting, self._cut = cut.version == self._cut, cut.version
            if not is_lasting:
                return
            await self._ask_if_meant(lease, derive_id("cut short", cut.version))
        self._seen = seen

    async def _offer(self, lease: Lease) -> bool:
        """False if a command was under way. It changes the list first, and the workspace after."""
        listed = derive_id((await self._projects.load()).list.to_json())
        if await self._offers.has_seen(listed) and not await self._offers.is_open():
            return True
        self._is_stirred = False
        found = None if await self._inbox.queue.lanes() else await self._reconciler.items()
        if found is None or await self._inbox.queue.lanes() or self._is_stirred:
            self._is_stirred = True
            return False
        await self._offers.follow(tx := lease.transaction(), found, listed)
        await self._store.commit(tx)
        return True

    async def _ask_if_meant(self, lease: Lease, id: str) -> None:
        tx, owner = lease.transaction(), self._access.owners[0]
        home = await self._whereabouts.home_of(owner)
        with tx.once(id, DAY):
            self._inbox.add(tx, InboxEntry.calling(id, Deferred(name="accept list"), home, owner.id))
        await self._store.commit(tx)
