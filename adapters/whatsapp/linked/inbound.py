"""Which of an account's messages may be for Patchbay, and what they say. The rest never leave the child."""

import re
from collections.abc import Sequence

from neonize.proto.Neonize_pb2 import JID, MessageSource
from neonize.proto.Neonize_pb2 import Message as MessageEvent
from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import Message, ProtocolMessage, SecretEncryptedMessage
from neonize.utils.jid import build_jid

from adapters.whatsapp.channel import only_pairing, written_at
from adapters.whatsapp.identities import PHONE_SERVER, AllowedPeople, conversation, identity_at, is_group
from adapters.whatsapp.linked.folder import Account
from adapters.whatsapp.linked.reading import Reading, read
from adapters.whatsapp.linked.wire import Report, SpooledMessage, fingerprint
from gateway.contracts.channel import Change, Inbound
from gateway.toolkit.addressing import speaks_to_someone

CALLED = r"(?<!\S)@(?:{names})(?![\w@]|[./-]\w)[,:]? *"
BEFORE_LINKING = 60
_MENTION = re.compile(r"(?<![\w@])@[0-9]{7,}\b")
_DEVICE = re.compile(r"[.:][0-9:]{1,20}(?=@)")


def address(jid: JID) -> str:
    """Without the device."""
    return f"{jid.User}@{jid.Server}" if jid.User else ""


def read_message(
    event: MessageEvent,
    addresses: Sequence[str],
    account: Account,
    people: AllowedPeople,
    *,
    personal: bool,
    pairing: bool,
) -> SpooledMessage | Report | None:
    """`addresses` are the sender's, and `pairing` says that they have just sent a code.

    A Report names a stranger who tried to reach us.
    """
    source = event.Info.MessageSource
    chat, me = address(source.Chat), [own for own in (account.phone, account.lid) if own]
    if not (addresses and _is_live(event, account) and _may_be_read(source, account, personal=personal)):
        return None
    change, id, message = _what_happened(event)
    reading, reaction = reading_of(event), message.reactionMessage
    content, context = reading.content, reading.context
    if content.is_empty and not (reaction.text or change):
        return None

    # A mention of a personal number means its person.
    names = ["patchbay", *(() if personal else (own.partition("@")[0] for own in me))]
    text, calls = re.subn(CALLED.format(names="|".join(names)), "", content.text, flags=re.IGNORECASE)
    addresses = me if source.IsFromMe else addresses
    known_as = people.pick(*addresses)
    sender = known_as or addresses[0]
    inbound = Inbound(
        id=f"{identity_at(sender)}:{id}",  # the sender's own app chooses the id
        conversation=conversation(chat if is_group(chat) else sender),
        sender=identity_at(sender),
        text=reaction.text or (text.strip() if calls else text),
        attachments=() if change else content.files,
        quotes=content.quotes,
        unread=() if change else content.unread,
        direct=not is_group(chat),
        addressed=bool(calls),
        for_others=is_group(chat) and not calls and speaks_to_someone(text, _MENTION),
        reply_to="" if change else reaction.key.ID or context.stanzaID,
        reaction=bool(reaction.text),
        change=change,
        at=event.Info.Timestamp / 1000 if change else written_at(event.Info.Timestamp / 1000),
    )
    words = fingerprint(content.text, sum(file.size for file in content.files))
    spooled = SpooledMessage(inbound=inbound, from_me=source.IsFromMe, fingerprint=words)
    if code := None if known_as or change else only_pairing(inbound):
        return spooled.but(inbound=code)
    if known_as or pairing:
        not_others = {*addresses, *(() if personal else me)}
        quoted, author = read(context.quotedMessage).content, _DEVICE.sub("", context.participant)
        album = "" if change else id if reading.album_size is not None else reading.album
        return spooled.but(
            quoted=quoted.all_words,
            quoted_files=quoted.all_files,
            quoted_unread=quoted.unread,
            quoted_author=author,
            quotes_another=is_group(chat) and author not in not_others,
            album=album and f"{inbound.sender}:{album}",
            album_size=reading.album_size or 0,
            is_placeholder=message.HasField("placeholderMessage"),
        )
    tried = not change and (not personal or calls or text.startswith("!"))
    return Report(what="stranger", detail=inbound.sender) if tried else None


def reading_of(event: MessageEvent) -> Reading:
    message = Message()
    message.CopyFrom(_what_happened(event)[2])
    # It may have been on a wrapper that the library took off.
    message.messageContextInfo.MergeFrom(event.Raw.messageContextInfo)
    return read(message, is_view_once=event.IsViewOnce)


def author_of_deleted(event: MessageEvent) -> JID | None:
    """If a group's admin deleted someone else's message."""
    key = event.Message.protocolMessage.key
    user, _, server = _DEVICE.sub("", key.participant).partition("@")
    return build_jid(user, server) if user and not key.fromMe and _what_happened(event)[0] == "deleted" else None


def _what_happened(event: MessageEvent) -> tuple[Change, str, Message]:
    """The change if it is one, the id of the message that it is about, and what that says now."""
    protocol, secret = event.Message.protocolMessage, event.Message.secretEncryptedMessage
    if protocol.key.ID and protocol.type == ProtocolMessage.REVOKE:
        return "deleted", protocol.key.ID, Message()
    if protocol.key.ID and protocol.type == ProtocolMessage.MESSAGE_EDIT:
        return "edited", protocol.key.ID, protocol.editedMessage
    if secret.secretEncType == SecretEncryptedMessage.MESSAGE_EDIT:  # neonize has no call that decrypts it
        return "edited unreadably", secret.targetMessageKey.ID, Message()
    return "", event.Info.ID, Message() if event.IsEdit else event.Message


def _may_be_read(source: MessageSource, account: Account, *, personal: bool) -> bool:
    """The self-chat always may, since a number becomes personal by pairing there."""
    chat = address(source.Chat)
    if source.IsFromMe and source.Sender.Device == account.device:
        return False
    if source.IsFromMe and chat in (account.phone, account.lid):
        return True
    if personal:
        return is_group(chat)
    return not source.IsFromMe and (is_group(chat) or source.Chat.Server in (PHONE_SERVER, "lid"))


def _is_live(event: MessageEvent, account: Account) -> bool:
    """History comes in the web client's format. So does a message that the phone resent since we could not read it."""
    from_history = event.HasField("SourceWebMsg") and not event.UnavailableRequestID
    return not (from_history or event.Info.Timestamp / 1000 < account.linked_at - BEFORE_LINKING)
