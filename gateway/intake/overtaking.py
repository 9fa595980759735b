"""A conversation's messages are handled in order, but a stop, an answer or a pairing does not wait for slow ones."""

import asyncio
from collections.abc import Awaitable, Callable

from gateway.intake.shorthand import Shorthand
from gateway.sessions.access import Access
from gateway.state.inbox import Inbox, InboxEntry
from gateway.state.tasks import Lanes
from gateway.state.wakeups import Wakeups
from gateway.toolkit.commands import parse_command
from gateway.toolkit.components import Component
from gateway.toolkit.urgency import ANSWERS, STOPS
from gateway.toolkit.wording import first_word, pairing_code_in, straighten

PATIENCE = 0.2
"""What is quick keeps its place, so that `!attach 2` and then `!stop` mean what they say."""
Handle = Callable[[str, InboxEntry], Awaitable[None]]


class Overtaking(Component):
    _wakeups: Wakeups
    _inbox: Inbox
    _access: Access
    _shorthand: Shorthand
    _handle: Handle

    async def run(self) -> None:
        lanes = Lanes("overtaking", self._watch)
        try:
            await self._inbox.queue.watch(self._wakeups, lanes.wake)
        finally:
            await lanes.close()

    async def _watch(self, lane: str) -> None:
        """For as long as anything waits there. Each entry is looked at once, when it has waited a whole round."""
        waiting: set[str] = set()
        judged: set[str] = set()
        while True:
            await asyncio.sleep(PATIENCE)
            if not (behind := (await self._inbox.queue.items(lane))[1:]):
                return
            for stored in behind:
                if (
                    stored in waiting
                    and stored not in judged
                    and await self._is_urgent(entry := InboxEntry.from_json(stored))
                ):
                    await self._handle(lane, entry)
            judged, waiting = waiting, set(behind)

    async def _is_urgent(self, entry: InboxEntry) -> bool:
        message = entry.message
        if entry.run_as or message.change or message.attachments:
            return False
        if not self._access.identify(message):
            return bool(pairing_code_in(message.text)) and await self._is_its_senders_first(entry)
        answer = await self._shorthand.command_for(message, await self._shorthand.surroundings(message))
        name, text = parse_command(answer or message.text) or ("", "")
        # `!allow always` is for the conversation's project, which a command ahead may change.
        is_a_rule = first_word(straighten(text))[0].lstrip("-") == "always"
        return name in STOPS or (name in ANSWERS and not is_a_rule)

    async def _is_its_senders_first(self, entry: InboxEntry) -> bool:
        """Other lanes wait for a pairing, but what was written before it must still be judged as a stranger's."""
        waiting = await self._inbox.waiting(entry.message.conversation)
        return next((each.id for each in waiting if each.message.sender == entry.message.sender), "") == entry.id
