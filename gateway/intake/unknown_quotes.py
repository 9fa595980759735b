"""A reply can come before the sender has stored the reference of the message that it answers, as after a kill."""

import asyncio
from contextlib import suppress

from gateway.contracts.channel import Inbound
from gateway.sessions.finder import Addressee
from gateway.state.outbox import POSTED, Outbox
from gateway.state.threads import starts_its_thread
from gateway.state.wakeups import Wakeups
from gateway.toolkit.components import Component

PATIENCE = 30
"""Seconds: enough for another gateway to take over and look for the post."""


class UnknownQuotes(Component):
    _wakeups: Wakeups
    _outbox: Outbox

    async def wait_if_in_doubt(self, message: Inbound, addressee: Addressee) -> bool:
        """Until the posts that it may answer are settled. Returns whether it must be read afresh."""
        place, binding = message.conversation, addressee.binding
        # A thread with a session of its own needs no first message.
        is_explained = (binding and binding.conversation == place) or starts_its_thread(message)
        if not addressee.posts_in_doubt or (is_explained and not message.reply_to):
            return False
        changed = asyncio.Event()
        with suppress(TimeoutError), self._wakeups.listen(POSTED, lambda _: changed.set()):
            async with asyncio.timeout(PATIENCE):
                while await changed.wait():
                    changed.clear()
                    if not addressee.posts_in_doubt & (await self._outbox.look_up_quote(message))[1]:
                        break
        return True
