"""Running the schedules on the gateway that holds their lease."""

import asyncio
import time
from contextlib import AsyncExitStack

from bindings.ids import Conversation
from bindings.store import Store
from gateway.contracts.channel import Channels
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.contracts.settings import ScheduleSettings, Settings
from gateway.schedules.phrases import read_when
from gateway.schedules.store import TOPIC, Schedule, ScheduleStore
from gateway.schedules.times import When, local_zone
from gateway.sessions.access import Access
from gateway.state.leases import Lease
from gateway.state.roster import as_name
from gateway.state.wakeups import Wakeups
from gateway.state.whereabouts import API_CHANNEL
from gateway.toolkit.components import Component


class Scheduler(Component):
    _settings: Settings
    _store: Store
    _wakeups: Wakeups
    _channels: Channels
    _access: Access
    _schedules: ScheduleStore

    def __post_init__(self) -> None:
        """Raises Refused if a schedule in the settings is wrong, by the channels and commands that are there."""
        self._configured = [self._read(name, written) for name, written in self._settings.schedules.items()]

    async def run(self, lease: Lease) -> None:
        await self.take_in_settings(lease)
        woken, set_for = asyncio.Event(), list[When]()
        async with AsyncExitStack() as alarm:
            with self._wakeups.listen(TOPIC, lambda _: woken.set()):
                while True:
                    await woken.wait()
                    woken.clear()
                    times = [schedule.when for schedule in await self._schedules.all() if not schedule.paused]
                    if times != set_for:
                        from gateway.schedules.clock import ringing  # not before there is a schedule

                        await alarm.aclose()
                        await alarm.enter_async_context(ringing(set_for := times, woken.set))
                    await self.run_due(lease, time.time())

    async def run_due(self, lease: Lease, now: float) -> None:
        for schedule in await self._schedules.all():
            if await self._schedules.claim(tx := lease.transaction(), schedule, now):
                await self._store.commit(tx)

    async def take_in_settings(self, lease: Lease) -> None:
        """One whose time is unchanged keeps its place, so that a run missed during the restart is caught up."""
        stored, tx = {each.id: each for each in await self._schedules.all() if each.from_settings}, lease.transaction()
        for wanted in self._configured:
            if author := self._author(self._settings.schedules[wanted.id]):  # ids are known only now
                wanted = wanted.but(author=author.id)
            old = stored.pop(wanted.id, None) or wanted
            fields = {name: getattr(wanted, name) for name in ("when", "text", "author", "conversation", "direct")}
            self._schedules.put(tx, old.but(**fields, after=old.after if old.when == wanted.when else wanted.after))
        for gone in stored.values():
            self._schedules.remove(tx, gone)
        await self._store.commit(tx)

    def _author(self, written: ScheduleSettings) -> Person | None:
        access = self._access
        return access.people_list.called(as_name(written.person)) if written.person else access.owners[0]

    def _read(self, name: str, written: ScheduleSettings) -> Schedule:
        now = time.time()
        try:
            when, rest = read_when(written.when, now, local_zone(self._settings.timezone))
            channel, _, place = written.to.partition("/")
            author = self._author(written)
            if rest or not when.cron or name.isdecimal():
                raise Refused('It needs a name that is not a number, and a time that repeats, such as "weekdays 9:00".')
            if written.to and not (place and channel.lower() in self._channels.keys() - {API_CHANNEL}):
                raise Refused('`to` is a channel that is set up and a place there, such as "slack/C0123".')
            place = place and self._channels[channel.lower()].place(place)
            if not author:
                people = ", ".join(self._access.roster.listed)
                raise Refused(f"Nobody is called {written.person}. The people are {people}.")
            text = "!digest" if written.run.lower() == "digest" else written.run
            self._schedules.check(text, author)
        except Refused as error:
            raise Refused(f"In the settings, schedules.{name}: {error}") from None
        return Schedule(
            id=name,
            when=when,
            text=text,
            author=author.id,
            conversation=Conversation(channel=channel.lower(), place=place) if place else None,
            direct=not place,
            after=now,
            from_settings=True,
        )
