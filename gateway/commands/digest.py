"""`!digest`."""

import asyncio
import time
from collections.abc import Callable, Mapping

import structlog

from bindings.records import Record
from bindings.sessions import KEEP_UNUSED
from bindings.store import DAY, Store
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.digest import Contribution, DigestSection, Item
from gateway.contracts.errors import PatchbayError, Refused
from gateway.digests import replies
from gateway.digests.acting import SeveralReplies
from gateway.digests.gathering import DigestGatherer
from gateway.digests.page import Digest
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import duration

log = structlog.get_logger()

SPEAK_AFTER = 7 * DAY - 2 * 3600
"""A week, less what a clock change or a late run can take off it."""
WAIT_FOR_A_SERVICE = 10
Contributions = Mapping[str, Contribution]


class LastDigest(Record):
    at: float
    standing: tuple[str, ...] = ()


class DigestCommands(Component):
    _store: Store
    _new_gatherer: Callable[[Call, float], DigestGatherer]
    _several: SeveralReplies
    _contributions: Contributions

    def commands(self) -> list[Command]:
        summary = "Show what needs you, and what happened since the last digest"
        return [
            Command("digest", summary, self.digest, role="viewer", slow=True, tool=True),
            Command(
                replies.SEVERAL, "Act on several of its items", self._several.act, "1 deny, 2 show", "viewer", slow=True
            ),
            Command(replies.UNCLEAR, "Turn down a numbered reply", self.unclear, role="viewer", hidden=True),
        ]

    async def unclear(self, _: Call) -> Card:
        raise Refused(replies.NOT_CLEAR)

    async def digest(self, call: Call) -> Card | None:
        if not call.occasion and call.text.lower().strip(".! ") not in ("", "now", "please"):
            later = ", or set a time with `!schedule digest weekdays 9:00`" if call.person.is_at_least("member") else ""
            raise Refused(
                f"{code(call.text, 60)} cannot be added: a digest comes now, and covers the time since your last. "
                f"Send `!digest`{later}."
            )
        key, now = f"digest:{call.person.id}:{call.conversation.parent.key}", time.time()
        last = await self._store.get(LastDigest, key)
        since = last.at if last else now - DAY
        sections, cost = await self._new_gatherer(call, since).gather()
        added = await asyncio.gather(
            *(_contributed(name, add, call, since) for name, add in self._contributions.items())
        )
        digest = Digest([*sections, *filter(None, added)], cost)
        if call.occasion and last and now - last.at < SPEAK_AFTER and not digest.has_news(set(last.standing)):
            # What has been put right is forgotten, so that it is news if it comes back.
            call.tx.put(key, last.but(standing=tuple(digest.standing)), KEEP_UNUSED)
            return None
        call.tx.put(key, LastDigest(at=now, standing=tuple(digest.standing)), KEEP_UNUSED)
        replies.remember(call, [item.replies for item in digest.numbered])
        return digest.card(f"in {duration(now - since)}", numbers=not call.by_agent)


async def _contributed(name: str, add: Contribution, call: Call, since: float) -> DigestSection | None:
    try:
        async with asyncio.timeout(WAIT_FOR_A_SERVICE):
            return await add(call.person, since)
    except (PatchbayError, TimeoutError) as error:
        cause = str(error) or "It did not answer in time."
    except Exception:
        log.exception("digest section failed", adapter=name)
        cause = "Something went wrong here. An owner can find it in Patchbay's log."
    return DigestSection(title=name.capitalize(), items=(Item(text=f"⚠️ {cause}", standing=f"{name} is down"),))
