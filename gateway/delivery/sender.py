"""Sending one channel's outbox: once, and in order per conversation."""

import asyncio
import time
from contextlib import suppress
from functools import partial

import structlog

from bindings.ids import Conversation, derive_id
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channel, Outgoing
from gateway.contracts.errors import CannotTell, Gone, Hold, PatchbayError, Refused, Unavailable, Uncertain
from gateway.delivery.attaching import Attaching
from gateway.delivery.failures import set_aside, take_back
from gateway.delivery.layout import REPEAT_LABEL
from gateway.delivery.mentions import Mentions
from gateway.delivery.quiet_hours import QuietHours
from gateway.delivery.readers import Readers
from gateway.delivery.speakers import Speakers
from gateway.delivery.unconfirmed import UnconfirmedSends
from gateway.state.faults import MAX_FAULTS, Fault, contained
from gateway.state.kept_files import StoredCard
from gateway.state.leases import Lease
from gateway.state.message import Message, Part, doubt_an_edit, load
from gateway.state.outbox import RELEASE, Outbox, end_doubt, timer_key
from gateway.state.tasks import keep_alive, together
from gateway.state.tickets import Tickets
from gateway.state.wakeups import Wakeups
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.tasks import wait_for

log = structlog.get_logger()

GIVE_UP_AFTER = DAY
"""Limit (operations, seconds): How long a message is tried before it is set aside."""
MAX_UNCERTAIN_POSTS = 5
LANDING_TIME = 1.5
"""How long an uncertain call gets to take effect, from when we learn of it: the call itself may have hung for long."""


class Sender(Component):
    _store: Store
    _wakeups: Wakeups
    _outbox: Outbox
    _attaching: Attaching
    _quiet_hours: QuietHours
    _mentions: Mentions
    _readers: Readers
    _speakers: Speakers
    _unconfirmed: UnconfirmedSends
    _channel: Channel
    _lease: Lease
    _secrets: Tickets | None
    """For putting in pairing codes and sign-in links."""

    def __post_init__(self) -> None:
        self._posts, self._edits = self._outbox.posts(self._channel.name), self._outbox.edits(self._channel.name)

    async def run(self) -> None:
        remove_copies = partial(self._unconfirmed.remove_copies, self._channel, self._lease)
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(keep_alive(self._channel.name, self._channel.run))
                tasks.create_task(self._posts.serve(self._wakeups, self._post))
                tasks.create_task(self._edits.serve(self._wakeups, self._edit))
                tasks.create_task(self._outbox.strays(self._channel.name).serve(self._wakeups, remove_copies))
                tasks.create_task(self._release_when_due())
        finally:
            await self._unconfirmed.give_up_lease()

    async def _load(self, message_id: str, place: Conversation | None = None) -> Message | None:
        """Knowing its `place` saves a trip."""
        if place:
            message, reader = await together(load(self._store, message_id), self._readers.at(place))
        elif message := await load(self._store, message_id):
            reader = await self._readers.at(message.envelope.conversation)
        if message and reader:
            message.is_withheld = not await self._readers.may_read(reader, message)
        return message

    async def _post(self, lane: str, message_id: str) -> None:
        tx = self._lease.transaction()
        self._posts.remove(tx, lane, message_id)
        if message_id != RELEASE and self._channel.abilities.notifies:
            await self._quiet_hours.wait_for_morning(Conversation.from_key(lane))
        async with self._unconfirmed.sending():
            if message_id == RELEASE:
                await self._outbox.unpark(tx, Conversation.from_key(lane))
            elif message := await self._load(message_id, Conversation.from_key(lane)):
                await self._send(tx, message)
                message.let_go_of_files(tx, self._outbox)
            await self._store.commit(tx)
            self._unconfirmed.posts.pop(message_id, None)

    async def _send(self, tx: Transaction, message: Message) -> None:
        envelope = message.envelope
        about = {"message": envelope.id, "conversation": envelope.conversation.key, "trace": envelope.trace}
        if message.is_withheld:
            log.info("withheld, as its reader has lost the right to it", **about)
            self._outbox.discard(tx, envelope)
            return
        if message.needs_new_copy(self._channel.abilities, time.time()):
            message.start_new_copy()
        if not message.progress.parts:
            message.progress = message.progress.but(speaker=await self._speakers.name_for(envelope))
        try:
            with contained(self._channel.name, Hold):
                await self._bring_up_to_date(tx, message, editing=False)
            log.info("sent", **about)
        except Hold:
            log.info("held", **about)
            self._outbox.hold(tx, envelope)
        except Fault:
            if message.progress.faults + 1 < MAX_FAULTS:
                await self._save(message, faults=message.progress.faults + 1)
                raise
            log.exception("sending failed", **about)
            set_aside(tx, self._outbox, message, f"Something went wrong: the log has it under {code(envelope.id)}.")
        except Refused as error:
            set_aside(tx, self._outbox, message, str(error))
        except Unavailable as error:
            since = message.progress.failing_since or time.time()
            if time.time() - since < GIVE_UP_AFTER:
                await self._save(message, failing_since=since)
                raise
            set_aside(tx, self._outbox, message, f"It could not be sent for a day. {error}")

    async def _edit(self, lane: str, message_id: str) -> None:
        abilities, message = self._channel.abilities, await self._load(message_id)
        wait = message.progress.at + abilities.status_every - time.time() if message and message.is_running else 0
        if (wait := max(wait, LANDING_TIME if message and message.edits_in_doubt else 0)) > 0:
            await asyncio.sleep(wait)
            message = await self._load(message_id)

        tx = self._lease.transaction()
        self._edits.remove(tx, lane, message_id)
        if message and message.is_sent:
            if message.edits_in_doubt:
                message.forget_what_it_shows()
            await self._follow_up(tx, message)
            message.let_go_of_files(tx, self._outbox)
            message.clear_doubts(tx)
            message.edit_again_if_changed(tx, self._outbox)
        elif message:  # it goes out as it is then, unless that has happened just now
            with message.envelope.when(tx, "sent"):
                self._outbox.enqueue_edit(tx, message.envelope)
        await self._store.commit(tx)
        self._unconfirmed.edits.pop(message_id, None)
        self._unconfirmed.posts.pop(message_id, None)

    async def _follow_up(self, tx: Transaction, message: Message) -> None:
        """Act on what happened to a message since it was sent."""
        abilities, envelope, now = self._channel.abilities, message.envelope, time.time()
        if message.bounces:
            take_back(tx, self._outbox, message)
        elif message.needs_new_copy(abilities, now):
            self._outbox.enqueue(tx, envelope)
        elif message.can_be_edited(abilities, now):
            try:
                with contained(self._channel.name, Hold):
                    await self._bring_up_to_date(tx, message, editing=True)
            except (Refused, Hold) as error:
                end_doubt(tx, envelope)
                if not isinstance(error, Gone):
                    log.warning("edit refused", message=envelope.id, cause=str(error))
        elif message.is_running:
            with suppress(Exception):
                await self._channel.show_activity(message.outgoing("t0", message.card))

    async def _bring_up_to_date(self, tx: Transaction, message: Message, *, editing: bool) -> None:
        """Post what is missing, edit what has changed or else queue that, and record the result in `tx`."""
        envelope, parts = message.envelope, await self._attaching.parts_of(message)
        leftovers = {name: Card(text="…") for name in message.progress.parts if name not in parts and name[0] == "t"}
        for name, part in (parts | leftovers).items():
            outgoing = message.outgoing(name, part)
            if name not in message.progress.parts:
                await self._post_once(message, name, outgoing)
            sent, digest = message.progress.parts[name], _digest(name, part)
            if sent.digest == digest or name[0] != "t":
                continue
            if not editing:  # a slow edit must not hold up the conversation
                self._outbox.enqueue_edit(tx, envelope)
            elif message.can_be_edited(self._channel.abilities, time.time()):
                await self._begin_edit(message)
                await self._channel.edit(sent.ref, await self._revealed(outgoing))
                message.progress.parts[name] = sent.but(digest=digest)
                message.note_shown()

        message.mark_sent(tx)
        if not editing:
            message.edit_again_if_changed(tx, self._outbox)

    async def _begin_edit(self, message: Message) -> None:
        tx, envelope = self._lease.transaction(), message.envelope
        if not message.edits_in_doubt:
            doubt_an_edit(tx, envelope)
            message.edits_in_doubt = 1
        await self._store.commit(tx)
        self._unconfirmed.edits[envelope.id] = envelope

    async def _post_once(self, message: Message, name: str, outgoing: Outgoing) -> None:
        before, digest = message.progress, _digest(name, outgoing.card)
        in_doubt = before.attempted == name
        if in_doubt:
            await asyncio.sleep(LANDING_TIME)
            try:
                if ref := await self._channel.find(outgoing, before.attempted_at):
                    # It may show an older card, which the empty digest makes an edit put right.
                    message.record(name, Part(ref=ref, digest="", at=before.attempted_at))
                    return
                in_doubt = False
            except CannotTell:
                if before.attempts >= MAX_UNCERTAIN_POSTS:
                    raise Refused(f"It was sent {before.attempts} times without confirmation.") from None
                outgoing = outgoing.but(card=outgoing.card.but(text=REPEAT_LABEL + outgoing.card.text))

        attempt = {"attempted": name, "attempted_at": time.time(), "attempted_news": message.news}
        outgoing = await self._revealed(outgoing)
        if message.envelope.request and name == "t0" and self._channel.abilities.mentions:
            outgoing = outgoing.but(mentions=await self._mentions.for_request(message.envelope))
        if before.attempted == name:  # the first may yet arrive
            self._unconfirmed.look_for_copies(
                tx := self._lease.transaction(), message.envelope, name, before.attempted_at
            )
            await self._store.commit(tx)
        await self._save(message, seen=True, attempts=before.attempts + 1, **attempt)
        self._unconfirmed.note_post(message.envelope, name)
        try:
            ref = await self._channel.post(outgoing)
        except PatchbayError as error:
            if not isinstance(error, Uncertain):
                seen = in_doubt or bool(before.parts)
                undone = {"attempted": name if in_doubt else "", "attempted_news": before.attempted_news}
                await self._save(message, seen=seen, attempts=before.attempts, **undone)
            raise
        message.record(name, Part(ref=ref, digest=digest, at=time.time()))

    async def _revealed(self, outgoing: Outgoing) -> Outgoing:
        card = outgoing.card
        text = await self._secrets.reveal(card.text, outgoing.conversation) if self._secrets else card.text
        return outgoing.but(card=card.but(text=text))

    async def _save(self, message: Message, *, seen: bool | None = None, **changes: object) -> None:
        tx = self._lease.transaction()
        message.save(tx, **changes)
        if seen is not None:
            message.mark_latest(tx, seen=seen)
        await self._store.commit(tx)

    async def _release_when_due(self) -> None:
        key, changed = timer_key(self._channel.name), asyncio.Event()
        with self._wakeups.listen(key, lambda _: changed.set()):
            while True:
                changed.clear()
                wait = await self._outbox.release_next(tx := self._lease.transaction(), self._channel.name)
                await (self._store.commit(tx) if tx.steps else wait_for(changed, wait))


def _digest(name: str, part: Card) -> str:
    """Of what an edit can change."""
    return derive_id(StoredCard(**dict(part)).to_json()) if name[0] == "t" else ""
