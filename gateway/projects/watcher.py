"""Noticing edits that were made to the project list by hand."""

import asyncio

from bindings.ids import derive_id
from bindings.projects import LIST_PATH
from bindings.sessions import KEEP_UNUSED
from bindings.store import DAY, Store, Transaction
from gateway.contracts.errors import PatchbayError
from gateway.contracts.settings import Settings
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import Projects
from gateway.projects.reconcile import Reconciler
from gateway.projects.settling import CutShort
from gateway.sessions.access import Access
from gateway.sessions.agents import Agents
from gateway.state.inbox import Deferred, FunctionName, Inbox, InboxEntry
from gateway.state.leases import Lease
from gateway.state.tasks import log_failure
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.components import Component


class ListWatcher(Component):
    _settings: Settings
    _store: Store
    _agents: Agents
    _whereabouts: Whereabouts
    _inbox: Inbox
    _access: Access
    _orchestrator: Orchestrator
    _projects: Projects
    _reconciler: Reconciler

    def __post_init__(self) -> None:
        self._seen = self._cut = ""

    async def watch(self, lease: Lease) -> None:
        while True:
            await asyncio.sleep(self._settings.projects.check_list_every)
            try:
                await self._look(lease)
            except PatchbayError as error:
                if self._agents.default.health().state == "up":  # else that has been said
                    log_failure(error, "project list")

    async def _look(self, lease: Lease) -> None:
        # An agent that nobody has needed yet is not started for a list that may not exist.
        if self._agents.default.health().state != "up" and not await self._projects.read_at():
            return
        seen = await self._orchestrator.workspace.glance(await self._orchestrator.root(), LIST_PATH)
        if not seen or seen == self._seen:
            return
        try:
            await self._offer_chats(lease)
        except CutShort as cut:
            # Only if it is still so at the next look: a slow save is no reason to write to anyone.
            is_lasting, self._cut = cut.version == self._cut, cut.version
            if not is_lasting:
                return
            tx, id = lease.transaction(), derive_id("cut short", cut.version)
            with tx.once(id, DAY):
                await self._run_for_an_owner(tx, id, "accept list")
            await self._store.commit(tx)
        self._seen = seen

    async def _offer_chats(self, lease: Lease) -> None:
        """Agents can write the list, so a chat that it names takes effect only on an owner's Confirm."""
        projects = (await self._projects.load()).list
        items = await self._reconciler.of_chats(projects)
        offer, tx = derive_id(*(item.text for item in items)), lease.transaction()
        if items and offer != await self._store.redis.get("projects:offered"):
            id = derive_id(offer, await self._projects.read_at())
            await self._run_for_an_owner(tx, id, "offer chats")
        tx.put("projects:offered", offer, KEEP_UNUSED)
        await self._store.commit(tx)

    async def _run_for_an_owner(self, tx: Transaction, id: str, function: FunctionName) -> None:
        """One that asks them before it does anything."""
        owner = self._access.owners[0]
        home = await self._whereabouts.home_of(owner)
        self._inbox.add(tx, InboxEntry.calling(id, Deferred(name=function), home, owner.id))
