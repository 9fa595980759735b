"""Moving messages from the spool into the inbox, leaving out our own."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import structlog

from adapters.whatsapp.channel import only_pairing
from adapters.whatsapp.content import Content
from adapters.whatsapp.identities import NAME, AllowedPeople, identity_at
from adapters.whatsapp.linked.folder import DeviceFolder
from adapters.whatsapp.linked.gathering import Gathering
from adapters.whatsapp.linked.wire import SpooledMessage, fingerprint
from bindings.store import DAY
from gateway.contracts.adapter import Host, Job
from gateway.contracts.channel import Inbound
from gateway.contracts.errors import PatchbayError, Unavailable, Uncertain
from gateway.toolkit.tasks import wait_for
from gateway.toolkit.urgency import may_be_urgent

log = structlog.get_logger()

KEEP_SENT = 30 * DAY
KEEP_IN_DOUBT = 3600
LOOK_EVERY = 30


class SentMessages:
    """Our own messages. On a person's own number, one that comes back looks as if they had typed it."""

    def __init__(self, host: Host) -> None:
        self._host = host

    @asynccontextmanager
    async def sending(self, outgoing_id: str, words: str) -> AsyncIterator[list[str]]:
        """Put the message's id in the list. Its words stand in until then, since an echo can overtake the id."""
        key = f"sending:{words}"
        await self._host.remember(key, outgoing_id, KEEP_IN_DOUBT)
        ids: list[str] = []
        try:
            yield ids
        except PatchbayError as error:
            if not isinstance(error, Uncertain):
                await self._host.remember(key, "", 1)
            raise
        with suppress(Unavailable):  # it has been sent, so this must not look like a failure to send
            await self._host.remember(f"ref:{outgoing_id}", ids[0], KEEP_IN_DOUBT)
            await self._host.remember(f"sent:{ids[0]}", "1", KEEP_SENT)
            await self._host.remember(key, "", 1)

    async def has(self, id: str) -> bool:
        return bool(await self._host.recall(f"sent:{id}"))

    async def ref_of(self, outgoing_id: str) -> str | None:
        return await self._host.recall(f"ref:{outgoing_id}")

    async def in_doubt(self, spooled: SpooledMessage) -> str | None:
        """The `Outgoing.id` of what it quotes, if those words were sent and their id was never learnt."""
        return None if spooled.quotes_another else await self._host.recall(f"sending:{fingerprint(spooled.quoted, 0)}")

    async def is_echo(self, spooled: SpooledMessage) -> bool:
        id = spooled.inbound.id.rpartition(":")[2]
        return spooled.from_me and bool(await self._host.recall(f"sending:{spooled.fingerprint}") or await self.has(id))


class Intake:
    def __init__(self, folder: DeviceFolder, host: Host, sent: SentMessages) -> None:
        self._folder, self._host, self._sent = folder, host, sent
        self._gathering = Gathering(folder, host.settings.limits.attachments)
        self.spooled = asyncio.Event()
        self._draining = asyncio.Lock()

    async def run(self, catch_up: Job) -> None:
        """On every gateway, since one that has lost the device may still have messages in its spool."""
        while True:
            await catch_up()  # a message that waited at WhatsApp may be followed by its deletion
            self.spooled.clear()
            await self.drain()
            await wait_for(self.spooled, min(LOOK_EVERY, self._gathering.look_again_in))

    async def drain(self) -> None:
        """Changes go first, so that they count. While Redis is full, so does whatever it still takes."""
        async with self._draining:
            await self._submit(lambda message: bool(message.change))
            try:
                await self._submit(lambda _: True)
            except Unavailable:
                await self._submit(may_be_urgent)
                raise

    async def _submit(self, wanted: Callable[[Inbound], bool]) -> None:
        for path, spooled in self._gathering.ready():
            if spooled and not wanted(spooled.inbound):
                continue
            if spooled and (inbound := await self._inbound(spooled)):
                await self._host.submit(inbound)
            elif not spooled and path.exists():
                log.error("dropped a damaged message from the spool", file=path.name)
            path.unlink(missing_ok=True)

    async def _inbound(self, spooled: SpooledMessage) -> Inbound | None:
        inbound = spooled.inbound
        if await self._sent.is_echo(spooled):
            return None
        is_pairing = await self._host.is_pairing(NAME, inbound.sender)  # first, since it may end between the two
        if inbound.sender not in (people := await AllowedPeople.known_to(self._host)).listed and not is_pairing:
            self._folder.save_people(people)  # the child may not know yet that their access has ended
            return None if inbound.change else only_pairing(inbound)
        if not inbound.reply_to:
            return inbound
        in_doubt = await self._sent.in_doubt(spooled)  # first, since it may end between the two
        if await self._sent.has(inbound.reply_to):
            return inbound.but(addressed=True)
        if in_doubt:
            return inbound.but(addressed=True, reply_to=in_doubt)
        if inbound.reaction:
            return None
        for_others = inbound.for_others or (spooled.quotes_another and not inbound.addressed)
        author = identity_at(spooled.quoted_author)
        person = (await self._host.senders(NAME)).get(author)
        quoted = Content(text=spooled.quoted, files=spooled.quoted_files, unread=spooled.quoted_unread)
        quoted = quoted.passed_on("replied to", person.name if person else author)
        return quoted.added_to(inbound.but(reply_to="", for_others=for_others))
