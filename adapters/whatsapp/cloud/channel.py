"""Sending through the Cloud API."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from adapters.whatsapp.channel import Typing, WhatsAppChannel
from adapters.whatsapp.cloud import content
from adapters.whatsapp.cloud.account import AccountMonitor
from adapters.whatsapp.cloud.errors import AccountTrouble, Throttled, WindowClosed
from adapters.whatsapp.cloud.graph import GraphApi, Json
from adapters.whatsapp.cloud.recent import RecentMessages
from adapters.whatsapp.cloud.setbacks import Setbacks
from adapters.whatsapp.cloud.statuses import CallbackData, Statuses
from adapters.whatsapp.cloud.window import KEEP, ServiceWindows, WindowOpening
from adapters.whatsapp.identities import address_of, is_group
from adapters.whatsapp.settings import CloudSettings
from bindings.ids import Conversation
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card
from gateway.contracts.channel import Abilities, Attachment, Outgoing
from gateway.contracts.errors import CannotTell, Hold, PatchbayError, Refused, Unavailable, Uncertain
from gateway.contracts.health import Health
from gateway.toolkit.pacing import Pacer

SEND_EVERY, BURST = 6, 30
"""Meta's rate to one person. It allows a burst of 45."""


class CloudChannel(WhatsAppChannel):
    abilities = Abilities(
        max_size=content.MAX_TEXT - 96,
        max_with_actions=content.MAX_INTERACTIVE,
        edits=False,
        cannot_carry=content.cannot_carry,
    )

    def __init__(self, settings: CloudSettings, send_every: float | None, host: Host) -> None:
        self._settings, self._host = settings, host
        self.graph, self.windows = GraphApi(settings), ServiceWindows(host)
        self.account = AccountMonitor(self.graph, self.windows, host)
        self._setbacks, self.recent = Setbacks(host), RecentMessages(host)
        self.statuses = Statuses(host, self.windows, self.account, self._setbacks, self.recent)
        self._pacer = Pacer(SEND_EVERY if send_every is None else send_every, BURST)
        self._throttled: Counter[str] = Counter()
        self._typing = Typing()

    def health(self) -> Health:
        return self.account.health()

    def place(self, written: str) -> str:
        return _reachable(super().place(written))

    async def open_place(self, id: str, title: str, people: Sequence[str]) -> Conversation:
        raise Refused("The Cloud API cannot make a group. Groups need a linked device.")

    async def post(self, message: Outgoing) -> str:
        address, card = _reachable(address_of(message.conversation)), message.card
        try:
            ref = await self._post_within_window(address, message)
        except AccountTrouble as error:
            await self.account.fails(error)
            raise
        await self.recent.note_sent(address, message)
        self._typing.note_shown(address, card)
        if card.kind == "status" and card.live:
            with suppress(PatchbayError):
                await self.show_activity(message)
        return ref

    async def show_activity(self, status: Outgoing) -> None:
        if status.cause and self._typing.take_turn(address_of(status.conversation)):
            await self.graph.show_typing(status.cause)

    async def find(self, message: Outgoing, since: float) -> str | None:
        if ref := await self.statuses.ref_of(message.id):
            return ref
        with suppress(Refused):  # the few blind repeats are kept for when Meta itself answers
            await self.graph.check()
        raise CannotTell("No status has come for it, but one may be on its way.")

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        return await self.graph.download(attachment.ref, max_bytes)

    async def _post_within_window(self, address: str, message: Outgoing) -> str:
        opening = await self.windows.opening(address)
        if await self.windows.is_open(address, opening):
            note = CallbackData(place=message.conversation.place, id=message.id, opening=opening.id)
            is_trial = await self._setbacks.needs_trial(address)
            try:
                body = await self._content(message.card)
                if cause := await self.recent.to_quote(address, message):
                    with suppress(Refused):  # a quote is not worth the message
                        return await self._send(
                            address, body | {"context": {"message_id": cause}}, note, is_trial=is_trial
                        )
                return await self._send(address, body, note, is_trial=is_trial)
            except WindowClosed:
                await self.windows.close(address, opening.id)
        await self._send_template_once(address, opening)
        if await self.windows.opening(address) != opening:  # holding it now would miss the release
            await self.windows.note_waiting(address, None)
            raise Unavailable("The person has just written.")
        raise Hold("The person has not written for 24 hours.")

    async def _content(self, card: Card) -> Json:
        if not card.files:
            return content.of_card(card)
        file = content.as_uploadable(card.files[0])
        return content.of_file(file, await self.graph.upload(file), card.text)

    async def _send_template_once(self, address: str, opening: WindowOpening) -> None:
        key, name = f"template:{address}:{opening.id}", self._settings.template
        if await self._host.recall(key):
            return
        await self.windows.note_waiting(address, False)
        if not name:
            return
        await self._host.remember(key, "1", KEEP)
        try:
            with suppress(Uncertain):  # each one is paid for, so one in doubt is not repeated
                await self._send(
                    address, content.of_template(name, self._settings.template_language), CallbackData(place=address)
                )
        except Unavailable:
            await self._host.remember(key, "", 1)
            raise
        except (Refused, Hold) as error:
            await self._host.remember(key, "1", 3600)  # to try again once it has been mended
            await self.statuses.template_failed(address, error)
        else:
            await self.windows.note_waiting(address, True)

    async def _send(self, address: str, body: Json, note: CallbackData, *, is_trial: bool = False) -> str:
        await self._pacer.wait(address)
        try:
            ref = await self.graph.send(address, body, note.to_json())
        except Throttled as error:
            error.retry_after = 4 ** min(self._throttled[address], 4)  # as Meta asks: 1, 4, 16 seconds…
            self._throttled[address] += 1
            raise
        del self._throttled[address]
        if is_trial:
            await self._setbacks.judge(address, note.id, ref)
        self.account.works()
        return ref


def _reachable(address: str) -> str:
    if is_group(address) or address.endswith("@lid"):
        raise Refused("The Cloud API cannot reach that chat. Groups need a linked device.")
    return address
