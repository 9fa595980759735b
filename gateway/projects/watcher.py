"""Noticing edits that were made to the project list by hand."""

import asyncio

from bindings.ids import derive_id
from bindings.projects import LIST_PATH
from bindings.sessions import KEEP_UNUSED
from bindings.store import DAY, Transaction
from gateway.contracts.channel import Inbound
from gateway.contracts.errors import PatchbayError
from gateway.projects.builders import Workshop
from gateway.projects.reconcile import Reconciler
from gateway.projects.settling import CutShort
from gateway.state.inbox import Entry, Errand
from gateway.state.leases import Lease
from gateway.state.tasks import log_failure


class Watcher:
    def __init__(self, workshop: Workshop) -> None:
        self._shop, self._core = workshop, workshop.core
        self._seen = self._cut = ""

    async def watch(self, lease: Lease) -> None:
        while self._core.default_agent.workspace:
            await asyncio.sleep(self._core.settings.projects.check_list_every)
            try:
                await self._look(lease)
            except PatchbayError as error:
                if self._core.default_agent.health().state == "up":  # else that has been said
                    log_failure(error, "project list")

    async def _look(self, lease: Lease) -> None:
        shop, core = self._shop, self._core
        # An agent that nobody has needed yet is not started for a list that may not exist.
        if core.default_agent.health().state != "up" and not await core.store.redis.exists("projects:copy"):
            return
        seen = await shop.orchestrator.workspace.glance(await shop.orchestrator.root(), LIST_PATH)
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
                await self._run_for_an_owner(tx, id, "!project list accept")
            await core.store.commit(tx)
        self._seen = seen

    async def _offer_chats(self, lease: Lease) -> None:
        """Agents can write the list, so a chat that it names takes effect only on an owner's Confirm."""
        core, projects = self._core, (await self._shop.projects.load()).list
        items = await Reconciler(self._shop).of_chats(projects)
        offer, tx = derive_id(*(item.text for item in items)), lease.transaction()
        if items and offer != await core.store.redis.get("projects:offered"):
            id = derive_id(offer, await core.store.redis.get("projects:read-at"))
            await self._run_for_an_owner(tx, id, "!reconcile chats")
        tx.put("projects:offered", offer, KEEP_UNUSED)
        await core.store.commit(tx)

    async def _run_for_an_owner(self, tx: Transaction, id: str, command: str) -> None:
        """One that asks them before it does anything."""
        owner = self._core.access.owners[0]
        message = Inbound(id=id, conversation=await self._core.access.home_of(owner), sender="", text=command)
        self._core.inbox.add(tx, Entry(id=id, message=message, errand=Errand(person=owner.id)))
