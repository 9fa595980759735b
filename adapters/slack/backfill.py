"""Fetching what people wrote while we were not listening, or could not store it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal

import structlog

from adapters.slack import inbound
from adapters.slack.api import Api, Json
from adapters.slack.cursor import BackfillCursor
from adapters.slack.errors import BadToken
from adapters.slack.limits import RESERVE
from bindings.ids import Conversation
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.channel import Inbound
from gateway.contracts.errors import Refused, Unavailable
from gateway.toolkit.backoff import Backoff
from gateway.toolkit.tasks import wait_for

log = structlog.get_logger()

_BOUND_WITHIN = 30 * DAY
"""Limit (slack, seconds): How recently a session's thread must have been used, to be read after an outage."""
_MOST_BOUND = 200
"""Limit (slack): Sessions' threads that are read after an outage."""
_TICK_SECONDS = 30
"""Longer than it takes to notice a dead socket."""
_SWEEP_SECONDS = 15 * 60
"""Limit (slack, seconds): Time between looks for missed messages in HTTP mode.
Over HTTP, nothing tells us that Slack could not reach us."""
_LOOK_SECONDS = 5
_INSTANT = Decimal("0.000001")


class _Gap:
    """The time from the cursor until `opened`, while some conversations have not been fetched for it."""

    def __init__(self) -> None:
        self.opened = time.time()
        self.listed = False
        self.waiting: dict[Conversation, None] = {}  # an ordered set
        self.fetched: set[Conversation] = set()
        self.locks: defaultdict[Conversation, asyncio.Lock] = defaultdict(asyncio.Lock)

    def add(self, conversations: Iterable[Conversation]) -> None:
        """Each after its place, where a thread's root is."""
        for conversation in conversations:
            self.waiting |= {each: None for each in (conversation.parent, conversation) if each not in self.fetched}

    def next(self) -> Conversation:
        """It moves to the back, so that one that keeps failing holds up no other."""
        conversation = next(iter(self.waiting))
        self.waiting[conversation] = self.waiting.pop(conversation)
        return conversation


class Backfill:
    def __init__(self, api: Api, host: Host, cursor: BackfillCursor) -> None:
        self._api, self._host, self._cursor = api, host, cursor
        self._has_socket = True
        self._gap: _Gap | None = _Gap()
        self._listening = False
        self._changed = asyncio.Event()
        self._heard_since = time.time()
        self._looked_at: set[str] = set()

    def set_listening(self, listening: bool) -> None:
        self._listening = listening
        self.missed()

    def listen_over_http(self) -> None:
        self._has_socket = False

    def missed(self, *conversations: Conversation) -> None:
        """Anything since the cursor may be missing, in these conversations above all."""
        earlier, self._gap = self._gap, _Gap()
        self._heard_since, self._looked_at = self._gap.opened, set()
        self._gap.add([*conversations, *(earlier.waiting if earlier else ())])
        self._changed.set()

    async def catch_up(self, conversation: Conversation) -> None:
        """Fetch this conversation out of turn, if it is still to be fetched."""
        if gap := self._gap:
            gap.add([conversation])
            await self._fetch(gap, conversation.parent)
            await self._fetch(gap, conversation)

    async def look_for_changes(self, message: Inbound) -> None:
        """History does not list edits and deletions, so a message from before a gap is read again."""
        place, _, ts = message.id.partition(":")
        if place != message.conversation.place:  # a press or a slash command
            return
        if message.id in self._looked_at or (self._listening and float(ts) > self._heard_since):
            return
        thread = "" if message.conversation.thread == ts else message.conversation.thread
        with suppress(TimeoutError):
            async with asyncio.timeout(_LOOK_SECONDS):
                item, bot_user = await self._read_one(place, thread, ts), await self._api.bot_user()
            if change := inbound.change_in(item, place, bot_user) if item else inbound.deletion(place, ts, thread):
                await self._host.submit(change)
            if self._listening:
                self._looked_at.add(message.id)

    async def run(self) -> None:
        backoff = Backoff()
        while True:
            try:
                await self._step()
                backoff.reset()
            except (Unavailable, BadToken) as error:
                log.warning("slack backfill is delayed", error=str(error))
                await asyncio.sleep(backoff.next(at_least=error.retry_after if isinstance(error, Unavailable) else 5))

    async def _step(self) -> None:
        self._changed.clear()
        if not self._listening:
            await self._changed.wait()
        elif not (gap := self._gap):
            await self._keep_up()
        elif not gap.listed:
            gap.add(await self._host.conversations(inbound.NAME, time.time() - _BOUND_WITHIN, _MOST_BOUND))
            gap.add(map(inbound.conversation, await self._places()))
            gap.listed = True
        elif gap.waiting:
            await self._fetch(gap, gap.next(), leave=RESERVE)
        else:
            self._gap = None
            await self._cursor.advance(gap.opened)

    async def _keep_up(self) -> None:
        """A moment counts as heard only a tick later: after a laptop's sleep, a dead socket still looks open."""
        heard_until = time.time()
        await wait_for(self._changed, _TICK_SECONDS if self._has_socket else _SWEEP_SECONDS)
        if not self._gap and self._has_socket:
            await self._cursor.advance(heard_until)
        elif not self._gap:
            self.missed()

    async def _places(self) -> list[str]:
        kinds = "im,mpim,private_channel,public_channel"
        try:
            listed = await self._api.listing("users.conversations", "channels", types=kinds, exclude_archived=True)
        except Refused as error:
            _tolerate(error)
            return await self._cursor.places()
        return sorted((place["id"] for place in listed), key=inbound.is_direct, reverse=True)

    async def _fetch(self, gap: _Gap, conversation: Conversation, leave: int = 0) -> None:
        async with gap.locks[conversation]:
            if conversation in gap.fetched:
                return
            place, bot_user = conversation.place, await self._api.bot_user()
            since = await self._cursor.since()
            for item in await self._read(conversation, since, leave):
                is_new = float(item["ts"]) > since
                if (thread := item.get("thread_ts")) and (is_new or float(item.get("latest_reply", 0)) > since):
                    gap.add([inbound.conversation(place, thread)])
                # A reply that was also sent to the channel waits for its turn in the thread.
                in_turn = conversation.thread or not inbound.thread_of(item)
                if is_new and in_turn and (message := inbound.from_message(item, place, bot_user, late=True)):
                    await self._host.submit(message)
                was_edited = float(item.get("edited", {}).get("ts", 0)) > since
                if was_edited and (change := inbound.change_in(item, place, bot_user)) and change.addressed:
                    await self._host.submit(change)  # it may have gained its mention
            gap.fetched.add(conversation)
            gap.waiting.pop(conversation, None)

    async def _read_one(self, place: str, thread: str, ts: str) -> Json | None:
        query: Json = {"channel": place, "oldest": str(Decimal(ts) - _INSTANT), "latest": str(Decimal(ts) + _INSTANT)}
        if thread:
            query["ts"] = thread
        found = await self._api.listing(f"conversations.{'replies' if thread else 'history'}", "messages", **query)
        return next((item for item in found if item["ts"] == ts), None)

    async def _read(self, conversation: Conversation, since: float, leave: int) -> list[Json]:
        try:
            if not conversation.thread:
                return await self._read_place(conversation.place, since, leave)
            return await self._api.messages(conversation.place, conversation.thread, since, leave=leave)
        except Refused as error:
            _tolerate(error, conversation=conversation.key)
            return []

    async def _read_place(self, place: str, since: float, leave: int) -> list[Json]:
        """Oldest first, in whole pages: the older messages among them show which threads have new replies."""
        items: list[Json] = []
        async for page in self._api.pages("conversations.history", "messages", leave=leave, channel=place):
            items += page
            if any(float(item["ts"]) <= since for item in page):
                break
        return sorted(items, key=lambda item: Decimal(item["ts"]))


def _tolerate(error: Refused, **context: str) -> None:
    """What Slack will never show is skipped. A bad token can be put right, so then the gap stays open."""
    if isinstance(error, BadToken):
        raise error
    log.warning("slack backfill was refused", error=str(error), **context)
