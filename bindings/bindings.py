"""Ties between conversations and sessions: a conversation has one, a session can have several."""

import time
from contextlib import AbstractContextManager
from typing import Literal

from bindings.ids import Conversation
from bindings.records import Record
from bindings.sessions import KEEP_UNUSED, MAX_LISTED, Session, session_key
from bindings.store import Store, Transaction

Level = Literal["quiet", "normal", "verbose"]
Trigger = Literal["all", "mention"]


_WITH_SESSION = """#!lua flags=no-writes,allow-oom
local binding = redis.call("GET", KEYS[1]) or redis.call("GET", KEYS[2])
return binding and {binding, unpack(redis.call("HGETALL", ARGV[1] .. cjson.decode(binding).session))}"""


class Binding(Record):
    conversation: Conversation
    session: str
    by_owner: bool
    """An owner's binding opens the session to the members and viewers in that conversation."""
    level: Level = "normal"
    trigger: Trigger = "all"
    by: str = ""
    """The id of whoever made it, since it ends with their right to."""
    since: float = 0
    """When it took the place of another session's in its conversation, if it did."""


class BindingStore:
    def __init__(self, store: Store) -> None:
        self._store, self._with_session = store, store.redis.register_script(_WITH_SESSION)

    async def find(self, conversation: Conversation) -> Binding | None:
        """The binding in force there: a thread's own beats its channel's."""
        found = await self._store.get_many(Binding, map(_key, (conversation, conversation.parent)))
        return found[0] if found else None

    async def find_with_session(self, conversation: Conversation) -> tuple[Binding | None, Session | None]:
        """In one trip, since every prompt waits for it."""
        keys = list(map(_key, (conversation, conversation.parent)))
        stored, *fields = await self._with_session(keys, [session_key("")]) or [""]
        session = Session.from_fields(dict(zip(fields[::2], fields[1::2], strict=True)))
        return Binding.from_json(stored) if stored else None, session

    async def of_session(self, session: str) -> list[Binding]:
        found = await self._store.get_members(Binding, f"bound:{session}", "binding:")
        return sorted((each for each in found if each.session == session), key=lambda each: each.conversation.key)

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

    async def free(self, tx: Transaction, conversation: Conversation) -> Binding | None:
        """End the conversation's own binding, if it has one. Its channel's stays."""
        if binding := await self._store.get(Binding, _key(conversation)):
            self.unbind(tx, binding)
        return binding

    async def expect_as_it_is(self, tx: Transaction, conversation: Conversation) -> None:
        tx.expect("EXISTS", _key(conversation), equals=await self._store.redis.exists(_key(conversation)))

    def when_unbound(self, tx: Transaction, conversation: Conversation) -> AbstractContextManager[None]:
        return tx.when("EXISTS", _key(conversation), equals=0)


def _key(conversation: Conversation) -> str:
    return f"binding:{conversation.key}"
