"""Holding a conversation's messages while whoever wrote there last is asleep."""

import asyncio
import time
from datetime import datetime, timedelta, tzinfo
from datetime import time as Clock

from bindings.ids import Conversation
from gateway.contracts.settings import Settings
from gateway.sessions.access import Access
from gateway.state.wakeups import Wakeups
from gateway.state.whereabouts import WRITTEN, Whereabouts
from gateway.toolkit.components import Component
from gateway.toolkit.tasks import wait_for

AWAKE_AFTER_WRITING = 30 * 60
"""Limit (digests, seconds): How long quiet hours are lifted after the person writes."""


def quiet_until(hours: tuple[Clock, Clock], moment: float, zone: tzinfo | None) -> float:
    """When these quiet hours end; `moment` itself if it is outside them."""
    (start, end), now = hours, datetime.fromtimestamp(moment, zone)
    if not (start <= now.time() < end if start <= end else not end <= now.time() < start):
        return moment
    return datetime.combine(now.date() + timedelta(days=now.time() >= end), end, zone).timestamp()


class QuietHours(Component):
    _settings: Settings
    _wakeups: Wakeups
    _whereabouts: Whereabouts
    _access: Access

    async def wait_for_morning(self, conversation: Conversation) -> None:
        """Returns at once outside quiet hours, and as soon as someone writes there."""
        people, place, written = self._settings.people, conversation.parent.key, asyncio.Event()
        if not any(person.quiet_hours for person in people.values()):
            return
        with self._wakeups.listen(WRITTEN, lambda key: written.set() if key in (None, place) else None):
            while True:
                written.clear()
                writer, now = await self._whereabouts.last_writer(conversation), time.time()
                person = people.get(self._access.name_of(writer.person)) if writer else None
                if not (writer and person and person.quiet_hours) or now - writer.at < AWAKE_AFTER_WRITING:
                    return
                if (until := quiet_until(person.quiet_hours, now, self._settings.timezone)) <= now:
                    return
                await wait_for(written, until - now)
