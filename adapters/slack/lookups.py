"""What takes calls to Slack, and so is read only once a message is on its way to an agent."""

import asyncio
import re
from collections.abc import Awaitable
from decimal import Decimal
from typing import TypeVar

from adapters.slack.api import Api
from adapters.slack.content import MESSAGE_LINK, STUB, Reader, message_id
from adapters.slack.directory import Directory
from adapters.slack.errors import NoSuchThread, NotInChannel
from adapters.slack.files import Files
from adapters.slack.inbound import without_mention
from gateway.contracts.channel import Attachment, Inbound, Quote
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.toolkit.wording import count, first_sentence

T = TypeVar("T")

MOST_LINKS, MOST_NAMES = 5, 24
"""Limit (slack): Links to messages that are read for one prompt.
Limit (slack): Names of people and channels that are looked up for one prompt."""
_SECONDS = 8
_MENTION = re.compile(r"[@#][A-Z0-9]+")
# One text for all three, so that it tells nothing of a place that the sender cannot see.
_CLOSED = "It is gone, or you or Patchbay are not in its channel."


class Lookups:
    def __init__(self, api: Api, files: Files) -> None:
        self._api, self._files, self._directory = api, files, Directory(api)

    async def with_thread(self, message: Inbound, after: str) -> Inbound:
        where, ts, since = message.conversation, _ts_of(message.id), _ts_of(after) if after else "0"
        query = {"channel": where.place, "ts": where.thread, "oldest": since, "latest": ts}
        found = await _in_time(self._api.listing("conversations.replies", "messages", leave=0, **query))
        above = {item["ts"]: item for item in found if Decimal(since) < Decimal(item["ts"]) < Decimal(ts)}
        reader, bot_user, quotes = Reader(), await self._api.bot_user(), []
        for at, item in sorted(above.items()):
            if item.get("subtype") != "tombstone":
                said = item | {"text": without_mention(item.get("text") or "", bot_user)[0]}
                ref = at if item.get("user") == bot_user else ""
                quotes.append(reader.quote(said, how="earlier", id=f"{where.place}:{at}", ref=ref))
        return _with(message, quotes, reader)

    async def spell_out(self, message: Inbound) -> Inbound:
        message = await self._with_linked(message)
        return await self._with_names(await self._with_whole_files(message))

    async def _with_linked(self, message: Inbound) -> Inbound:
        """Slack's own preview of one has no replies, so it counts only where the message cannot be read."""
        links = filter(None, map(MESSAGE_LINK.match, message.references))
        wanted = list(dict.fromkeys(message_id(link) for link in links if link[0] in message.text))
        reader, quotes = Reader(), []
        for id in wanted[:MOST_LINKS]:
            others = tuple(quote for quote in message.quotes if (quote.how, quote.id) != ("linked", id))
            try:
                quotes += await _in_time(self._linked(id, message, reader))
                message = message.but(quotes=others)
            except PatchbayError as error:
                if others == message.quotes:
                    reader.unread.append(f"the linked message ({first_sentence(str(error))})")
        if rest := wanted[MOST_LINKS:]:
            reader.unread.append(f"{count(len(rest), 'more linked message')} (the limit is {MOST_LINKS})")
        return _with(message, quotes, reader)

    async def _linked(self, id: str, message: Inbound, reader: Reader) -> list[Quote]:
        """With its replies, if it starts a thread."""
        place, _, ts = id.partition(":")
        try:
            if place != message.conversation.place and not await self._directory.may_read(place, message.sender):
                raise Refused(_CLOSED)
            found = (await self._api.call("conversations.replies", channel=place, ts=ts, limit=200))["messages"]
        except (NotInChannel, NoSuchThread):
            raise Refused(_CLOSED) from None
        wanted = [item for item in found if ts in (item["ts"], item.get("thread_ts"))]
        if not (shown := [item for item in wanted if item.get("subtype") != "tombstone"]):
            raise Refused(_CLOSED)
        return [reader.quote(item, how="linked", id=id) for item in shown]

    async def _with_whole_files(self, message: Inbound) -> Inbound:
        """One that cannot be looked up stays as it is, and its download says why."""
        stubs = list({file.ref for file in message.all_files if file.ref.startswith(STUB)})[:MOST_NAMES]
        found = await asyncio.gather(*(_or_error(self._files.described(ref)) for ref in stubs))
        whole = {ref: file for ref, file in zip(stubs, found, strict=True) if isinstance(file, Attachment)}

        def described(files: tuple[Attachment, ...]) -> tuple[Attachment, ...]:
            return tuple(whole.get(file.ref, file) for file in files)

        quotes = tuple(quote.but(attachments=described(quote.attachments)) for quote in message.quotes)
        return message.but(attachments=described(message.attachments), quotes=quotes)

    async def _with_names(self, message: Inbound) -> Inbound:
        said = "\n".join([message.text, *(f"{quote.author}\n{quote.text}" for quote in reversed(message.quotes))])
        ids = [id for id in dict.fromkeys(_MENTION.findall(said)) if id in message.references]
        asked = ids[:MOST_NAMES]
        found = await asyncio.gather(*(_or_error(self._directory.name_of(id, message.sender)) for id in asked))
        names = {id: name for id, name in zip(asked, found, strict=True) if isinstance(name, str)}
        causes = [first_sentence(str(error)) for error in found if isinstance(error, PatchbayError)]
        causes += [f"the limit is {MOST_NAMES}"] * (len(ids) > MOST_NAMES)

        def named(text: str) -> str:
            return _MENTION.sub(lambda id: names.get(id[0], id[0]), text)

        quotes = tuple(quote.but(author=named(quote.author), text=named(quote.text)) for quote in message.quotes)
        unread = [f"some names of people or channels ({cause})" for cause in causes[:1]]
        return message.but(text=named(message.text), quotes=quotes, unread=(*message.unread, *unread))


def _ts_of(id: str) -> str:
    return id.partition(":")[2]


def _with(message: Inbound, quotes: list[Quote], reader: Reader) -> Inbound:
    return message.but(
        quotes=(*message.quotes, *quotes),
        unread=(*message.unread, *reader.unread),
        references=(*message.references, *reader.references),
    )


async def _in_time(lookup: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(_SECONDS):
            return await lookup
    except TimeoutError:
        raise Unavailable("Slack did not answer in time. Try again shortly.") from None


async def _or_error(lookup: Awaitable[T]) -> T | PatchbayError:
    try:
        return await _in_time(lookup)
    except PatchbayError as error:
        return error
