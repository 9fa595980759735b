"""Sending to Slack."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from adapters.slack.api import Api, Json
from adapters.slack.backfill import Backfill
from adapters.slack.blocks import Dialect, render
from adapters.slack.channel_maker import ChannelMaker
from adapters.slack.errors import BadBlocks, NotInChannel
from adapters.slack.files import Files
from adapters.slack.ids import channel_id, member_id
from adapters.slack.inbound import NAME, is_direct
from adapters.slack.limits import RESERVE
from adapters.slack.lookups import Lookups
from adapters.slack.markup import without_pings
from adapters.slack.responses import ResponseUrls
from adapters.slack.status_line import StatusLine
from bindings.ids import Conversation
from gateway.contracts.adapter import Host
from gateway.contracts.channel import Abilities, Attachment, Channel, Inbound, Outgoing
from gateway.contracts.errors import CannotTell, Gone, Refused
from gateway.contracts.health import Health

_EPHEMERAL = "ephemeral"
"""The reference of every message that only one person sees. Slack keeps none of them."""
_EVENT_TYPE = "patchbay_message"
_CLOCK_MARGIN = 300
_LONGEST = 11_000
"""Limit (slack, characters): One message. A longer text is split."""


class SlackChannel(Channel):
    name = NAME
    abilities = Abilities(max_size=_LONGEST, answers_strangers=True, threads=True, mentions=True)

    def __init__(
        self,
        api: Api,
        host: Host,
        backfill: Backfill,
        responses: ResponseUrls,
        status_line: StatusLine,
        health: Callable[[], Health],
    ) -> None:
        self._api, self._backfill, self._responses, self._health = api, backfill, responses, health
        self._files, self._places = Files(api, host), ChannelMaker(api, host)
        self._status_line, self._lookups = status_line, Lookups(api, self._files)

    def health(self) -> Health:
        return self._health()

    def measure(self, markdown: str) -> int:
        return len(without_pings(markdown))

    def identity(self, written: str) -> str:
        return member_id(written)

    def place(self, written: str) -> str:
        return channel_id(written)

    async def post(self, message: Outgoing) -> str:
        if message.card.files:
            if message.only_for and not is_direct(message.conversation.place):
                raise Refused("Slack cannot show a file to one person in a channel. Ask for it in a DM.")
            return await self._files.upload(message, message.card.files[0])
        await self._status_line.follow(message)
        try:
            return await self._post(message, "markdown")
        except BadBlocks:
            return await self._post(message, "plain")

    async def edit(self, ref: str, message: Outgoing) -> None:
        if ref == _EPHEMERAL:
            raise Gone("Slack cannot edit a message that only one person sees.")
        await self._status_line.follow(message)
        card = message.card
        target: Json = {"channel": message.conversation.place, "ts": ref, "parse": "none"}
        leave = RESERVE if card.live and card.kind == "status" else 0
        try:
            await self._api.call("chat.update", leave=leave, **target, **render(card))
        except BadBlocks:
            # It may overdraw by one, or on a tight budget the refused call would take every token that came.
            await self._api.call("chat.update", leave=leave - 1, **target, **render(card, "plain"))

    async def find(self, message: Outgoing, since: float) -> str | None:
        if message.only_for and not message.card.files:
            with suppress(Refused):  # the few blind repeats are kept for when Slack itself answers
                await self._api.bot_user(check=True)
            raise CannotTell("Slack keeps no record of a message that only one person sees.")
        try:
            history = await self._history(message.conversation, since)
        except Refused as error:
            raise CannotTell(str(error)) from error
        if message.card.files:
            return await self._files.find(message, history)
        return next((item["ts"] for item in history if _id_in(item) == message.id), None)

    async def remove_copies(self, message: Outgoing, ref: str, since: float) -> None:
        if message.only_for or message.card.files:  # neither carries its id
            return
        for item in await self._history(message.conversation, since):
            if _id_in(item) == message.id and item["ts"] != ref:
                with suppress(Gone):
                    await self._api.call("chat.delete", channel=message.conversation.place, ts=item["ts"])

    async def look_for_changes(self, message: Inbound) -> None:
        await self._backfill.look_for_changes(message)

    async def spell_out(self, message: Inbound) -> Inbound:
        return await self._lookups.spell_out(message)

    async def with_thread(self, message: Inbound, after: str) -> Inbound:
        return await self._lookups.with_thread(message, after)

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        return await self._files.download(attachment, max_bytes)

    async def open_place(self, id: str, title: str, people: Sequence[str]) -> Conversation:
        return await self._places.open(id, title, people)

    async def _history(self, where: Conversation, since: float) -> list[Json]:
        return await self._api.messages(where.place, where.thread, since - _CLOCK_MARGIN)

    async def _post(self, message: Outgoing, dialect: Dialect) -> str:
        where, content = message.conversation, render(message.card, dialect, message.mentions)
        # Nothing leads to a thread that has no replies, and a message for one person does not count as one.
        is_invisible = message.only_for and message.cause == f"{where.place}:{where.thread}"
        arguments = {"channel": where.place, "thread_ts": None if is_invisible else where.thread or None, **content}
        try:
            if message.only_for:
                await self._api.call("chat.postEphemeral", user=message.only_for, **arguments)
                return _EPHEMERAL
            metadata = {"event_type": _EVENT_TYPE, "event_payload": {"id": message.id}}
            posted = await self._api.call(
                "chat.postMessage", metadata=metadata, mrkdwn=False, unfurl_links=False, unfurl_media=False, **arguments
            )
            return str(posted["ts"])
        except NotInChannel:
            if await self._responses.respond(
                message.cause, render(message.card, "plain" if dialect == "plain" else "mrkdwn")
            ):
                return _EPHEMERAL
            raise


def _id_in(item: Json) -> object:
    return item.get("metadata", {}).get("event_payload", {}).get("id")
