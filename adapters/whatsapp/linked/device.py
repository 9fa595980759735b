"""Our calls to neonize. Text is always passed as a Message and files as bytes: it reads meaning into strings."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from neonize.aioze.client import NewAClient
from neonize.exc import NeonizeError
from neonize.proto.Neonize_pb2 import JID, GroupInfo
from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import ContextInfo, ExtendedTextMessage, Message
from neonize.utils.enum import ChatPresence, ChatPresenceMedia, ReceiptType
from neonize.utils.jid import build_jid

from adapters.whatsapp.identities import PHONE_SERVER, identity_at
from adapters.whatsapp.linked.failures import failure
from adapters.whatsapp.linked.folder import DeviceFolder, Groups
from adapters.whatsapp.linked.inbound import address
from adapters.whatsapp.linked.recent import RecentMessages
from adapters.whatsapp.linked.timers import ChatTimers, seconds_of
from adapters.whatsapp.linked.wire import Call, Group, Reply
from gateway.contracts.cards import File
from gateway.contracts.errors import PatchbayError, Refused

PICTURES = ("image/jpeg", "image/png")


class Device:
    """Has a method for each `Call.do`."""

    def __init__(self, client: NewAClient, folder: DeviceFolder, recent: RecentMessages, timers: ChatTimers) -> None:
        self._client, self._folder, self._recent, self._timers = client, folder, recent, timers

    async def send(self, call: Call) -> Reply:
        chat, context = await self._jid(call.chat), self._timers.context_for(call.chat)
        context.MergeFrom(self._recent.quote_for(call))
        message = _text(call.text, context)
        if file := call.file:
            with _translated():
                message = await self._carrying(file)
            media = message.imageMessage if message.HasField("imageMessage") else message.documentMessage
            media.contextInfo.MergeFrom(context)
            if call.text:  # given to the builder, `@` and digits would become a mention
                media.caption = call.text
        with _translated(creates=True):
            sent = await self._client.send_message(chat, message)
        self._recent.note_sent(call)
        return Reply(text=sent.ID)

    async def edit(self, call: Call) -> Reply:
        message = _text(call.text, self._timers.context_for(call.chat))
        with _translated():
            await self._client.edit_message(await self._jid(call.chat), call.ref, message)
        return Reply()

    async def show_typing(self, call: Call) -> None:
        """On a personal number it would look as if its person were typing."""
        if call.typing is not None and not self._folder.is_personal():
            state = ChatPresence.CHAT_PRESENCE_COMPOSING if call.typing else ChatPresence.CHAT_PRESENCE_PAUSED
            with suppress(NeonizeError, PatchbayError):
                chat = await self._jid(call.chat)
                await self._client.send_chat_presence(chat, state, ChatPresenceMedia.CHAT_PRESENCE_MEDIA_TEXT)

    async def mark_read(self, id: str) -> None:
        """On a personal number it would clear the chat's unread mark on the phone, for all that came before too."""
        if (heard := self._recent.get(id)) and not (heard.is_read or self._folder.is_personal()):
            heard.is_read, source = True, heard.info.MessageSource
            sender = build_jid(source.Sender.User, source.Sender.Server)
            with suppress(NeonizeError):
                await self._client.mark_read(heard.info.ID, chat=source.Chat, sender=sender, receipt=ReceiptType.READ)

    async def download(self, call: Call) -> Reply:
        with _translated():
            content = await self._client.download_any(Message.FromString(b64decode(call.ref)))
        if len(content) > call.max_bytes:
            raise Refused(f"That file is over the {call.max_bytes / 2**20:.3g} MB limit. Send a part of it.")
        return Reply(content=content)

    async def list_groups(self, _: Call | None = None) -> Reply:
        with _translated():
            joined = await self._client.get_joined_groups()
        groups = tuple(map(self._group, joined))
        self._timers.note_groups({address(info.JID): seconds_of(info.GroupEphemeral) for info in joined})
        self._folder.save_groups(Groups(groups=groups))
        return Reply(groups=groups)

    async def create_group(self, call: Call) -> Reply:
        members, me = [], self._own_identities()
        for person in call.people:
            if person not in me and (person.startswith("+") or "@" in person):
                with suppress(Refused):  # the gateway sees who is missing, and tells the owners
                    members.append(await self._jid(person))
        with _translated(creates=True):
            return Reply(groups=(self._group(await self._client.create_group(call.text, members)),))

    async def invite_link(self, call: Call) -> Reply:
        with _translated():
            return Reply(text=await self._client.get_group_invite_link(await self._jid(call.chat)))

    async def pair(self, call: Call) -> Reply:
        with _translated():
            return Reply(text=await self._client.PairPhone(call.chat.removeprefix("+"), show_push_notification=True))

    async def addresses_of(self, sender: JID, other: JID) -> list[str]:
        """A person's, the phone's first. They may have paired under one that this message does not give."""
        if not other.User and sender.Server in (PHONE_SERVER, "lid"):
            look_up = self._client.get_pn_from_lid if sender.Server == "lid" else self._client.get_lid_from_pn
            with suppress(NeonizeError):
                other = await look_up(build_jid(sender.User, sender.Server))
        return [address(jid) for jid in sorted((sender, other), key=lambda jid: jid.Server != PHONE_SERVER) if jid.User]

    async def _carrying(self, file: File) -> Message:
        if file.mime in PICTURES:
            with suppress(Exception):  # if no thumbnail can be made of it, it still goes as a document
                return await self._client.build_image_message(file.content)
        document: Message = await self._client.build_document_message(
            file.content, title=file.name, filename=file.name, mimetype=file.mime
        )
        return document

    async def _jid(self, chat: str) -> JID:
        if not chat.startswith("+"):
            user, _, server = chat.partition("@")
            return build_jid(user, server)
        with _translated():
            found = await self._client.is_on_whatsapp(chat)
        if not (found and found[0].IsIn):
            raise Refused(f"{chat} is not on WhatsApp. Check the number in the settings.")
        return found[0].JID

    def _own_identities(self) -> set[str]:
        account = self._folder.account()
        return {identity_at(account.phone), account.lid} - {""} if account else set()

    def _group(self, info: GroupInfo) -> Group:
        joined = (member for member in info.Participants if not member.Error)
        members = {identity_at(address(jid)) for one in joined for jid in (one.JID, one.LID, one.PhoneNumber)} - {""}
        me = self._own_identities()
        ours = any(identity_at(address(jid)) in me for jid in (info.OwnerJID, info.OwnerPN))
        return Group(address=address(info.JID), name=info.GroupName.Name, ours=ours, members=frozenset(members | me))


def _text(text: str, context: ContextInfo) -> Message:
    if not context.ListFields():
        return Message(conversation=text)
    return Message(extendedTextMessage=ExtendedTextMessage(text=text, contextInfo=context))


@contextmanager
def _translated(*, creates: bool = False) -> Iterator[None]:
    try:
        yield
    except NeonizeError as error:
        raise failure(str(error), creates=creates) from error
