"""Merging exactly the commit that an owner was shown. Doing it again after a kill is the same as once."""

import asyncio
from contextlib import suppress

from bindings.ids import Conversation
from bindings.records import Record
from bindings.store import DAY, Store
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError, Refused
from gateway.projects.pulls import judging
from gateway.projects.pulls.branches import Branches
from gateway.projects.pulls.looking import Looker
from gateway.projects.pulls.records import Pull, Pulls
from gateway.toolkit.components import Component

LOOKS_IN_DOUBT, BETWEEN_LOOKS = 15, 1


class NotMerged(Refused):
    """It is not as it was shown. The text follows "as"."""

    def __init__(self, reason: str, pull: Pull) -> None:
        super().__init__(reason)
        self.pull = pull


class _Attempt(Record):
    place: Conversation


class Merger(Component):
    _store: Store
    _pulls: Pulls
    _branches: Branches
    _looker: Looker

    async def look(self, pull: Pull) -> Pull:
        """As it is now. After any push or merge, a forge takes a moment to tell whether it conflicts."""
        branch = None
        with suppress(PatchbayError):
            branch = next((each for each in await self._branches.of([pull.builder]) if each.is_home_of(pull)), None)
        for _ in range(LOOKS_IN_DOUBT):
            pull = await self._looker.look(pull, branch, is_thorough=True)
            sight = pull.sight
            if not sight or pull.state != "open" or sight.conflict != "maybe":
                break
            if judging.obstacle(sight.but(conflict="no")):
                break
            await asyncio.sleep(BETWEEN_LOOKS)
        return pull

    async def merge(self, call: Call, pull: Pull, version: str, *, despite: str = "") -> None:
        """`pull` was looked at just now. `despite` is the doubt that the owner has agreed to."""
        sight = pull.seen
        if pull.state == "merged" and await self._store.redis.exists(f"merging:{call.id}"):
            return
        if reason := _hindrance(pull, version, despite):
            raise NotMerged(reason, pull)
        forge, tx = self._looker.forge_of(sight), call.tx.sibling()
        # This also proves that the lease is still ours.
        tx.put(_key(pull), _Attempt(place=call.conversation), DAY)
        tx.put(f"merging:{call.id}", pull.url, DAY)
        await self._store.commit(tx)
        try:
            await forge.merge(sight.repo, sight.request.number, sight.request.head)
        except PatchbayError as error:
            now = await self._looker.look(pull, None)
            if now.state == "merged":
                return
            (tx := call.tx.sibling()).do("DEL", _key(pull))
            await self._store.commit(tx)
            if now.sight and not now.sight.problem and judging.version_to_merge(now.sight) != version:
                raise NotMerged(_MOVED, now) from error
            raise

    async def attempted_by(self, call: Call) -> Pull | None:
        """Before a kill. It may be merged by now, and so no longer the one that the command's words would find."""
        url = await self._store.redis.get(f"merging:{call.id}")
        return await self._pulls.get(url) if url else None

    async def answered_in(self, pull: Pull) -> Conversation | None:
        """Where the command that merged it says so."""
        attempt = await self._store.get(_Attempt, _key(pull))
        return attempt.place if attempt else None


_MOVED = "it has changed since it was shown"


def _hindrance(pull: Pull, version: str, despite: str) -> str:
    sight = pull.seen
    if pull.state != "open":
        return "it is merged already" if pull.state == "merged" else "it is closed"
    if judging.version_to_merge(sight) != version:
        return _MOVED
    doubt = judging.doubt(pull)
    return judging.obstacle(sight) or (doubt if doubt != despite else "")


def _key(pull: Pull) -> str:
    return f"merging:{pull.url}"
