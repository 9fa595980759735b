"""Ties between conversations and sessions: a conversation has one, a session can have several."""

import time
from typing import Literal

from bindings.ids import Conversation
from bindings.records import Record
from bindings.sessions import KEEP_UNUSED, MAX_LISTED
from bindings.store import Store, Transaction

Level = Literal["quiet", "normal", "verbose"]
Trigger = Literal["all", "mention"]


class Binding(Record):
    conversation: Conversation
    session: str
    by_owner: bool
    """An owner's binding opens the session to the members and viewers in that conversation."""
    level: Level = "normal"
    trigger: Trigger = "all"
    by: str = ""
    """The id of whoever made it, since it ends with their right to."""


class Bindings:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def find(self, conversation: Conversation) -> Binding | None:
        """The binding in force there: a thread's own beats its channel's."""
        found = await self._store.get_many(Binding, map(_key, (conversation, conversation.parent)))
        return found[0] if found else None

    async def of_session(self, session: str) -> list[Binding]:
        keys = sorted(await self._store.redis.smembers(f"bound:{session}"))
        found = await self._store.get_many(Binding, (f"binding:{key}" for key in keys))
        return [binding for binding in found if binding.session == session]

    async def all(self) -> list[Binding]:
        """Slow."""
        return await self._store.get_many(
            Binding, {key async for key in self._store.redis.scan_iter("binding:*", 5000)}
        )

    async def active(self, channel: str, since: float, count: int) -> list[Conversation]:
        """Bound conversations that were used since then, the latest first."""
        keys = await self._store.redis.zrevrangebyscore(f"bindings:{channel}", "+inf", since, start=0, num=count)
        return [Conversation.from_key(key) for key in keys]

    def bind(self, tx: Transaction, binding: Binding) -> None:
        tx.put(_key(binding.conversation), binding, KEEP_UNUSED)
        tx.do("SADD", f"bound:{binding.session}", binding.conversation.key)
        self.touch(tx, binding)

    def touch(self, tx: Transaction, binding: Binding) -> None:
        conversation = binding.conversation
        tx.do("EXPIRE", _key(conversation), KEEP_UNUSED)
        tx.do("EXPIRE", f"bound:{binding.session}", KEEP_UNUSED)
        tx.rank(f"bindings:{conversation.channel}", conversation.key, time.time(), highest=MAX_LISTED)

    def unbind(self, tx: Transaction, binding: Binding) -> None:
        conversation = binding.conversation
        tx.do("DEL", _key(conversation))
        tx.do("SREM", f"bound:{binding.session}", conversation.key)
        tx.do("ZREM", f"bindings:{conversation.channel}", conversation.key)


def _key(conversation: Conversation) -> str:
    return f"binding:{conversation.key}"
