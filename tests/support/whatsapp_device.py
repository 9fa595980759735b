"""WhatsApp as a linked device's native library presents it, on loopback. Methods named in its style are its calls."""

import asyncio
import itertools
import sys
import time
from ast import literal_eval
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from neonize.events import EVENT_TO_INT
from neonize.proto import Neonize_pb2 as neonize
from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import Message

from adapters.whatsapp.linked import child, process
from adapters.whatsapp.linked.folder import KEYS, Account, DeviceFolder
from adapters.whatsapp.linked.wiring import wire_device
from adapters.whatsapp.settings import WhatsAppSettings
from gateway.contracts.adapter import Adapter
from tests.support.whatsapp import MIA, SAM, STRANGER, VIC, Phones, Shown
from tests.support.whatsapp_client import OfflineClient
from tests.support.whatsapp_events import address, complete, content, group_info, jid, message_event

SPARE, OWN_LID, DEVICE = "15555550199@s.whatsapp.net", "1000099@lid", 12
GROUP = "120363000000000001@g.us"
REPLACED = "Got replaced stream error, sending StreamReplaced event"


def _store_keys(folder):
    (folder.path / KEYS).write_text("as the library would")


def _text_of(message):
    return message.conversation or message.extendedTextMessage.text


class FakeWhatsApp(Phones):
    def __init__(self, me=SPARE):
        super().__init__()
        self.me, self.paired, self.echoes = me, True, False
        self.groups = {GROUP: group_info(GROUP, "Calculator", MIA, [me, SAM, MIA, STRANGER])}
        self.lids, self.private, self.media, self.calls, self.sent = {}, set(), {}, [], []
        self.faults = {}
        """By call: errors for its next uses. After one that says "timed out" or is "hang", it has happened."""
        self.read, self.typing = [], []
        """The ids that got blue ticks, and each change of the typing indicator as (chat, whether it is on)."""
        self._authors, self._said = {}, {}
        self.connections, self.overlaps, self.pair_requests = 0, 0, []
        self._device, self._subscribed, self._offline, self._ids = None, [], [], itertools.count(1)

    async def start(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, limit=2**28)
        self._port = self._server.sockets[0].getsockname()[1]
        return self

    async def close(self):
        self._server.close()

    @property
    def connected(self):
        return self._device is not None

    def link(self, path):
        """As an earlier `patchbay whatsapp link` left it."""
        with (folder := DeviceFolder(path)).lock():
            folder.save_account(Account(phone=self.me, lid=OWN_LID, device=DEVICE, linked_at=time.time() - 30 * 86400))
            _store_keys(folder)
        return folder

    def adapter(self, real_process=False):
        spawn = self.spawn_process if real_process else self.spawn
        return Adapter(WhatsAppSettings, partial(wire_device, spawn=spawn))

    @asynccontextmanager
    async def spawn(self, folder, line, lock):
        """The child's code in the test's own loop, which saves importing neonize each time."""
        client = OfflineClient(self._port, KEYS)
        _store_keys(folder)
        serving = asyncio.create_task(child.serve(client, folder, line.dup(), linger=0))
        try:
            yield
        finally:
            await serving
            if client.connect_task:
                client.connect_task.cancel()

    def spawn_process(self, folder, line, lock):
        run = f"import runpy, sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})\n"
        run += "runpy.run_module('tests.support.whatsapp_client', run_name='__main__')"
        return process.spawn(folder, line, lock, [sys.executable, "-c", run, str(self._port)])

    def emit(self, event):
        """While no device is connected, it waits for one."""
        if not self._device:
            self._offline.append(event)
        elif EVENT_TO_INT[type(event)] in self._subscribed:
            self.push("event", EVENT_TO_INT[type(event)], complete(event).SerializeToString())

    def push(self, *frame):
        self._device.write(f"{frame!r}\n".encode())

    def scan(self):
        self.paired = True
        self.emit(neonize.PairStatus(Status=neonize.PairStatus.SUCCESS))
        self.emit(neonize.Connected())
        self.emit(neonize.OfflineSyncCompleted(Count=0))

    async def say(self, text, sender=SAM, chat=None, quote=None, file=None, message=None, forwarded=False, **options):
        id = options.pop("id", f"IN{next(self._ids)}")
        author = quote and self._authors.get(quote.id, self.me)
        if file:
            self.media[id] = file.content
        context = {"isForwarded": True, "forwardingScore": 1} if forwarded else {}
        quoted = self._said[quote.id].Message if quote and quote.id in self._said else None
        message, from_me = (
            message or content(text, quote, file, id, author, quoted, **context),
            sender in (self.me, OWN_LID),
        )
        self.last = message_event(id, message, sender, chat or address(jid(sender)), from_me, **options)
        self.emit(self.last)
        self._authors[id], self._said[id] = sender, self.last
        return Shown(id, chat, text)

    async def send_sticker(self, sender=SAM, chat=None):
        return await self.say("", sender, chat, message=Message(stickerMessage={"mimetype": "image/webp"}))

    async def announce_album(self, size, sender=SAM, chat=None):
        return await self.say("", sender, chat, message=Message(albumMessage={"expectedImageCount": size}))

    async def add_to_album(self, album, file, caption="", tie="MEDIA_ALBUM"):
        self.media[url := f"album{next(self._ids)}"] = file.content
        association = {"associationType": tie, "parentMessageKey": {"ID": album.id}}
        message = Message(
            associatedChildMessage={"message": content(caption, file=file, url=url)},
            messageContextInfo={"messageAssociation": association},
        )
        return await self.say("", self._authors[album.id], album.chat, message=message)

    def withhold(self, id, sender=SAM):
        """As WhatsApp does with a view-once message."""
        info = message_event(id, Message(), sender, sender).Info
        self.emit(neonize.UndecryptableMessage(Info=info, IsUnavailable=True, DecryptFailMode="DECRYPT_FAIL_SHOW"))

    async def edit(self, said, text, sender=SAM):
        protocol = {"type": "MESSAGE_EDIT", "key": {"ID": said.id, "fromMe": True}, "editedMessage": content(text)}
        await self.say("", sender, said.chat, message=Message(protocolMessage=protocol), IsEdit=True)

    async def delete(self, said, sender=SAM):
        author = self._authors[said.id]
        key = {"ID": said.id} | ({"fromMe": True} if author == sender else {"participant": author})
        await self.say("", sender, said.chat, message=Message(protocolMessage={"type": "REVOKE", "key": key}))

    async def react(self, post, emoji, sender=SAM):
        await self.say("", sender, post.chat, message=Message(reactionMessage={"key": {"ID": post.id}, "text": emoji}))

    async def _serve(self, reader, writer):
        subscribed = literal_eval((await reader.readline()).decode() or "None")
        if subscribed is None:
            return writer.close()
        if self._device:
            self.overlaps += 1
            self.push("log", REPLACED)
        self._device, self._subscribed, self.connections = writer, subscribed, self.connections + 1
        if self.paired:
            waiting, self._offline = self._offline, []
            for event in (neonize.Connected(), *waiting, neonize.OfflineSyncCompleted(Count=len(waiting))):
                self.emit(event)
        else:
            self.push("qr", b"2@first,code")
            self.push("qr", b"2@second,code")
        with suppress(ConnectionError):
            while line := await reader.readline():
                number, name, arguments = literal_eval(line.decode())
                self.calls.append(name)
                if (result := self._answer(name, arguments)) != "hang":
                    writer.write(f"{('result', number, result)!r}\n".encode())
                if name == "Disconnect" and self._device is writer:
                    self._device = None
        if self._device is writer:
            self._device = None
        return writer.close()

    def _answer(self, name, arguments):
        fault = self.faults[name].pop(0) if self.faults.get(name) else ""
        result = getattr(self, name)(*arguments) if not fault or "timed out" in fault or fault == "hang" else None
        if fault:
            kinds = {"CreateGroup": "GetGroupInfo", "DownloadAny": "Download"}
            result = (
                fault if fault == "hang" else getattr(neonize, f"{kinds.get(name, name)}ReturnFunction")(Error=fault)
            )
        return complete(result).SerializeToString() if hasattr(result, "DESCRIPTOR") else result

    def Disconnect(self):
        return None

    def GetMe(self):
        return neonize.Device(
            JID=jid(self.me.replace("@", f":{DEVICE}@")), LID=jid(OWN_LID.replace("@", f":{DEVICE}@"))
        )

    def GenerateMessageID(self):
        return f"3EB0{next(self._ids)}".encode()

    def GetPNFromLID(self, lid, _):
        return neonize.GetJIDFromStoreReturnFunction(Jid=jid(self.lids.get(address(neonize.JID.FromString(lid)), "")))

    def GetLIDFromPN(self, phone, _):
        lids = {number: lid for lid, number in self.lids.items()}
        return neonize.GetJIDFromStoreReturnFunction(Jid=jid(lids.get(address(neonize.JID.FromString(phone)), "")))

    def IsOnWhatsApp(self, numbers, _):
        found = f"{numbers.decode().removeprefix('+')}@s.whatsapp.net"
        reply = {"Query": numbers.decode(), "JID": jid(found), "IsIn": found in (SAM, MIA, VIC, self.me)}
        return neonize.IsOnWhatsAppReturnFunction(IsOnWhatsAppResponse=[reply])

    def PairPhone(self, parameters, _):
        self.pair_requests.append(neonize.PairPhoneParams.FromString(parameters).phone)
        return neonize.PairPhoneReturnFunction(Code="ABCD-1234")

    def SendChatPresence(self, chat, _, state, __):
        self.typing.append((address(neonize.JID.FromString(chat)), state == 0))
        return b""

    def MarkRead(self, ids, _, chat, __, sender, ___, receipt):
        source = self._said[ids.decode()].Info.MessageSource
        given = [address(neonize.JID.FromString(each)) for each in (chat, sender)]
        if receipt == b"read" and given == [address(source.Chat), address(source.Sender)]:
            self.read.append(ids.decode())
        return b""

    def Upload(self, data, *_):
        self.media[url := f"up{next(self._ids)}"] = data
        return neonize.UploadReturnFunction(UploadResponse={"url": url, "FileLength": len(data)})

    def DownloadAny(self, message, _):
        [(_, media)] = Message.FromString(message).ListFields()
        if media.URL not in self.media or media.mediaKey != b"key":
            return neonize.DownloadReturnFunction(Error="download failed with status code 410")
        return neonize.DownloadReturnFunction(Binary=self.media[media.URL])

    def SendMessage(self, to, _, message, __):
        to, message = neonize.JID.FromString(to), Message.FromString(message)
        chat, edit = address(to), message.editedMessage.message.protocolMessage
        if to.Device or to.Server not in ("s.whatsapp.net", "lid", "g.us"):
            return neonize.SendMessageReturnFunction(Error="can't send message to unknown server")
        if to.Server == "g.us" and chat not in self.groups:
            error = "failed to get group members: you're not participating in that group"
            return neonize.SendMessageReturnFunction(Error=error)
        self.sent.append(message)
        post, document = Shown(f"3EB0{next(self._ids)}", chat, _text_of(message)), message.documentMessage
        for part in (message.extendedTextMessage, message.imageMessage, document):
            context = part.contextInfo
            if context.quotedMessage.ListFields() and context.participant == self._author_of(context.stanzaID):
                post.quotes = context.stanzaID
            post.lasts = post.lasts or context.expiration
        if edit.key.ID:
            [target] = [shown for shown in self.posts(chat) if shown.id == edit.key.ID and not shown.file]
            target.text, target.edits = _text_of(edit.editedMessage), target.edits + 1
        else:
            if document.URL:
                post.text, post.file = document.caption, (document.fileName, self.media[document.URL])
            elif (picture := message.imageMessage).URL:
                post.text, post.file = picture.caption, (None, self.media[picture.URL])
            self.shown.append(post)
        if self.echoes:  # as if typed on the phone, and before the call returns
            self.emit(echo := message_event(post.id, message, self.me, chat, from_me=True))
            self.last_echo = echo
        return neonize.SendMessageReturnFunction(SendResponse={"ID": post.id, "Timestamp": int(time.time())})

    def _author_of(self, id):
        return address(self._said[id].Info.MessageSource.Sender)

    def GetJoinedGroups(self):
        return neonize.GetJoinedGroupsReturnFunction(Group=self.groups.values())

    def CreateGroup(self, request, _):
        request = neonize.ReqCreateGroup.FromString(request)
        members = list(map(address, request.Participants))
        if len(request.name) > 25 or self.me in members:
            return neonize.GetGroupInfoReturnFunction(Error="info query returned status 406: not-acceptable")
        group = f"1203630000000001{next(self._ids):02}@g.us"
        self.groups[group] = group_info(group, request.name, OWN_LID, [self.me, *members], self.private)
        return neonize.GetGroupInfoReturnFunction(GroupInfo=self.groups[group])

    def GetGroupInviteLink(self, *_):
        return neonize.GetGroupInviteLinkReturnFunction(InviteLink="https://chat.whatsapp.com/Invite123")
