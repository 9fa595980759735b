"""Sending as a linked device."""

import asyncio
from collections.abc import Sequence

from adapters.whatsapp.channel import Typing, WhatsAppChannel, text_of
from adapters.whatsapp.identities import address_of, conversation
from adapters.whatsapp.linked.groups import GroupMaker
from adapters.whatsapp.linked.intake import Intake, SentMessages
from adapters.whatsapp.linked.relay import DeviceRelay
from adapters.whatsapp.linked.supervisor import Supervisor
from adapters.whatsapp.linked.wire import Call, Reply, fingerprint
from adapters.whatsapp.markup import to_whatsapp
from bindings.ids import Conversation
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card
from gateway.contracts.channel import Abilities, Attachment, Inbound, Outgoing
from gateway.contracts.errors import CannotTell, Unavailable
from gateway.contracts.health import Health
from gateway.toolkit.pacing import Pacer

SEND_EVERY, BURST = 2, 8
"""For the whole account. WhatsApp publishes no limit, and bans what looks like a machine."""
EDIT_WINDOW = 14 * 60
"""Limit (whatsapp, seconds): How long a linked device edits a status, before it goes on in a new message.
The apps allow 15 minutes."""


class LinkedChannel(WhatsAppChannel):
    def __init__(
        self,
        supervisor: Supervisor,
        relay: DeviceRelay | None,
        intake: Intake,
        sent: SentMessages,
        host: Host,
        send_every: float | None,
    ) -> None:
        every = SEND_EVERY if send_every is None else send_every
        self.abilities = Abilities(max_size=6000, edit_window=EDIT_WINDOW, status_every=5 * every)
        self._supervisor, self._relay, self._intake, self._sent = supervisor, relay, intake, sent
        self._pacer, self._groups = Pacer(every, BURST), GroupMaker(host, self._call)
        self._typing, self._holds_device = Typing(), False

    def health(self) -> Health:
        return self._relay.health if self._relay and not self._holds_device else self._supervisor.health

    async def run(self) -> None:
        self._holds_device = True
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._supervisor.run())
                if self._relay:
                    tasks.create_task(self._relay.serve(self._supervisor))
        finally:
            self._holds_device = False

    async def post(self, message: Outgoing) -> str:
        card, file = message.card, next(iter(message.card.files), None)
        text = to_whatsapp(card.text) if file else text_of(card, card.actions)
        await self._wait_for_turn("posts")
        self._typing.note_shown(chat := address_of(message.conversation), card)
        call = Call(do="send", chat=chat, text=text, file=file, cause=message.cause, may_quote=card.kind != "status")
        async with self._sent.sending(message.id, fingerprint(text, len(file.content) if file else 0)) as ids:
            ids.append((await self._supervisor.call(call.but(typing=self._typing_after(chat, card)))).text)
        return ids[0]

    async def edit(self, ref: str, message: Outgoing) -> None:
        await self._wait_for_turn("edits")
        card, chat = message.card, address_of(message.conversation)
        if card.kind == "request":
            self._typing.note_shown(chat, card)
        text, typing = text_of(card, card.actions), self._typing_after(chat, card)
        await self._supervisor.call(Call(do="edit", chat=chat, ref=ref, text=text, typing=typing))

    async def find(self, message: Outgoing, since: float) -> str | None:
        if ref := await self._sent.ref_of(message.id):
            return ref
        raise CannotTell

    async def look_for_changes(self, message: Inbound) -> None:
        """WhatsApp keeps them while the device is away, and hands them over when it connects."""
        if self._holds_device or self.health().state == "connecting":
            await self._supervisor.catch_up()
            await self._intake.drain()

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        return (await self._call(Call(do="download", ref=attachment.ref, max_bytes=max_bytes))).content

    async def open_place(self, id: str, title: str, people: Sequence[str]) -> Conversation:
        return conversation(await self._groups.open(id, title, people))

    def _typing_after(self, chat: str, card: Card) -> bool | None:
        if card.kind != "status":
            return None
        return (self._typing.take_turn(chat) or None) if card.live else False

    async def _wait_for_turn(self, lane: str) -> None:
        if (health := self._supervisor.health).state == "down":  # or retries would use up the burst
            raise Unavailable(f"WhatsApp is down. {health.detail}")
        await self._pacer.wait(lane)

    async def _call(self, call: Call) -> Reply:
        return await (self._relay if self._relay and not self._holds_device else self._supervisor).call(call)
