"""Messages are stored here before they are acknowledged, and wait in order per conversation."""

import structlog

from bindings.ids import Conversation, derive_id
from bindings.records import Guarded, Value
from bindings.store import DAY, Store, Transaction
from gateway.contracts.channel import Inbound
from gateway.contracts.requests import Decision
from gateway.contracts.settings import Limits
from gateway.toolkit.urgency import may_be_urgent
from gateway.work.queues import Queue

log = structlog.get_logger()

KEEP_SEEN = 8 * DAY
"""Longer than any platform redelivers for."""


class Errand(Value):
    """How a message is run when it does not come straight from its sender."""

    person: str = ""
    """Whose rights apply, as they are then. Empty until a proposal is confirmed: it runs as whoever does that."""
    by_agent: bool = False
    occasion: str = ""
    replies: dict[str, Decision] = {}  # noqa: RUF012 - pydantic copies it


class Entry(Guarded):
    id: str
    message: Inbound
    errand: Errand | None = None
    trace: str = ""
    """Of the message that began it, if that is another."""
    set_apart: bool = False
    """A slow command that has moved to a lane of its own."""


class Inbox:
    def __init__(self, store: Store, limits: Limits) -> None:
        self._store, self._limits = store, limits
        self.queue = Queue(store, "inbox")

    async def submit(self, message: Inbound) -> None:
        id = derive_id(message.conversation.channel, message.id)
        # One character past the limit is enough to refuse it by.
        entry = Entry(id=id, message=message.but(text=message.text[: self._limits.message_chars + 1]))
        tx = Transaction()
        tx.needs_room = not may_be_urgent(message)
        self.add(tx, entry)
        await self._store.commit(tx)
        log.info("received", trace=id, conversation=message.conversation.key, message=message.id)

    def add(self, tx: Transaction, entry: Entry) -> None:
        with tx.once(f"inbound:{entry.id}", KEEP_SEEN):
            self.queue.push(tx, entry.message.conversation.key, entry.to_json())

    async def waiting(self, conversation: Conversation) -> list[Entry]:
        """The first is the one that is being dealt with."""
        return [Entry.from_json(stored) for stored in await self.queue.items(conversation.key)]

    async def holds(self, conversation: Conversation, id: str) -> bool:
        """Whether that entry is still to be dealt with."""
        return any(entry.id == id for entry in await self.waiting(conversation)) or bool(await self.queue.items(id))

    def set_apart(self, tx: Transaction, entry: Entry) -> None:
        self.queue.push(tx, entry.id, entry.but(set_apart=True).to_json())
