"""Bringing the stored people in step with the settings, before a gateway acts for anyone."""

import asyncio
from collections.abc import Iterator

from bindings.ids import derive_id
from bindings.store import Transaction
from gateway.app.core import Core
from gateway.people.revoking import change_people
from gateway.people.upgrade import UNSWEPT, upgrade
from gateway.state.roster import Register
from gateway.toolkit.markdown import plain


class Enrolment:
    def __init__(self, core: Core) -> None:
        self._core, self._done, self._one_at_a_time = core, False, asyncio.Lock()

    async def ensure(self) -> None:
        async with self._one_at_a_time:
            if not self._done:
                await upgrade(self._core)
                await self._enrol()
                self._done = True
        await self._core.access.refresh()

    async def _enrol(self) -> None:
        core, roster, tx = self._core, self._core.access.roster, Transaction()
        before = await roster.stored()
        after = roster.with_the_settings(before)
        # A run without one's settings file, as from a fresh checkout, must not cost anyone their place.
        if not core.settings.people and len(core.channels) == 1 and before.people.keys() - after.people.keys():
            return
        await core.access.refresh()
        ended = await change_people(core, tx, before, after, everyone=bool(await core.store.redis.exists(UNSWEPT)))
        tx.do("DEL", UNSWEPT)
        if ended.rows:
            changes = " ".join(_changes(before, after)) or "Some grants came from people who have lost the right."
            await core.tell(tx, derive_id("people", before, after), ended.but(text=changes))
        await core.store.commit(tx)


def _changes(before: Register, after: Register) -> Iterator[str]:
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
