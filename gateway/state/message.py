"""A stored message as its sender sees it: what has gone out, and whether a change is edited in or posted anew."""

import time
from dataclasses import dataclass
from typing import Literal

from bindings.ids import Conversation, derive_id
from bindings.records import Record, Text, Value
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Abilities, Outgoing
from gateway.state.kept_files import read_card
from gateway.state.outbox import (
    FOOTNOTE,
    KEEP_UNFINISHED,
    Envelope,
    Latest,
    Outbox,
    begin_doubt,
    end_doubt,
    latest_key,
    message_key,
    ref_key,
)
from gateway.toolkit.markdown import plain

KEEP_SENT = 7 * DAY
"""Limit (operations, seconds): How long a sent message is remembered, so that a reply finds its session."""
EDITS_IN_DOUBT = "doubts"
"""A field beside `progress`, since a gateway that has lost the lease adds to it too."""
WITHHELD = Card(text="This is no longer shown here.")


class Bounce(Record):
    """The platform's report that a post which it took did not arrive."""

    reason: Text
    then: Literal["set aside", "hold", "post"]


class Part(Value):
    ref: str
    digest: str
    at: float = 0


class SendProgress(Record):
    parts: dict[str, Part] = {}  # noqa: RUF012 - pydantic copies it
    attempted: str = ""
    """The part that may have been posted."""
    attempted_at: float = 0
    attempted_news: str = ""
    attempts: int = 0
    failing_since: float = 0
    faults: int = 0
    """How often sending it raised something that no channel should."""
    speaker: str = ""
    at: float = 0
    """When it was last brought up to date."""
    copies: int = 0
    """How often it has gone on in a new message."""
    news: str = ""
    """The digest of the last card that was news and was shown."""
    uncarried: dict[int, str] = {}  # noqa: RUF012
    """Why the channel cannot take a file, by its place in the card. Judging that again would take its bytes."""


@dataclass
class Message:
    envelope: Envelope
    stored_card: str
    progress: SendProgress
    state: str
    bounces: list[Bounce]
    """Of parts that `progress` has forgotten for that reason."""
    edits_in_doubt: int
    """Edits that were begun and not seen through. Each may have landed, or may yet."""
    written_at: float
    footnote: str
    is_withheld: bool = False
    """Its reader has lost the right to it."""

    @property
    def is_sent(self) -> bool:
        return self.state == "sent"

    @property
    def card(self) -> Card:
        if self.is_withheld:
            return WITHHELD
        card, name = read_card(self.stored_card), f"**{plain(self.progress.speaker)}**"
        is_unnamed = self.progress.speaker and not card.text.startswith(name)
        return card.but(text=f"{name}\n\n{card.text}") if is_unnamed else card

    @property
    def is_running(self) -> bool:
        card = self.card
        return card.kind == "status" and card.live

    @property
    def news(self) -> str:
        """Most statuses only say that work goes on, and the turn's ending is a message of its own."""
        card = self.card
        return "" if card.kept_current or (card.kind == "status" and not card.news) else derive_id(self.stored_card)

    def outgoing(self, name: str, part: Card) -> Outgoing:
        envelope, copy = self.envelope, f"-{self.progress.copies}" if self.progress.copies else ""
        return Outgoing(
            id=f"{envelope.id}-{name}{copy}",
            conversation=envelope.conversation,
            card=part,
            cause=envelope.cause,
            only_for=envelope.only_for,
            session=envelope.session,
        )

    def can_be_edited(self, abilities: Abilities, now: float) -> bool:
        return abilities.edits and all(now - part.at < abilities.edit_window for part in self._texts())

    def needs_new_copy(self, abilities: Abilities, now: float) -> bool:
        """Where an edit cannot show a change: news is posted, and a status only if later edits can keep it fresh."""
        if self.is_withheld or not self._texts() or self.can_be_edited(abilities, now):
            return False
        return self.news not in ("", self.progress.news) or (self.is_running and abilities.edits)

    def start_new_copy(self) -> None:
        files = {name: part for name, part in self.progress.parts.items() if name[0] != "t"}
        self.progress = self.progress.but(parts=files, copies=self.progress.copies + 1, attempted="", attempts=0)

    def record(self, name: str, part: Part) -> None:
        """The attempt arrived."""
        parts, news = self.progress.parts | {name: part}, self.progress.attempted_news or self.progress.news
        self.progress = self.progress.but(parts=parts, news=news, attempted="", attempts=0)

    def forget_what_it_shows(self) -> None:
        parts = {name: part.but(digest="") for name, part in self.progress.parts.items()}
        self.progress = self.progress.but(parts=parts)

    def note_shown(self) -> None:
        self.progress = self.progress.but(news=self.news or self.progress.news)

    def save(self, tx: Transaction, **changes: object) -> None:
        envelope, self.progress = self.envelope, self.progress.but(**changes)
        tx.do("HSET", envelope.key, "progress", self.progress.to_json())
        for part in self.progress.parts.values():
            tx.put(ref_key(envelope.conversation, part.ref), envelope, KEEP_SENT)
        if part_in_doubt := self.progress.attempted:
            begin_doubt(tx, envelope, part_in_doubt)
            # For a channel that never learns the reference, and knows a quote by other means.
            tx.put(ref_key(envelope.conversation, self.outgoing(part_in_doubt, Card()).id), envelope, KEEP_SENT)
        else:
            end_doubt(tx, envelope)

    def mark_sent(self, tx: Transaction) -> None:
        tx.do("HSET", self.envelope.key, "state", "sent")
        self.save(tx, failing_since=0, at=time.time())
        card = self.card
        tx.do("EXPIRE", self.envelope.key, KEEP_UNFINISHED if card.live or card.kept_current else KEEP_SENT)

    def let_go_of_files(self, tx: Transaction, outbox: Outbox) -> None:
        """If it is sent by then, and has not been changed meanwhile."""
        if (card := self.card).files:
            with self.envelope.when(tx, "sent"), tx.when("HGET", self.envelope.key, "card", equals=self.stored_card):
                outbox.shelve_files(tx, self.envelope, card, is_sent=True)

    def clear_doubts(self, tx: Transaction) -> None:
        """Unless one has been added since it was read."""
        with tx.when("HGET", self.envelope.key, EDITS_IN_DOUBT, equals=self.edits_in_doubt):
            tx.do("HDEL", self.envelope.key, EDITS_IN_DOUBT)

    def edit_again_if_changed(self, tx: Transaction, outbox: Outbox) -> None:
        envelope = self.envelope
        with tx.unless("HGET", envelope.key, "card", equals=self.stored_card):
            outbox.enqueue_edit(tx, envelope)
        with tx.unless("HGET", envelope.key, FOOTNOTE, equals=self.footnote):
            outbox.enqueue_edit(tx, envelope)
        with tx.when("HEXISTS", envelope.key, EDITS_IN_DOUBT, equals=1):
            outbox.enqueue_edit(tx, envelope)
        for part in self.progress.parts.values():
            with tx.when("EXISTS", bounce_key(envelope.conversation, part.ref), equals=1):
                outbox.enqueue_edit(tx, envelope)

    def mark_latest(self, tx: Transaction, *, seen: bool) -> None:
        """A bare `yes` answers our latest message, so that must never be a request that did not arrive."""
        envelope, card = self.envelope, self.card
        is_receipt, stands_for_an_edit = card == Card(), self.progress.copies and not (envelope.request and card.live)
        if not (envelope.only_for or is_receipt or stands_for_an_edit):
            latest = Latest(request=envelope.request if seen else "", at=time.time(), session=envelope.session)
            latest = latest.but(actions=card.actions if seen and not card.live else ())
            tx.put(latest_key(envelope.conversation), latest, KEEP_UNFINISHED)

    def _texts(self) -> list[Part]:
        return [part for name, part in self.progress.parts.items() if name[0] == "t"]


async def load(store: Store, message_id: str) -> Message | None:
    fields = await store.redis.hgetall(message_key(message_id))
    if "envelope" not in fields:
        return None
    envelope, progress = Envelope.from_json(fields["envelope"]), SendProgress.from_json(fields.get("progress", "{}"))
    parts, bounces = {}, []
    for name, part in progress.parts.items():
        if bounce := await store.get(Bounce, bounce_key(envelope.conversation, part.ref)):
            bounces.append(bounce)
        else:
            parts[name] = part
    state, in_doubt = fields.get("state", ""), int(fields.get(EDITS_IN_DOUBT, 0))
    written_at, footnote = float(fields.get("at", 0)), fields.get(FOOTNOTE, "")
    return Message(envelope, fields["card"], progress.but(parts=parts), state, bounces, in_doubt, written_at, footnote)


def bounce_key(conversation: Conversation, ref: str) -> str:
    return f"bounce:{conversation.parent.key}:{ref}"


def doubt_an_edit(tx: Transaction, envelope: Envelope) -> None:
    with tx.when("EXISTS", envelope.key, equals=1):
        tx.do("HINCRBY", envelope.key, EDITS_IN_DOUBT, 1)
