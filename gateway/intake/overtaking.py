"""A conversation's messages are handled in order, but a stop, an answer or a pairing does not wait for slow ones."""

import asyncio
from collections.abc import Awaitable, Callable

from gateway.app.core import Core
from gateway.intake.shorthand import as_shorthand
from gateway.state.inbox import Entry
from gateway.state.tasks import Lanes
from gateway.toolkit.commands import parse_command
from gateway.toolkit.urgency import ANSWERS, STOPS
from gateway.toolkit.wording import first_word, pairing_code_in, straighten

PATIENCE = 0.2
"""What is quick keeps its place, so that `!attach 2` and then `!stop` mean what they say."""


class NotYet(Exception):
    """What the command means depends on those ahead of it, so it waits for its turn after all."""


class Overtaking:
    def __init__(self, core: Core, handle: Callable[[str, Entry], Awaitable[None]]) -> None:
        self._core, self._handle = core, handle

    async def run(self) -> None:
        lanes = Lanes("overtaking", self._watch)
        try:
            await self._core.inbox.queue.watch(self._core.wakeups, lanes.wake)
        finally:
            await lanes.close()

    async def _watch(self, lane: str) -> None:
        """For as long as anything waits there. Each entry is looked at once, when it has waited a whole round."""
        waiting: set[str] = set()
        judged: set[str] = set()
        while True:
            await asyncio.sleep(PATIENCE)
            if not (behind := (await self._core.inbox.queue.items(lane))[1:]):
                return
            for stored in behind:
                if (
                    stored in waiting
                    and stored not in judged
                    and await self._is_urgent(entry := Entry.from_json(stored))
                ):
                    await self._handle(lane, entry)
            judged, waiting = waiting, set(behind)

    async def _is_urgent(self, entry: Entry) -> bool:
        message = entry.message
        if entry.errand or message.change or message.attachments:
            return False
        if not self._core.access.identify(message):
            return bool(pairing_code_in(message.text)) and await self._is_its_senders_first(entry)
        name, text = parse_command(await as_shorthand(self._core, message) or message.text) or ("", "")
        # `!allow always` is for the conversation's project, which a command ahead may change.
        is_a_rule = first_word(straighten(text))[0].lstrip("-") == "always"
        return name in STOPS or (name in ANSWERS and not is_a_rule)

    async def _is_its_senders_first(self, entry: Entry) -> bool:
        """Other lanes wait for a pairing, but what was written before it must still be judged as a stranger's."""
        waiting = await self._core.inbox.waiting(entry.message.conversation)
        return next((each.id for each in waiting if each.message.sender == entry.message.sender), "") == entry.id
