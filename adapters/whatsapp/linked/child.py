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

from adapters.whatsapp.identities import AllowedPeople, identity_at
from adapters.whatsapp.linked.device import Device
from adapters.whatsapp.linked.folder import KEYS, Account, DeviceFolder
from adapters.whatsapp.linked.inbound import address, author_of_deleted, read_message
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
        self._device, self._loop = Device(client, folder), asyncio.get_running_loop()
        self._account: Account | None = None
        self._ended = False
        self._in_order = asyncio.Lock()
        self._strangers: set[str] = set()
        self._pairing: dict[str, float] = {}

    async def run(self) -> None:
        self._on(events.Message, self._on_message)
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
            source, people, now = event.Info.MessageSource, self._folder.people(), time.monotonic()
            addresses = await self._device.addresses_of(source.Sender, source.SenderAlt)
            self._pairing = {who: until for who, until in self._pairing.items() if until > now and not people.pick(who)}
            account, pairing = await self._own_account(), not self._pairing.keys().isdisjoint(addresses)
            read = read_message(event, addresses, account, people, personal=self._folder.is_personal(), pairing=pairing)
            if isinstance(read, SpooledMessage):
                if pairing_code_in(read.inbound.text):
                    self._pairing |= dict.fromkeys(addresses, now + PAIRING_TAKES)
                self._folder.spool(await self._with_its_author(read, event, people))
                self._report(Report(what="spooled"))
            elif read and read.detail not in self._strangers:
                self._strangers.add(read.detail)
                self._report(read)

    async def _with_its_author(
        self, read: SpooledMessage, event: events.Message, people: AllowedPeople
    ) -> SpooledMessage:
        if not (author := author_of_deleted(event)):
            return read
        known_as = people.pick(*await self._device.addresses_of(author, events.JID()))
        id = f"{identity_at(known_as)}:{event.Message.protocolMessage.key.ID}"
        return read.but(inbound=read.inbound.but(id=id))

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
