"""People's messages, as the webhook brings them."""

import structlog

from adapters.whatsapp.channel import only_pairing, written_at
from adapters.whatsapp.cloud.content import command_in
from adapters.whatsapp.cloud.messages import Message
from adapters.whatsapp.cloud.recent import RecentMessages
from adapters.whatsapp.cloud.statuses import known_as_ours
from adapters.whatsapp.cloud.window import KEEP, ServiceWindows
from adapters.whatsapp.content import Content
from adapters.whatsapp.identities import NAME, AllowedPeople, conversation, identity_at, phone_address
from gateway.contracts.adapter import Host
from gateway.contracts.channel import Inbound

log = structlog.get_logger()


class Intake:
    def __init__(self, host: Host, windows: ServiceWindows, recent: RecentMessages) -> None:
        self._host, self._windows, self._recent = host, windows, recent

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
        if known_as:
            await self._recent.note_heard(address, inbound)
        await self._host.submit(await self._with_its_quote(inbound, message) if inbound.reply_to else inbound)

    async def _with_its_quote(self, inbound: Inbound, message: Message) -> Inbound:
        said = None if inbound.reaction else await self._recent.said(inbound.conversation.place, inbound.reply_to)
        is_their_own = message.phone and message.context.author == message.phone
        if not (said or is_their_own):
            return inbound.but(reply_to=await known_as_ours(self._host, inbound.reply_to))
        return (said or Content()).passed_on("replied to").added_to(inbound.but(reply_to=""))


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
    tap = message.interactive and (message.interactive.button_reply or message.interactive.list_reply)
    if tap and (command := command_in(tap.id)):
        return inbound.but(text=f"!{command}", addressed=True, pressed=True, reply_to="")
    if message.reaction:
        return inbound.but(reaction=True, text=message.reaction.emoji, reply_to=message.reaction.message_id)
    if (content := message.content()).is_empty:  # nothing to act on, but what is held can now go out
        log.info("no words in message", channel="whatsapp", type=message.type)
        return inbound.but(reaction=True, reply_to="")
    return content.added_to(inbound.but(reply_to="") if message.context.referred_product else inbound)
