"""What was said lately in each chat. Of a quoted message, Meta gives only the id."""

from contextlib import suppress

from adapters.whatsapp.content import Content
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.channel import Inbound, Outgoing
from gateway.contracts.errors import Unavailable

KEEP = 7 * DAY
"""Limit (whatsapp, seconds): How long messages are kept on the Cloud API, to tell what a reply quotes.
As long as Meta keeps a message's file."""


class RecentMessages:
    def __init__(self, host: Host) -> None:
        self._host = host

    async def note_heard(self, address: str, message: Inbound) -> None:
        before = await self.said(address, message.id)
        if message.change == "edited":
            content = (before or Content()).but(text=message.text)
        elif message.change:
            content = Content()
        elif before or message.reaction:  # delivered again, it must not undo an edit
            return
        else:
            content = Content(text=message.text, files=message.attachments, quotes=message.quotes)
            await self._host.remember(f"latest:{address}", message.id, KEEP)
        await self._keep(address, message.id, self._host.mask(content))

    async def note_foreign(self, address: str, id: str) -> None:
        """Other software sent it from our number, so a reply to it is no reply to us."""
        await self._keep(address, id, Content())

    async def said(self, address: str, id: str) -> Content | None:
        stored = await self._host.recall(f"said:{address}:{id}")
        return Content.from_json(stored) if stored else None

    async def to_quote(self, address: str, message: Outgoing) -> str:
        """The id of its cause, if other messages came between."""
        if not message.cause or message.card.kind == "status":
            return ""
        follows_on = await self._host.recall(f"latest:{address}") == message.cause
        said = None if follows_on else await self.said(address, message.cause)
        return message.cause if said and not said.is_empty else ""

    async def note_sent(self, address: str, message: Outgoing) -> None:
        key = f"latest:{address}"
        with suppress(Unavailable):  # it has been sent, so this must not look like a failure to send
            is_astray = message.card.kind == "status" and await self._host.recall(key) != message.cause
            await self._host.remember(key, "" if is_astray else message.cause, KEEP)

    async def _keep(self, address: str, id: str, content: Content) -> None:
        await self._host.remember(f"said:{address}:{id}", content.to_json(), KEEP)
