"""neonize's own protobuf messages, filled so that they serialise."""

import time

from neonize.proto import Neonize_pb2 as neonize
from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import Message


def jid(address):
    user, _, server = address.partition("@")
    user, _, device = user.partition(":")
    return neonize.JID(User=user, Server=server, Device=int(device or 0), RawAgent=0, Integrator=0)


def address(jid):
    return f"{jid.User}@{jid.Server}"


def complete(message):
    """With every required field set, as the native library sets them."""
    for field in message.DESCRIPTOR.fields:
        if field.is_repeated:
            for item in getattr(message, field.name) if field.message_type else ():
                complete(item)
        elif field.message_type and (field.is_required or message.HasField(field.name)):
            getattr(message, field.name).SetInParent()
            complete(getattr(message, field.name))
        elif field.is_required and not message.HasField(field.name):
            setattr(message, field.name, field.default_value)
    return message


def message_event(id, content, sender, chat, from_me=False, alt="", ago=0, **fields):
    source = {"Chat": jid(chat), "Sender": jid(sender), "SenderAlt": jid(alt), "IsGroup": chat.endswith("@g.us")}
    info = {"ID": id, "Timestamp": int(time.time() - ago) * 1000, "MessageSource": source | {"IsFromMe": from_me}}
    return complete(neonize.Message(Info=info, Message=content, **fields))


def content(text, quote=None, file=None, url="", quoted_author="", quoted=None, **context):
    if quote:
        quoted = quoted or Message(conversation=quote.text)
        context |= {"stanzaID": quote.id, "participant": quoted_author, "quotedMessage": quoted}
    context = context or None
    if not file:
        return (
            Message(extendedTextMessage={"text": text, "contextInfo": context})
            if context
            else Message(conversation=text)
        )
    media = {"URL": url, "mediaKey": b"key", "mimetype": file.mime, "fileLength": len(file.content)}
    media |= {"contextInfo": context}
    if file.mime.startswith("audio"):
        return Message(audioMessage=media | {"PTT": True})
    if file.mime.startswith("image"):
        return Message(imageMessage=media | {"caption": text, "JPEGThumbnail": b"small"})
    return Message(documentMessage=media | {"caption": text, "fileName": file.name})


def group_info(group, name, owner, members, refused=()):
    participants = [{"JID": jid(member), "Error": 403 if member in refused else 0} for member in members]
    info = neonize.GroupInfo(JID=jid(group), OwnerJID=jid(owner), GroupName={"Name": name}, Participants=participants)
    return complete(info)
