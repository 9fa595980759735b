"""`!reconcile`, and what Confirm does on an offer of it."""

import re

from bindings.store import DAY, Store
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.reconcile import MAX_ITEMS, Drift, Reconciler, numbered, question, version_of
from gateway.projects.reconcile_offers import ReconcileOffers
from gateway.sessions.notices import Notices
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.wording import count

_AGREE = "The list, the builders, their sessions and the chats all agree."


class ReconcileCommands(Component):
    _store: Store
    _notices: Notices
    _orchestrator: Orchestrator
    _reconciler: Reconciler
    _offers: ReconcileOffers

    def commands(self) -> list[Command]:
        summary = "Bring the workspace in line with the list"
        return [Command("reconcile", summary, self.reconcile, "[NUMBER …]", slow=True, tool=True)]

    async def reconcile(self, call: Call) -> Card:
        found, wanted = await self._reconciler.items(), call.text.strip().lower()
        if finished := await self._finish_agreed(call, found):
            return finished
        by_hand = [f"- {item.text}" for item in found if not item.apply]
        rest = [f"- and {len(by_hand) - MAX_ITEMS:,} more"] if by_hand[MAX_ITEMS:] else []
        notes = "\n".join(by_hand[:MAX_ITEMS] + rest)
        notes = notes and f"For you to look at:\n{notes}"
        is_part = wanted not in ("", "all")
        if not (items := numbered(found)):
            none = f"There is no item {code(call.text, 40)} to apply." if is_part else ""
            return Card(text=paragraphs(none, notes or _AGREE))
        if is_part:
            items, notes = _chosen(items, wanted), ""
        if not call.by_agent:  # which may only be looking
            await self._offers.note_asked(found)
        call.confirm(paragraphs(question(items, found, is_part=is_part), notes), version=version_of(items))
        return await self._begin(call, list(items.values()))

    async def take_offer(self, call: Call, version: str = "") -> Card:
        found = await self._reconciler.items()
        if finished := await self._finish_agreed(call, found):
            return finished
        if not (items := numbered(found)):
            return Card(text="There is nothing left to apply.")
        if version_of(items) != version:
            await self._offers.renew(call.tx, found)
            return Card(text="That changed after you were asked, so nothing was done.")
        return await self._begin(call, list(items.values()))

    async def _begin(self, call: Call, items: list[Drift]) -> Card:
        tx = call.tx.sibling()
        tx.do("SADD", f"reconciling:{call.id}", *(item.text for item in items))
        tx.do("EXPIRE", f"reconciling:{call.id}", 30 * DAY)
        await self._store.commit(tx)
        return await self._apply_all(call, items, len(items))

    async def _finish_agreed(self, call: Call, found: list[Drift]) -> Card | None:
        """A gateway that died half-way does what is left of what was agreed, whose numbers have changed since."""
        if not (agreed := await self._store.redis.smembers(f"reconciling:{call.id}")):
            return None
        return await self._apply_all(call, [item for item in found if item.text in agreed], len(agreed))

    async def _apply_all(self, call: Call, items: list[Drift], agreed: int) -> Card:
        await self._notices.show_progress(call, "Reconciling")
        failures = [failure for item in items if (failure := await self._apply(call, item))]
        return Card(text="\n".join([f"Applied {count(agreed - len(failures), 'change')}.", *failures]))

    async def _apply(self, call: Call, item: Drift) -> str:
        assert item.apply
        async with self._orchestrator.one_at_a_time("chats"):
            try:
                await item.apply(tx := call.tx.sibling(), call)
            except Refused as error:
                return f"- ⚠️ {item.text}: {error}"
            await self._store.commit(tx)
        return ""


def _chosen(items: dict[int, Drift], typed: str) -> dict[int, Drift]:
    spans = re.findall(r"(\d{1,3})(?:\s*[-–]\s*(\d{1,3}))?", typed)
    numbers = {number for first, last in spans for number in range(int(first), int(last or first) + 1)}
    if not numbers or not numbers <= set(items):
        raise Refused(f"Choose numbers from 1 to {len(items)}. See them with `!reconcile`.")
    return {number: item for number, item in items.items() if number in numbers}
