"""People's messages, as the webhook brings them."""

import structlog
from pydantic import Field

from adapters.whatsapp.channel import attachment, only_pairing, written_at
from adapters.whatsapp.cloud.content import command_in
from adapters.whatsapp.cloud.statuses import known_as_ours
from adapters.whatsapp.cloud.window import KEEP, ServiceWindows
from adapters.whatsapp.identities import NAME, AllowedPeople, conversation, identity_at, phone_address
from bindings.records import Text, Value
from gateway.contracts.adapter import Host
from gateway.contracts.channel import Inbound

log = structlog.get_logger()


class _Body(Value):
    body: Text


class _Media(Value):
    id: str = Field(pattern=r"^[\w-]+$")
    mime_type: str = ""
    caption: Text = ""
    filename: Text = ""


class _Reference(Value):
    id: str = ""


class _Tap(Value):
    button_reply: _Reference | None = None
    list_reply: _Reference | None = None


class _Reaction(Value):
    message_id: str
    emoji: Text = ""


class _Content(Value):
    text: _Body | None = None
    image: _Media | None = None
    document: _Media | None = None
    audio: _Media | None = None
    video: _Media | None = None

    @property
    def media(self) -> _Media | None:
        return self.image or self.document or self.audio or self.video


class _Change(Value):
    original_message_id: str
    message: _Content = _Content()


class Message(_Content):
    id: str
    type: str
    timestamp: int
    phone: str = Field("", alias="from")
    from_user_id: str = ""
    group_id: str = ""
    context: _Reference = _Reference()
    interactive: _Tap | None = None
    reaction: _Reaction | None = None
    edit: _Change | None = None
    revoke: _Change | None = None


class Intake:
    def __init__(self, host: Host, windows: ServiceWindows) -> None:
        self._host, self._windows = host, windows

    async def take(self, message: Message) -> None:
        if message.group_id or message.type == "system":
            return
        scoped = message.from_user_id
        phone = phone_address(message.phone) if message.phone else await self._host.recall(f"phone:{scoped}") or ""
        # Asked first, since pairing may end between the two.
        is_pairing = await self._host.is_pairing(NAME, identity_at(phone or scoped))
        known_as = (await AllowedPeople.known_to(self._host)).pick(phone, scoped)
        address = known_as or phone or scoped
        whole = _as_inbound(message, address)
        if not (address and (inbound := whole if known_as or is_pairing else only_pairing(whole))):
            log.warning("unknown sender", channel="whatsapp", sender=identity_at(phone) or scoped, user_id=scoped)
            return
        if phone and scoped:  # Meta leaves the number out once the person has a username
            await self._host.remember(f"phone:{scoped}", phone, 4 * KEEP)
        if not inbound.change:
            await self._windows.open(address, message.id, message.timestamp)
        if inbound.reply_to:
            inbound = inbound.but(reply_to=await known_as_ours(self._host, inbound.reply_to))
        await self._host.submit(inbound)


def _as_inbound(message: Message, address: str) -> Inbound:
    inbound = Inbound(
        id=message.id,
        conversation=conversation(address),
        sender=identity_at(address),
        direct=True,
        reply_to=message.context.id,
        at=written_at(message.timestamp),
    )
    if message.revoke:
        return inbound.but(id=message.revoke.original_message_id, change="deleted")
    if message.edit:
        new = message.edit.message
        text = new.text.body if new.text else new.media and new.media.caption
        change = "edited unreadably" if text is None else "edited"
        return inbound.but(
            id=message.edit.original_message_id, change=change, text=text or "", at=float(message.timestamp)
        )
    if message.text:
        return inbound.but(text=message.text.body)
    if media := message.media:
        file = attachment(message.type, media.filename, media.mime_type, media.id)
        return inbound.but(text=media.caption, attachments=(file,))
    tap = message.interactive and (message.interactive.button_reply or message.interactive.list_reply)
    if tap and (command := command_in(tap.id)):
        return inbound.but(text=f"!{command}", addressed=True, pressed=True, reply_to="")
    if message.reaction:
        return inbound.but(reaction=True, text=message.reaction.emoji, reply_to=message.reaction.message_id)
    # The template's button, a sticker, a location: nothing to act on, but what is held can now go out.
    log.info("no words in message", channel="whatsapp", type=message.type)
    return inbound.but(reaction=True, reply_to="")
