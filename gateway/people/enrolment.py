"""Bringing the stored people in step with the settings, before a gateway acts for anyone."""

import asyncio
from collections.abc import Iterator

from bindings.ids import derive_id
from bindings.store import Store, Transaction
from gateway.contracts.channel import Channels
from gateway.contracts.settings import Settings
from gateway.people.revoking import Revoker
from gateway.people.upgrade import FormatUpgrade
from gateway.sessions.access import Access
from gateway.sessions.notices import Notices
from gateway.state.roster import PeopleList
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import plain


class Enrolment(Component):
    _settings: Settings
    _store: Store
    _channels: Channels
    _access: Access
    _notices: Notices
    _revoker: Revoker
    _upgrade: FormatUpgrade

    def __post_init__(self) -> None:
        self._done, self._one_at_a_time = False, asyncio.Lock()

    async def ensure(self) -> None:
        async with self._one_at_a_time:
            if not self._done:
                await self._upgrade.run()
                await self._enrol()
                self._done = True
        await self._access.refresh()

    async def _enrol(self) -> None:
        roster, tx = self._access.roster, Transaction()
        before = await roster.stored()
        after = roster.with_the_settings(before)
        # A run without one's settings file, as from a fresh checkout, must not cost anyone their place.
        if not self._settings.people and len(self._channels) == 1 and before.people.keys() - after.people.keys():
            return
        await self._access.refresh()
        ended = await self._revoker.change_people(tx, before, after, everyone=await self._upgrade.take_unswept(tx))
        if ended.rows:
            changes = " ".join(_changes(before, after)) or "Some grants came from people who have lost the right."
            await self._notices.tell(tx, derive_id("people", before, after), ended.but(text=changes))
        await self._store.commit(tx)


def _changes(before: PeopleList, after: PeopleList) -> Iterator[str]:
    for id, person in before.people.items():
        name, now = f"**{plain(person.name)}**", after.people.get(id)
        if not now and after.called(person.name):
            yield f"{name} has other accounts in the settings, and so counts as a new person."
        elif not now:
            yield f"{name} has left the settings."
        elif not now.is_at_least(person.role):
            yield f"{name} is {now.role_with_article} in the settings now."
        elif before.entries[id].accounts - after.entries[id].accounts:
            yield f"{name} has lost an account in the settings."
