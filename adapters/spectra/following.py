"""Chats that follow a Spectra channel: who follows what, showing its messages, and posting without an echo.

A follow is the chat's, even if it was typed in a thread. While a root waits to be sent, as in quiet hours, its replies
are posted beside it rather than under it.
"""

import asyncio
import time
from contextlib import suppress

from adapters.spectra import cards, wire
from adapters.spectra.api import Api
from bindings.ids import Conversation, derive_id
from bindings.records import Record, Value
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card
from gateway.contracts.errors import Gone, Refused
from gateway.contracts.people import Person
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import count

KEEP_FOLLOWS = 400 * DAY
"""Limit (spectra, seconds): How long a follow lasts after Patchbay last heard from Spectra."""
KEEP_MARKS = 7 * DAY
"""Limit (spectra, seconds): How far back an outage is caught up, and a message can be replied to."""
KEEP_IN_DOUBT = 3600
MAX_FOLLOWS = 100
"""Limit (spectra): Followed channels, in all."""
MAX_AFTER_A_GAP = 30
"""Limit (spectra): A channel's messages that are shown after an outage. A notice counts the rest."""
LATEST_ROOTS = 100
"""Limit (spectra): A channel's latest threads, in which those are looked for."""


class Follow(Value):
    place: Conversation
    channel: str
    since: float
    """By Spectra's clock."""
    by: str = ""
    """The id of the owner who began it, if that is known."""


class _Follows(Record):
    follows: tuple[Follow, ...] = ()


class FollowedChannels:
    def __init__(self, api: Api, host: Host) -> None:
        self._api, self._host = api, host
        self._changing = asyncio.Lock()  # commands run on one gateway at a time, and other writes are rare

    async def follows(self) -> list[Follow]:
        return list(_Follows.from_json(await self._host.recall("follows") or "{}").follows)

    async def channels_of(self, conversation: Conversation) -> list[str]:
        return [follow.channel for follow in await self.follows() if follow.place == conversation.parent]

    async def start(self, conversation: Conversation, channel: str, by: Person) -> None:
        since = max(map(_last_active, await self.roots(channel)), default=0)
        async with self._changing:
            if len(follows := await self.follows()) >= MAX_FOLLOWS:
                raise Refused(f"The limit is {MAX_FOLLOWS} followed channels. End one with `!spectra unfollow`.")
            if channel not in await self.channels_of(conversation):
                await self._store([*follows, Follow(place=conversation.parent, channel=channel, since=since, by=by.id)])

    async def stop(self, conversation: Conversation, channels: list[str]) -> None:
        async with self._changing:
            follows = await self.follows()
            await self._store([f for f in follows if f.place != conversation.parent or f.channel not in channels])

    async def roots(self, channel: str) -> list[wire.Message]:
        roots = await self._api.all(wire.MESSAGES, channel, query=wire.latest(LATEST_ROOTS))
        return sorted(roots, key=lambda root: root.at)

    async def post(self, origin: Conversation, channel: str, body: str, thread: str | None) -> wire.Message:
        # Its event can come before the reply that gives its id, so until then it is known by its words.
        by_words = _said(origin.parent, channel, thread, self._host.mask(body))
        await self._host.remember(by_words, "1", KEEP_IN_DOUBT)
        message = await self._api.read(wire.POST, channel, body=wire.new_message(body, thread))
        await self._host.remember(_said(origin.parent, message.id), "1", KEEP_MARKS)
        await self._host.remember(by_words, "", 1)
        return message

    async def on_message(self, named: wire.EventSubject) -> None:
        if follows := [follow for follow in await self._in_force() if follow.channel == named.channel]:
            thread = await self._api.read(wire.THREAD, named.thread or named.id)
            for message in (thread.root, *thread.replies):
                for follow in follows if message.id == named.id else ():
                    await self._show(follow, message, thread.root)

    async def tell_owners(self, message: wire.Message) -> None:
        """Under the key that it has in a followed channel, so that a chat which gets both shows it once."""
        replies = cards.reply_command(message.root)
        await self._host.notify(_key(message), cards.message_card(message), replies=replies)

    async def catch_up(self, since: float) -> None:
        follows = await self._in_force()
        for channel in dict.fromkeys(follow.channel for follow in follows):
            with suppress(Gone):  # a deleted channel must not hold up the others
                missed = await self._written_since(channel, since)
                for follow in (follow for follow in follows if follow.channel == channel):
                    await self._show_missed(follow, [pair for pair in missed if pair[0].at.timestamp() > follow.since])

    async def _in_force(self) -> list[Follow]:
        """A follow ends with its owner's right. The rest are written anew now and then, so that none in use expires."""
        host, follows = self._host, await self.follows()
        senders = [await host.senders(name) for name in {follow.place.channel for follow in follows if follow.by}]
        owners = {person.id for each in senders for person in each.values() if person.role == "owner"}
        ended = [follow for follow in follows if follow.by and follow.by not in owners]
        for follow in ended:
            what = f"{code(follow.place.key)} no longer follows {code(cards.address(follow.channel))}"
            again = code(f"!spectra follow {cards.argument(cards.address(follow.channel))}")
            text = f"{what}, as whoever began that is no owner there now. Begin again there with {again}."
            await host.notify(f"ended:{derive_id(follow.to_json())}", Card(text=text))
        if ended or (follows and await host.is_first(f"renewed:{time.time() // KEEP_MARKS}")):
            async with self._changing:
                await self._store([follow for follow in await self.follows() if follow not in ended])
        return [follow for follow in follows if follow not in ended]

    async def _written_since(self, channel: str, since: float) -> list[tuple[wire.Message, wire.Message]]:
        """Each message with its root, the oldest first."""
        found = []
        for root in await self.roots(channel):
            if _last_active(root) >= since:
                replies = (await self._api.read(wire.THREAD, root.id)).replies if root.reply_count else ()
                found += [(message, root) for message in (root, *replies) if message.at.timestamp() >= since]
        return sorted(found, key=lambda pair: pair[0].at)

    async def _show_missed(self, follow: Follow, missed: list[tuple[wire.Message, wire.Message]]) -> None:
        if earlier := missed[:-MAX_AFTER_A_GAP]:
            read = code(f"!spectra read {cards.argument(cards.address(follow.channel))}")
            text = f"Skipped {count(len(earlier), 'message')} from while Patchbay was away. See {read}."
            await self._host.notify(f"skipped:{earlier[-1][0].id}", Card(text=text), follow.place)
        for message, root in missed[-MAX_AFTER_A_GAP:]:
            await self._show(follow, message, root)

    async def _show(self, follow: Follow, message: wire.Message, root: wire.Message) -> None:
        host, place, key = self._host, follow.place, _key(message)
        if message.at.timestamp() <= follow.since or await self._was_said_in(place, message):
            return
        # The first that a chat sees of a thread heads it there, which need not be its root.
        head_key = f"head:{derive_id(place.key, root.id)}"
        if not (head := await host.recall(head_key)):
            await host.remember(head_key, head := key, KEEP_MARKS)
        card, replies = cards.message_card(message, root), cards.reply_command(root.id)
        await host.notify(key, card, place, replies=replies, under="" if head == key else head)

    async def _was_said_in(self, place: Conversation, message: wire.Message) -> bool:
        by_words = _said(place, message.channel, message.thread or None, message.body)
        if message.author_kind == wire.HUMAN and await self._host.recall(by_words):
            await self._host.remember(_said(place, message.id), "1", KEEP_MARKS)
        return bool(await self._host.recall(_said(place, message.id)))

    async def _store(self, follows: list[Follow]) -> None:
        await self._host.remember("follows", _Follows(follows=tuple(follows)).to_json(), KEEP_FOLLOWS)


def _key(message: wire.Message) -> str:
    return f"message:{message.id}"


def _said(place: Conversation, *marks: object) -> str:
    return f"said:{derive_id(place.key, *marks)}"


def _last_active(root: wire.Message) -> float:
    return (root.last_reply_at or root.at).timestamp()
