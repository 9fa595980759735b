"""The one road for messages: every card is masked and stored here, in the transaction of the step that caused it."""

import asyncio
import json
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress

from bindings.ids import Conversation
from bindings.records import Guarded, Record, Text
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Action, Card
from gateway.contracts.channel import Inbound
from gateway.state.kept_files import SENT, UNSENT, KeptFiles, read_card
from gateway.state.queues import Queue
from gateway.state.wakeups import wake
from gateway.toolkit.masking import Masker
from gateway.toolkit.tracing import current_trace
from gateway.toolkit.wording import dotted

KEEP_UNFINISHED = 30 * DAY
"""Limit (operations, seconds): How long a message that waits or is set aside is kept."""
MAX_SET_ASIDE = 1000
"""Limit (operations): Messages that `!outbox` keeps. The oldest make way."""
WAIT_FOR_A_THREAD = 20
RELEASE = "release"
"""In a lane of posts, in place of an id: someone has written there."""
FOOTNOTE = "footnote"
"""A message's field: what was added to its footer. It is apart from the card, since it is never news."""
POSTED = "posted"
"""The topic that is woken when a post is no longer in doubt."""


class Envelope(Record):
    """What never changes about a message."""

    id: str
    conversation: Conversation
    cause: str = ""
    only_for: str = ""
    request: str = ""
    """The request that a short reply to this message answers."""
    session: str = ""
    """The session that speaks."""
    trace: str = ""
    replies: str = ""
    """The command to which the text of a reply to this message is added."""

    @property
    def key(self) -> str:
        """A hash of `envelope`, `card`, `at`, `state` (queued, held, sent or aside) and the sender's `progress`."""
        return message_key(self.id)

    def when(self, tx: Transaction, state: str) -> AbstractContextManager[None]:
        return tx.when("HGET", self.key, "state", equals=state)


class Latest(Record):
    """Our latest message in a conversation."""

    request: str
    at: float
    actions: tuple[Action, ...] = ()
    """Those that can be pressed by typing their label."""
    session: str = ""
    """The one that speaks in it."""


class SetAside(Guarded):
    envelope: Envelope
    reason: Text
    at: float


class Outbox:
    def __init__(self, store: Store, mask: Masker) -> None:
        self._store, self._mask, self._files = store, mask, KeptFiles(store)

    def posts(self, channel: str) -> Queue:
        """A lane per conversation, which keeps its messages in order."""
        return Queue(self._store, f"posts:{channel}")

    def edits(self, channel: str) -> Queue:
        """A lane per message, so that a slow edit holds up nothing else."""
        return Queue(self._store, f"edits:{channel}")

    def strays(self, channel: str) -> Queue:
        """Posts of which the platform may have more than one copy."""
        return Queue(self._store, f"strays:{channel}")

    def show(self, tx: Transaction, envelope: Envelope, card: Card, *, not_before: float | None = None) -> None:
        """Post the card, or change the message with this id to it. Doing it twice is the same as once."""
        card = self._files.put(tx, self._mask(card))
        self._change(tx, envelope, card)
        with tx.when("EXISTS", envelope.key, equals=0):
            envelope = envelope.but(trace=current_trace() or envelope.trace)
            tx.do("HSET", envelope.key, "envelope", envelope.to_json(), "card", card.to_json())
            self._files.hold(tx, UNSENT, envelope.id, card)
            tx.do("HSET", envelope.key, "at", time.time())
            if not_before is None:
                self.enqueue(tx, envelope)
            else:
                tx.do("HSET", envelope.key, "state", "held")
                tx.do("EXPIREAT", envelope.key, int(not_before) + KEEP_UNFINISHED)
                tx.do("ZADD", timer_key(envelope.conversation.channel), not_before, envelope.id)
                wake(tx, timer_key(envelope.conversation.channel))

    def amend(self, tx: Transaction, envelope: Envelope, card: Card) -> None:
        """Change the message if there is one. Changes that wait collapse to the newest."""
        self._change(tx, envelope, self._files.put(tx, self._mask(card)))

    def _change(self, tx: Transaction, envelope: Envelope, card: Card) -> None:
        masked = card.to_json()
        with tx.when("EXISTS", envelope.key, equals=1), tx.unless("HGET", envelope.key, "card", equals=masked):
            tx.do("HSET", envelope.key, "card", masked)
            self._files.hold(tx, UNSENT, envelope.id, card)
            tx.do("EXPIRE", envelope.key, KEEP_UNFINISHED)
            with envelope.when(tx, "sent"):
                self.enqueue_edit(tx, envelope)

    async def add_to_footer(self, tx: Transaction, envelope: Envelope, words: str) -> None:
        """Once, and only by an edit: they are not worth a new message."""
        footnote, words = await self._store.redis.hget(envelope.key, FOOTNOTE) or "", self._mask(words)
        if words not in footnote:
            tx.expect("HGET", envelope.key, FOOTNOTE, equals=footnote)
            with tx.when("EXISTS", envelope.key, equals=1):
                tx.do("HSET", envelope.key, FOOTNOTE, dotted(footnote, words))
                with envelope.when(tx, "sent"):
                    self.enqueue_edit(tx, envelope)

    def withdraw(self, tx: Transaction, envelope: Envelope) -> None:
        """Drop the message if it is still held."""
        with envelope.when(tx, "held"):
            self._delete(tx, envelope)
            tx.do("ZREM", timer_key(envelope.conversation.channel), envelope.id)

    def withdraw_if_timed(self, tx: Transaction, envelope: Envelope) -> None:
        with tx.unless("ZSCORE", timer_key(envelope.conversation.channel), envelope.id, equals=""):
            self.withdraw(tx, envelope)

    def discard(self, tx: Transaction, envelope: Envelope) -> None:
        """One that is queued, and that the sender has not begun on."""
        self.posts(envelope.conversation.channel).remove(tx, envelope.conversation.key, envelope.id)
        self._delete(tx, envelope)

    def _delete(self, tx: Transaction, envelope: Envelope) -> None:
        tx.do("DEL", envelope.key)
        self._files.release(tx, UNSENT, envelope.id)
        end_doubt(tx, envelope)

    def shelve_files(self, tx: Transaction, envelope: Envelope, card: Card, *, is_sent: bool) -> None:
        self._files.move(tx, envelope.id, card, *((UNSENT, SENT) if is_sent else (SENT, UNSENT)))

    async def release_next(self, tx: Transaction, channel: str) -> float | None:
        """Queue the held message whose time has come. If none has, the seconds until the first's, if there is one."""
        for id, due in await self._store.redis.zrange(timer_key(channel), 0, 0, withscores=True):
            if due > time.time():
                return float(due - time.time())
            tx.do("ZREM", timer_key(channel), id)
            if stored := await self._store.redis.hget(message_key(id), "envelope"):
                with (envelope := Envelope.from_json(stored)).when(tx, "held"):
                    self.enqueue(tx, envelope)
        return None

    def enqueue(self, tx: Transaction, envelope: Envelope, *, first: bool = False) -> None:
        tx.do("HSET", envelope.key, "state", "queued")
        tx.do("EXPIRE", envelope.key, KEEP_UNFINISHED)
        self.posts(envelope.conversation.channel).push(tx, envelope.conversation.key, envelope.id, first=first)

    def enqueue_edit(self, tx: Transaction, envelope: Envelope) -> None:
        edits = self.edits(envelope.conversation.channel)
        with tx.when("EXISTS", edits.key(envelope.id), equals=0):
            edits.push(tx, envelope.id, envelope.id)

    def hold(self, tx: Transaction, envelope: Envelope) -> None:
        """Keep the message until someone writes in its conversation."""
        tx.do("HSET", envelope.key, "state", "held")
        tx.do("EXPIRE", envelope.key, KEEP_UNFINISHED)
        end_doubt(tx, envelope)
        tx.append(f"parked:{envelope.conversation.key}", envelope, newest=MAX_SET_ASIDE, keep=KEEP_UNFINISHED)

    def release(self, tx: Transaction, conversation: Conversation) -> None:
        """The sender does it, next, since it may be about to hold a message that it tried before this was written."""
        posts, lane = self.posts(conversation.channel), conversation.key
        with tx.unless("EXISTS", f"parked:{lane}", posts.key(lane), equals=0):
            posts.remove(tx, lane, RELEASE)
            posts.push(tx, lane, RELEASE, first=True)

    async def unpark(self, tx: Transaction, conversation: Conversation) -> None:
        """They go before all that has been queued since."""
        key = f"parked:{conversation.key}"
        for stored in reversed(await self._store.redis.lrange(key, 0, -1)):
            tx.do("LREM", key, 1, stored)
            with (envelope := Envelope.from_json(stored)).when(tx, "held"):
                self.enqueue(tx, envelope, first=True)

    def set_aside(self, tx: Transaction, envelope: Envelope, reason: str) -> None:
        tx.do("HSET", envelope.key, "state", "aside")
        end_doubt(tx, envelope)
        tx.do("EXPIRE", envelope.key, KEEP_UNFINISHED)
        entry = SetAside(envelope=envelope, reason=self._mask(reason), at=time.time())
        tx.append("set-aside", entry, newest=MAX_SET_ASIDE, keep=KEEP_UNFINISHED)

    async def list_set_aside(self) -> list[SetAside]:
        return await self._store.get_list(SetAside, "set-aside")

    async def count_set_aside(self) -> int:
        return int(await self._store.redis.llen("set-aside"))

    def clear_set_aside(self, tx: Transaction, entries: Iterable[SetAside], *, retry: bool) -> None:
        for entry in entries:
            tx.do("LREM", "set-aside", 1, entry.stored)
            with entry.envelope.when(tx, "aside"):
                if retry:
                    self.enqueue(tx, entry.envelope)
                else:
                    self._files.release(tx, UNSENT, entry.envelope.id)

    async def card_of(self, envelope: Envelope) -> Card | None:
        """Without the bytes of its files."""
        stored = await self._store.redis.hget(envelope.key, "card")
        return read_card(stored) if stored else None

    async def is_sent(self, envelope: Envelope) -> bool:
        return bool(await self._store.redis.hget(envelope.key, "state") == "sent")

    async def thread_under(self, root: Envelope) -> Conversation | None:
        """The thread that the message starts, once it is sent. None if that takes too long."""
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_FOR_A_THREAD):
                while not await self.is_sent(root):  # noqa: ASYNC110 - rare and short
                    await asyncio.sleep(0.05)
                progress = json.loads(await self._store.redis.hget(root.key, "progress"))
                return root.conversation.but(thread=progress["parts"]["t0"]["ref"])
        return None

    async def latest(self, conversation: Conversation) -> Latest | None:
        return await self._store.get(Latest, latest_key(conversation))

    async def sent_as(self, conversation: Conversation, ref: str) -> Envelope | None:
        """The message of ours that the platform knows by this reference."""
        return await self._store.get(Envelope, ref_key(conversation, ref))

    async def quoted_by(self, message: Inbound) -> Envelope | None:
        """Ours that it replies to, or that began its thread."""
        ref = message.reply_to or message.conversation.thread
        return await self.sent_as(message.conversation, ref) if ref else None

    async def look_up_quote(self, message: Inbound) -> tuple[Envelope | None, frozenset[str]]:
        """What `quoted_by` gives, or else the posts that it may turn out to be. One trip."""
        place = message.conversation
        if not (ref := message.reply_to or place.thread):
            return None, frozenset()
        async with self._store.redis.pipeline(transaction=False) as pipeline:
            pipeline.hvals(_doubts_key(place if message.reply_to else place.parent))  # first, as it may end meanwhile
            in_doubt, stored = await pipeline.get(ref_key(place, ref)).execute()
        return (Envelope.from_json(stored), frozenset()) if stored else (None, frozenset(in_doubt))


def begin_doubt(tx: Transaction, envelope: Envelope, part: str) -> None:
    """People may see that part before its reference is stored."""
    end_doubt(tx, envelope)
    tx.do("HSET", _doubts_key(envelope.conversation), envelope.id, f"{envelope.id} {part}")
    tx.do("EXPIRE", _doubts_key(envelope.conversation), KEEP_UNFINISHED)


def end_doubt(tx: Transaction, envelope: Envelope) -> None:
    with tx.when("HEXISTS", key := _doubts_key(envelope.conversation), envelope.id, equals=1):
        tx.do("HDEL", key, envelope.id)
        wake(tx, POSTED)


def _doubts_key(conversation: Conversation) -> str:
    return f"posting:{conversation.key}"


def message_key(id: str) -> str:
    return f"message:{id}"


def timer_key(channel: str) -> str:
    return f"held:{channel}"


def latest_key(conversation: Conversation) -> str:
    return f"latest:{conversation.key}"


def ref_key(conversation: Conversation, ref: str) -> str:
    return f"ref:{conversation.parent.key}:{ref}"
