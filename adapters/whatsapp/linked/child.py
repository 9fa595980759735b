"""The child process: one connection to WhatsApp, for as long as the gateway keeps its end of the socket open."""

import asyncio
import logging
import os
import socket
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from neonize.aioze.client import NewAClient
from neonize.exc import NeonizeError
from neonize.proto import Neonize_pb2 as events
from neonize.proto.waCompanionReg.WAWebProtobufsCompanionReg_pb2 import DeviceProps
from neonize.utils.jid import build_jid

from adapters.whatsapp.identities import PHONE_SERVER, AllowedPeople, identity_at
from adapters.whatsapp.linked.device import Device
from adapters.whatsapp.linked.folder import KEYS, Account, DeviceFolder
from adapters.whatsapp.linked.inbound import address, author_of_deleted, read_message, reading_of
from adapters.whatsapp.linked.recent import RecentMessages
from adapters.whatsapp.linked.timers import ChatTimers, seconds_of, timer_in
from adapters.whatsapp.linked.wire import LONGEST_LINE, Call, Ending, Output, Reply, Report, SpooledMessage
from gateway.contracts.errors import PatchbayError, Uncertain
from gateway.toolkit.wording import pairing_code_in

log = logging.getLogger("patchbay")

# Their events have no fields, and the native library takes the first byte of each event that it hands over.
# Subscribing would turn these two into a panic, so they are read from its log.
LOGGED_ENDINGS: dict[str, Ending] = {
    "Got replaced stream error, sending StreamReplaced event": "replaced",
    "Client outdated (405)": "outdated",
}
LAST_EVENTS = 0.2
"""How long events that WhatsApp counts as delivered get to reach us after we disconnect."""
PAIRING_TAKES = 600
"""At most. For so long after a stranger's code their messages are spooled, and the gateway decides on them."""


class Connection(logging.Handler):
    def __init__(self, client: NewAClient, folder: DeviceFolder, writer: asyncio.StreamWriter) -> None:
        super().__init__()
        self._client, self._folder, self._writer = client, folder, writer
        self._recent, self._timers = RecentMessages(), ChatTimers(folder)
        self._device, self._loop = Device(client, folder, self._recent, self._timers), asyncio.get_running_loop()
        self._account: Account | None = None
        self._ended = False
        self._in_order = asyncio.Lock()
        self._strangers: set[str] = set()
        self._pairing: dict[str, float] = {}

    async def run(self) -> None:
        self._on(events.Message, self._on_message)
        self._on(events.UndecryptableMessage, self._on_undecryptable)
        self._on(events.Connected, self._on_connected)
        self._on(events.OfflineSyncCompleted, self._on_caught_up)
        self._on(events.JoinedGroup, self._on_groups_changed)
        self._on(events.GroupInfoEvent, self._on_groups_changed)
        for event in (events.Disconnected, events.LoggedOut, events.TemporaryBan, events.ConnectFailure):
            self._on(event, self._on_trouble)
        self._on(events.PairStatus, self._on_trouble)
        self._client.qr(self._on_code)
        try:
            await (await self._client.connect())
        except NeonizeError as error:
            # A ban for a reason that the library has no name for arrives as a failure to encode that event.
            self._report(Report(what="banned" if "TemporaryBan" in str(error) else "failed", detail=str(error)))
        self._ended = True

    async def answer(self, call: Call) -> None:
        try:
            reply = await getattr(self._device, call.do)(call)
        except Exception as cause:
            log.exception("%s failed", call.do, exc_info=not isinstance(cause, PatchbayError))
            error = cause if isinstance(cause, PatchbayError) else Uncertain(f"The WhatsApp device failed: {cause}.")
            reply = Reply(error=type(error).__name__, text=str(error))
        self._say(Output(reply=reply.but(id=call.id)))
        if not reply.error:  # after the reply, which must not wait for these or fail with them
            await self._device.show_typing(call)
            await self._device.mark_read(call.cause)

    async def hang_up(self, linger: float) -> None:
        if self._account and not self._ended:
            await self._client.disconnect()
            await asyncio.sleep(linger)
        async with self._in_order:
            log.info("disconnected")

    def emit(self, record: logging.LogRecord) -> None:
        for phrase, ending in LOGGED_ENDINGS.items():
            if record.getMessage().startswith(phrase):
                self._loop.call_soon_threadsafe(self._report, Report(what=ending))

    def _on(self, event: type[Any], handle: Callable[[Any], Awaitable[None]]) -> None:
        async def guarded(_: NewAClient, payload: Any) -> None:
            try:
                await handle(payload)
            except Exception as error:  # neonize would drop it without a word
                log.exception("%s was not handled", event.__name__)
                if isinstance(error, OSError):  # while we are away, WhatsApp keeps what we could not
                    self._report(Report(what="failed", detail=f"Cannot write to its folder: {error.strerror}"))

        self._client.event(event)(guarded)

    async def _on_message(self, event: events.Message) -> None:
        async with self._in_order:
            spooled = await self._take(event)
        # In a group it is for the gateway to say whether a message is for us, which it does by responding.
        if spooled and spooled.inbound.direct and spooled.inbound.sender in self._folder.people().listed:
            await self._device.mark_read(spooled.inbound.id)

    async def _on_undecryptable(self, event: events.UndecryptableMessage) -> None:
        """A view-once message comes this way. In a group, nothing shows whether it was for us."""
        is_hidden = event.DecryptFailMode == event.DECRYPT_FAIL_HIDE or event.Info.Category == "peer"
        if not (is_hidden or event.Info.MessageSource.IsGroup):
            await self._on_message(events.Message(Info=event.Info, Message={"placeholderMessage": {}}))

    async def _take(self, event: events.Message) -> SpooledMessage | None:
        source, people, now = event.Info.MessageSource, self._folder.people(), time.monotonic()
        addresses = await self._device.addresses_of(source.Sender, source.SenderAlt)
        self._pairing = {who: until for who, until in self._pairing.items() if until > now and not people.pick(who)}
        account, pairing = await self._own_account(), not self._pairing.keys().isdisjoint(addresses)
        read = read_message(event, addresses, account, people, personal=self._folder.is_personal(), pairing=pairing)
        spooled = None
        if isinstance(read, SpooledMessage):
            spooled = await self._spool(read, event, addresses, people)
        elif not reading_of(event).content.is_empty:
            self._recent.note_other(address(source.Chat))
        if isinstance(read, Report) and read.detail not in self._strangers:
            self._strangers.add(read.detail)
            self._report(read)
        await self._note_timer(event, addresses, people, is_spooled=bool(spooled))
        return spooled

    async def _spool(
        self, read: SpooledMessage, event: events.Message, addresses: list[str], people: AllowedPeople
    ) -> SpooledMessage | None:
        if read.album and self._recent.get(read.inbound.id):  # the inbox knows an album by only one of its ids
            return None
        if pairing_code_in(read.inbound.text):
            self._pairing |= dict.fromkeys(addresses, time.monotonic() + PAIRING_TAKES)
        self._folder.spool(read := await self._with_its_authors(read, event, people))
        self._recent.note_heard(read, event.Info)
        self._report(Report(what="spooled"))
        return read

    async def _with_its_authors(
        self, read: SpooledMessage, event: events.Message, people: AllowedPeople
    ) -> SpooledMessage:
        """Of the message that it quotes or deletes, by the address under which they are listed."""
        if read.quoted_author:
            user, _, server = read.quoted_author.partition("@")
            addresses = await self._device.addresses_of(build_jid(user, server), events.JID())
            read = read.but(quoted_author=people.pick(*addresses) or next(iter(addresses), ""))
        if not (author := author_of_deleted(event)):
            return read
        known_as = people.pick(*await self._device.addresses_of(author, events.JID()))
        id = f"{identity_at(known_as)}:{event.Message.protocolMessage.key.ID}"
        return read.but(inbound=read.inbound.but(id=id))

    async def _note_timer(
        self, event: events.Message, addresses: list[str], people: AllowedPeople, *, is_spooled: bool
    ) -> None:
        source = event.Info.MessageSource
        if source.Chat.Server in (PHONE_SERVER, "lid") and (timer := timer_in(event)):
            chat = await self._device.addresses_of(source.Chat, events.JID()) if source.IsFromMe else addresses
            if is_spooled or people.pick(*chat):
                self._timers.note_direct(chat, timer)

    async def _on_caught_up(self, _: events.OfflineSyncCompleted) -> None:
        async with self._in_order:
            self._report(Report(what="caught up"))

    async def _on_connected(self, _: events.Connected) -> None:
        async with self._in_order:
            await self._own_account()
        self._report(Report(what="connected"))
        await self._on_groups_changed(None)

    async def _on_groups_changed(self, event: object) -> None:
        """The list is kept for `patchbay whatsapp groups`, which cannot connect while a gateway is connected."""
        if isinstance(event, events.GroupInfoEvent) and event.HasField("Ephemeral"):
            self._timers.note_groups({address(event.JID): seconds_of(event.Ephemeral)})
        if not isinstance(event, events.GroupInfoEvent) or event.HasField("Name"):
            with suppress(PatchbayError):
                await self._device.list_groups()

    async def _on_code(self, _: NewAClient, code: bytes) -> None:
        self._report(Report(what="code", detail=code.decode()))

    async def _on_trouble(self, event: object) -> None:
        match event:
            case events.Disconnected():
                self._report(Report(what="disconnected"))
            case events.LoggedOut():
                self._report(Report(what="logged out"))
            case events.TemporaryBan():
                self._report(Report(what="banned", seconds=event.Expire))
            case events.ConnectFailure():
                self._report(Report(what="failed", detail=f"WhatsApp refused the connection. {event.Message}"))
            case events.PairStatus(Status=events.PairStatus.ERROR):
                self._report(Report(what="failed", detail=event.Error))

    async def _own_account(self) -> Account:
        if not self._account:
            me, saved = await self._client.get_me(), self._folder.account()
            account = Account(phone=address(me.JID), lid=address(me.LID), device=me.JID.Device, linked_at=time.time())
            if saved and (saved.phone, saved.device) == (account.phone, account.device):
                account = account.but(linked_at=saved.linked_at)
            if account != saved:
                self._folder.save_account(account)
            self._account = account
        return self._account

    def _report(self, report: Report) -> None:
        self._say(Output(report=report))

    def _say(self, output: Output) -> None:
        if not self._writer.is_closing():
            self._writer.write(f"{output.to_json()}\n".encode())


async def serve(client: NewAClient, folder: DeviceFolder, line: socket.socket, linger: float = LAST_EVENTS) -> None:
    reader, writer = await asyncio.open_connection(sock=line, limit=LONGEST_LINE)
    connection = Connection(client, folder, writer)
    for name in ("neonize.utils.log", "whatsmeow"):  # the first one's level is handed to the native library
        logging.getLogger(name).setLevel(logging.INFO)
    logging.getLogger("whatsmeow").addHandler(connection)
    tasks = {asyncio.create_task(connection.run())}
    try:
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            while True:
                task = asyncio.create_task(connection.answer(Call.model_validate_json(await reader.readuntil())))
                tasks.add(task)
                task.add_done_callback(tasks.discard)
        await connection.hang_up(linger)
    finally:
        logging.getLogger("whatsmeow").removeHandler(connection)
        writer.close()


def main(make_client: Callable[..., NewAClient] = NewAClient) -> None:
    """It is started in the device's folder, with the socket as its standard input."""
    client = make_client(KEYS, props=DeviceProps(os="Patchbay", platformType=DeviceProps.CHROME))
    asyncio.new_event_loop().run_until_complete(serve(client, DeviceFolder(Path.cwd()), socket.socket(fileno=0)))
    sys.stderr.flush()
    os._exit(0)  # an orderly exit would wait for the thread that the native library still holds


if __name__ == "__main__":
    main()
