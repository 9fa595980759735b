"""Messages are stored here before they are acknowledged, and wait in order per conversation."""

import asyncio
from contextlib import suppress
from typing import Literal

import structlog
from pydantic import Field

from bindings.ids import Conversation, derive_id
from bindings.records import Guarded, Record, Value
from bindings.store import DAY, Store, Transaction
from gateway.contracts.channel import Inbound
from gateway.contracts.requests import Decision
from gateway.contracts.settings import Limits
from gateway.state.queues import Queue
from gateway.toolkit.urgency import may_be_urgent
from gateway.toolkit.wording import pairing_code_in

log = structlog.get_logger()

KEEP_SEEN = 8 * DAY
"""Limit (operations, seconds): How long a platform's second delivery of a message is recognised, and ignored.
Longer than any platform redelivers for."""
LONGEST_QUOTE = 40_000
"""More than an agent is given of one."""
CATCH_UP_WITHIN = 1
KEEP_FOLLOWED_CHANGE = 3600
"""For a message that is between a confirmation and the inbox when its change is followed."""
FunctionName = Literal["allow more", "mark committed", "offer chats", "accept list", "add repository", "start idle"]


class Deferred(Value):
    """A call of a feature's function. The inbox makes it once, and it can pause and reply as a command does."""

    name: FunctionName
    arguments: tuple[str, ...] = ()


class RunAs(Value):
    """How a message is run when it does not come straight from its sender."""

    person: str = ""
    """Whose rights apply, as they are then. Empty until a proposal is confirmed: it runs as whoever does that."""
    by_agent: bool = False
    assistant: str = ""
    """The session that called it as a tool, and is told what came of it."""
    occasion: str = ""
    replies: dict[str, Decision] = {}  # noqa: RUF012 - pydantic copies it
    function: Deferred | None = None
    """It takes the place of the message's text."""

    @property
    def goes_on(self) -> bool:
        """It was paused, and each request was accepted."""
        return bool(self.replies) and all(decision.accepted for decision in self.replies.values())


class InboxEntry(Guarded, validate_by_name=True, serialize_by_alias=True):
    id: str
    message: Inbound
    run_as: RunAs | None = Field(None, alias="errand")
    trace: str = ""
    """Of the message that began it, if that is another."""
    set_apart: bool = False
    """A slow command that has moved to a lane of its own."""
    changed_at: float = 0
    """When the edit was made that its message has taken in."""

    @classmethod
    def calling(cls, id: str, function: Deferred, place: Conversation, person: str = "") -> "InboxEntry":
        message = Inbound(id=id, conversation=place, sender="")
        return cls(id=id, message=message, run_as=RunAs(person=person, function=function))

    @property
    def function(self) -> Deferred | None:
        return self.run_as.function if self.run_as else None


class _Pairing(Record):
    """A `!pair` that has not been dealt with."""

    entry: str
    conversation: Conversation
    at: float


class Inbox:
    def __init__(self, store: Store, limits: Limits) -> None:
        self._store, self._limits = store, limits
        self.queue = Queue(store, "inbox")

    async def submit(self, message: Inbound) -> None:
        id, tx = _id_of(message), Transaction()
        # One character past the limit is enough to refuse it by.
        quotes = tuple(quote.but(text=quote.text[:LONGEST_QUOTE]) for quote in message.quotes)
        message = message.but(text=message.text[: self._limits.message_chars + 1], quotes=quotes)
        tx.needs_room = not may_be_urgent(message)
        if message.change:
            await self._add_change(tx, message)
        else:
            if pairing_code_in(message.text):
                with tx.when_used(f"inbound:{id}", is_used=False):
                    pairing = _Pairing(entry=id, conversation=message.conversation, at=message.at)
                    tx.put(_pairing_key(message.conversation.channel, message.sender), pairing, DAY)
            self.add(tx, InboxEntry(id=id, message=message))
        await self._store.commit(tx)
        log.info("received", trace=id, conversation=message.conversation.key, message=message.id)

    def add(self, tx: Transaction, entry: InboxEntry) -> None:
        with tx.once(f"inbound:{entry.id}", KEEP_SEEN):
            self.queue.push(tx, entry.message.conversation.key, entry.to_json())

    async def waiting(self, conversation: Conversation) -> list[InboxEntry]:
        """The first is the one that is being dealt with."""
        return [InboxEntry.from_json(stored) for stored in await self.queue.items(conversation.key)]

    async def caught_up(self, conversation: Conversation) -> None:
        """Wait a little for what has been sent there to be dealt with."""
        with suppress(TimeoutError):
            async with asyncio.timeout(CATCH_UP_WITHIN):
                while await self.queue.items(conversation.key):  # noqa: ASYNC110 - rare and short
                    await asyncio.sleep(0.05)

    async def holds(self, conversation: Conversation, id: str) -> bool:
        """Whether that entry is still to be dealt with."""
        return any(entry.id == id for entry in await self.waiting(conversation)) or bool(await self.queue.items(id))

    def set_apart(self, tx: Transaction, entry: InboxEntry) -> None:
        self.queue.push(tx, entry.id, entry.but(set_apart=True).to_json())

    async def is_pairing(self, channel: str, sender: str) -> bool:
        return await self._pairing(channel, sender) is not None

    async def waits_for_pairing(self, message: Inbound) -> bool:
        """Whether it follows a `!pair` of its sender's that is still in another conversation's lane."""
        pairing = await self._pairing(message.conversation.channel, message.sender)
        return pairing is not None and pairing.conversation != message.conversation and pairing.at <= message.at

    async def change_to(self, message: Inbound) -> Inbound | None:
        """The latest. It is kept apart from the lanes, so it counts at once, and even if it came before its message."""
        return await self._store.get(Inbound, _change_key(message.conversation.channel, message.id))

    async def expect_change(self, tx: Transaction, channel: str, message_id: str) -> Inbound | None:
        """The same, and the transaction is refused if a later one comes first."""
        stored = await self._store.redis.get(key := _change_key(channel, message_id))
        tx.expect("GET", key, equals=stored or "")
        return Inbound.from_json(stored) if stored else None

    def let_change_lapse(self, tx: Transaction, message: Inbound) -> None:
        with tx.when_used(f"inbound:{_id_of(message)}", is_used=True):
            tx.do("EXPIRE", _change_key(message.conversation.channel, message.id), KEEP_FOLLOWED_CHANGE)

    async def _pairing(self, channel: str, sender: str) -> _Pairing | None:
        pairing = await self._store.get(_Pairing, _pairing_key(channel, sender))
        return pairing if pairing and await self.holds(pairing.conversation, pairing.entry) else None

    async def _add_change(self, tx: Transaction, change: Inbound) -> None:
        known = await self.expect_change(read := Transaction(), change.conversation.channel, change.id)
        if not known or (known.change != "deleted" and (change.change == "deleted" or known.at <= change.at)):
            tx.expectations += read.expectations
            tx.put(_change_key(change.conversation.channel, change.id), change, KEEP_SEEN)
            id = derive_id(_id_of(change), change.change, change.at, change.text)
            self.queue.push(
                tx, change.conversation.key, InboxEntry(id=id, message=change.but(text="", quotes=())).to_json()
            )


def _id_of(message: Inbound) -> str:
    return derive_id(message.conversation.channel, message.id)


def _change_key(channel: str, message_id: str) -> str:
    return f"change:{derive_id(channel, message_id)}"


def _pairing_key(channel: str, sender: str) -> str:
    return f"pairing:{channel}:{sender}"
