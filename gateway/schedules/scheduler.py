"""Running the schedules on the gateway that holds their lease."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack

from bindings.ids import Conversation
from gateway.app.core import Core
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.contracts.settings import ScheduleSettings
from gateway.schedules.phrases import read_when
from gateway.schedules.store import TOPIC, Book, Schedule
from gateway.schedules.times import When, local_zone
from gateway.sessions.access import API_CHANNEL
from gateway.state.leases import Lease
from gateway.state.roster import as_name


class Scheduler:
    def __init__(self, core: Core, clock: Callable[[], float] = time.time) -> None:
        """Raises Refused if a schedule in the settings is wrong."""
        self._core, self._clock, self._book = core, clock, Book(core)
        self._configured = [self._read(name, written) for name, written in core.settings.schedules.items()]

    async def run(self, lease: Lease) -> None:
        await self.take_in_settings(lease)
        woken, set_for = asyncio.Event(), list[When]()
        async with AsyncExitStack() as alarm:
            with self._core.wakeups.listen(TOPIC, lambda _: woken.set()):
                while True:
                    await woken.wait()
                    woken.clear()
                    times = [schedule.when for schedule in await self._book.all() if not schedule.paused]
                    if times != set_for:
                        from gateway.schedules.clock import ringing  # not before there is a schedule

                        await alarm.aclose()
                        await alarm.enter_async_context(ringing(set_for := times, woken.set))
                    await self.run_due(lease)

    async def run_due(self, lease: Lease) -> None:
        for schedule in await self._book.all():
            if await self._book.claim(tx := lease.transaction(), schedule, self._clock()):
                await self._core.store.commit(tx)

    async def take_in_settings(self, lease: Lease) -> None:
        """One whose time is unchanged keeps its place, so that a run missed during the restart is caught up."""
        stored, tx = {each.id: each for each in await self._book.all() if each.from_settings}, lease.transaction()
        for wanted in self._configured:
            if author := self._author(self._core.settings.schedules[wanted.id]):  # ids are known only now
                wanted = wanted.but(author=author.id)
            old = stored.pop(wanted.id, None) or wanted
            fields = {name: getattr(wanted, name) for name in ("when", "text", "author", "conversation", "direct")}
            self._book.put(tx, old.but(**fields, after=old.after if old.when == wanted.when else wanted.after))
        for gone in stored.values():
            self._book.remove(tx, gone)
        await self._core.store.commit(tx)

    def _author(self, written: ScheduleSettings) -> Person | None:
        access = self._core.access
        return access.register.called(as_name(written.person)) if written.person else access.owners[0]

    def _read(self, name: str, written: ScheduleSettings) -> Schedule:
        core, now = self._core, self._clock()
        try:
            when, rest = read_when(written.when, now, local_zone(core.settings.timezone))
            channel, _, place = written.to.partition("/")
            author = self._author(written)
            if rest or not when.cron or name.isdecimal():
                raise Refused('It needs a name that is not a number, and a time that repeats, such as "weekdays 9:00".')
            if written.to and not (place and channel.lower() in core.channels.keys() - {API_CHANNEL}):
                raise Refused('`to` is a channel that is set up and a place there, such as "slack/C0123".')
            place = place and core.channels[channel.lower()].place(place)
            if not author:
                raise Refused(
                    f"Nobody is called {written.person}. The people are {', '.join(core.access.roster.listed)}."
                )
            text = "!digest" if written.run.lower() == "digest" else written.run
            self._book.check(text, author)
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
