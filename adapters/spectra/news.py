"""What happened in Spectra that asks for no answer: mentions, messages in followed channels, and tasks that ended."""

import json
import time

from adapters.spectra import cards, wire
from adapters.spectra.api import Api
from adapters.spectra.asks import KEEP, MAX_TRACKED
from adapters.spectra.following import KEEP_FOLLOWS, KEEP_MARKS, FollowedChannels
from adapters.spectra.settings import SpectraSettings
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card
from gateway.toolkit.wording import count

MAX_AT_ONCE = 10
"""Limit (spectra): Mentions, and likewise ended tasks, that are shown after an outage."""


class Notifier:
    def __init__(self, api: Api, host: Host, following: FollowedChannels, settings: SpectraSettings) -> None:
        self._api, self._host, self._following = api, host, following
        self._tells_all = settings.notifications == "all"

    async def on_event(self, fragment: str, named: wire.EventSubject, at: float) -> None:
        if fragment == "message":
            await self._following.on_message(named)
        elif self._tells_all:
            await self._tell(await self._api.read(wire.TASK, named.id))
        await self._host.remember("cursor", str(at), KEEP_FOLLOWS)

    async def catch_up(self) -> None:
        """Notices are posted once per key, so it does no harm to go over the same ground again."""
        if not (cursor := await self._host.recall("cursor")):
            await self._host.remember("cursor", cursor := str(time.time()), KEEP_FOLLOWS)
        since = max(float(cursor), time.time() - KEEP_MARKS)
        await self._following.catch_up(since)
        if self._tells_all and self._api.has(wire.TASKS):
            tasks = sorted(await self._api.all(wire.TASKS), key=lambda task: task.updated_at)
            ended = [task for task in tasks if cards.has_news(task) and task.updated_at.timestamp() >= since]
            if earlier := ended[:-MAX_AT_ONCE]:
                text = f"{count(len(earlier), 'more task')} ended while Patchbay was away. See `!spectra tasks`."
                await self._host.notify(f"tasks:{earlier[-1].id}", Card(text=text))
            for task in ended[-MAX_AT_ONCE:]:
                await self._tell(task)

    async def on_inbox(self, inbox: wire.Inbox) -> None:
        mentions = sorted(inbox.mentions, key=lambda mention: mention.at)[-MAX_TRACKED:]
        seen = set(json.loads(await self._host.recall("mentions") or "[]"))
        if not (new := [mention for mention in mentions if mention.id not in seen]):
            return
        if self._tells_all:
            if earlier := new[:-MAX_AT_ONCE]:
                text = f"Spectra has {count(len(earlier), 'earlier message')} for you. See `!spectra inbox`."
                await self._host.notify(f"mentions:{earlier[-1].id}", Card(text=text))
            for mention in new[-MAX_AT_ONCE:]:
                await self._following.tell_owners(mention)
        await self._host.remember("mentions", json.dumps([mention.id for mention in mentions]), KEEP)

    async def keep_quiet_about(self, task: wire.Task) -> None:
        """For one that a person is completing from here."""
        await self._host.remember(f"ours:{task.id}", "1", KEEP_MARKS)

    async def _tell(self, task: wire.Task) -> None:
        if cards.has_news(task) and not (task.ending == "done" and await self._host.recall(f"ours:{task.id}")):
            replies = cards.reply_command(task.thread) if task.thread else ""
            await self._host.notify(f"task:{task.id}:{task.ending}", cards.ending_card(task), replies=replies)
