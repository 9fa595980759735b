"""From format 1, where a person was a name. Each keeps that name as their id, so what is stored stays theirs."""

import math
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

from bindings.ids import Conversation
from bindings.sessions import KEEP_UNUSED, MAX_LISTED
from bindings.store import FORMAT, Transaction
from gateway.app.core import Core
from gateway.schedules.store import Book
from gateway.sessions.access import Reader, reader_key, whose_desk
from gateway.state.roster import DEPARTURES, KEY, Entry, as_name
from gateway.state.tickets import new_ticket
from gateway.web.channel import events_key

UNSWEPT = "people-unswept"
"""Set while there may be grants from people who had lost the right before the upgrade."""
_ABOUT_SOMEONE = re.compile(r"ran: !people (invite|remove) (\S+)(.*)", re.DOTALL)
_BINDING = re.compile(r"ran[^:]*: !(attach|bind|new|builder start)\b")


@dataclass
class _Past:
    """What format 1 kept only in the audit log."""

    inviter: dict[str, str] = field(default_factory=dict)
    removed_at: dict[str, float] = field(default_factory=dict)
    binder: dict[str, str] = field(default_factory=dict)
    """By conversation."""
    seater: dict[str, str] = field(default_factory=dict)
    """Who gave each chat to a project or a category."""


async def upgrade(core: Core) -> None:
    redis, tx = core.store.redis, Transaction()
    if await redis.hexists(KEY, DEPARTURES):
        return
    is_old = await redis.get("format") == "1"
    tx.expect("HEXISTS", KEY, DEPARTURES, equals=0)
    entries = dict((await core.access.roster.stored()).entries)
    if is_old:
        await _Upgrade(core, tx, entries, await _read_the_past(core)).run()
    for entry in entries.values():
        tx.expect("HGET", KEY, entry.id, equals=entry.stored)
        tx.do("HSET", KEY, entry.id, entry.to_json())
    tx.do("HSET", KEY, DEPARTURES, int(is_old))  # any name may have had a bearer
    await core.store.commit(tx)


async def _read_the_past(core: Core) -> _Past:
    past = _Past()
    async for deed in core.audit.deeds():
        if binding := _BINDING.match(deed.what):
            past.binder.setdefault(deed.where, deed.by)
            if binding[1] in ("bind", "builder start"):
                past.seater.setdefault(deed.where, deed.by)
        elif (about := _ABOUT_SOMEONE.fullmatch(deed.what)) and about[1] == "invite":
            past.inviter.setdefault(as_name(about[2]), deed.by)
        elif about and not about[3]:
            past.removed_at.setdefault(as_name(about[2]), deed.at)
    return past


@dataclass
class _Upgrade:
    core: Core
    tx: Transaction
    entries: dict[str, Entry]
    past: _Past
    readers: dict[Conversation, str] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    """For each name that has no access, the one that its account went on under."""

    async def run(self) -> None:
        await self._find_readers()
        await self._complete_entries()
        self._record_readers()
        await self._record_granters()
        await self._trace_credentials()
        for name, removed_at in self.past.removed_at.items():
            if name in self.entries:
                await self._part_from_namesake(name, removed_at)
        self.tx.do("SET", UNSWEPT, 1)
        self.tx.do("SET", "format", FORMAT)

    def _successor(self, name: str) -> str:
        """What the terminal granted while the settings listed no owner is the first owner's."""
        if name in ("owner", "terminal") and name not in self.core.access.roster.listed:
            return next(id for id, entry in self.entries.items() if entry.listed == "owner")
        return self.renamed.get(name, name)

    async def _find_readers(self) -> None:
        """A direct conversation is kept under each name that its account has had, and belongs to the last."""
        redis = self.core.store.redis
        uses = [
            (at, place, key.removeprefix("directs:"))
            async for key in redis.scan_iter("directs:*", 5000)
            for place, at in await redis.zrange(key, 0, -1, withscores=True)
        ]
        names = [(Conversation.from_key(place), name) for _, place, name in sorted(uses)]
        present = {id for id, entry in self.entries.items() if entry.person}
        self.readers = dict(names)
        self.renamed = {name: self.readers[place] for place, name in names if name not in present}

    async def _complete_entries(self) -> None:
        """Those who are known but have no role were in the settings, and are about to be found gone."""
        core, roster = self.core, self.core.access.roster
        homes = [key.removeprefix("home:") async for key in core.store.redis.scan_iter("home:*", 5000)]
        holders = [grant.person for grant in await core.tokens.all()]
        for name in {*homes, *holders, *self.entries, *self.readers.values()}:
            entry = self.entries.get(name) or Entry(name=name)
            channels = {
                Conversation.from_key(key).channel for key in await core.store.redis.zrange(f"places:{name}", 0, -1)
            }
            heard = tuple(sorted(each for each in roster.accounts_of(name) if each[0] in channels))
            by = self._successor(self.past.inviter.get(name, "")) if entry.role else ""
            self.entries[name] = entry.but(
                heard=heard, by=by, listed=entry.listed or (None if entry.role else "viewer")
            )

    def _record_readers(self) -> None:
        for place, id in self.readers.items():
            senders = [sender for channel, sender in self.entries[id].accounts if channel == place.channel]
            reader = Reader(person=id, sender=senders[0] if len(senders) == 1 else "")
            self.tx.put(reader_key(place), reader, KEEP_UNUSED)

    async def _record_granters(self) -> None:
        core, past = self.core, self.past
        for binding in await core.bindings.all():
            place, session = binding.conversation, await core.sessions.get(binding.session)
            if session and session.kind == "assistant":  # it goes with its direct conversation, or its seat
                continue
            by = whose_desk(place) or self.readers.get(place.parent) or past.binder.get(place.key)
            by = by or (session.started_by if session and session.kind == "plain" else "")
            self.tx.do("SET", f"binding:{place.key}", binding.but(by=self._successor(by)).to_json(), "XX", "KEEPTTL")
        for seat in await core.seats.all():
            core.seats.put(self.tx, seat.but(by=self._successor(past.seater.get(seat.conversation.key, ""))))
        for rule in await core.approvals.rules():
            self.tx.do("HSET", "rules", rule.id, rule.but(by=self._successor(rule.by)).to_json())

    async def _trace_credentials(self) -> None:
        """A sign-in may have come from any of its person's tokens and accounts."""
        core, redis, grants = self.core, self.core.store.redis, await self.core.tokens.all()
        sources = defaultdict[str, list[str]](lambda: [core.local_token_id])
        for grant in (each for each in grants if each.scope == "api"):
            sources[grant.person].append(grant.id)
        for grant in (each for each in grants if each.scope == "browser"):
            traced = grant.but(via=tuple(sources[grant.person])).to_json()
            self.tx.do("SET", f"token:{await redis.hget('tokens', grant.id)}", traced, "XX", "KEEPTTL")
        async for key in redis.scan_iter("pair:*", 5000):
            # The command line may have made one of ours already, which holds a ticket's id.
            if (name := await redis.get(key)) and not await redis.exists(f"ticket:{name}"):
                ticket = new_ticket("pair", name, await redis.ttl(key))
                core.tickets.add(self.tx, ticket.but(by=self.entries[name].by if name in self.entries else ""))
                self.tx.do("SET", key, ticket.id, "XX", "KEEPTTL")

    async def _part_from_namesake(self, name: str, removed_at: float) -> None:
        """The name was given out again, and what is older than the removal belongs to its earlier bearer."""
        core, earlier = self.core, f"{name}~0"
        for key, used_at in await core.store.redis.zrange(f"sessions:{name}", 0, MAX_LISTED, withscores=True):
            begun_at = min(
                (turn.started_at or math.inf for turn in await core.history.turns(key, 0)), default=time.time()
            )
            if min(used_at, begun_at) < removed_at:
                self.tx.do("ZREM", f"sessions:{name}", key)
                with self.tx.when("EXISTS", f"session:{key}", equals=1):
                    self.tx.do("HSET", f"session:{key}", "started_by", earlier)
                for binding in await core.bindings.of_session(key):
                    if not binding.by_owner:
                        core.bindings.unbind(self.tx, binding)
        book = Book(core)
        for schedule in await book.all():
            if (
                schedule.author == name
                and schedule.paused
                and schedule.after < removed_at
                and not schedule.from_settings
            ):
                book.put(self.tx, schedule.but(author=earlier))
        self.tx.do("XTRIM", events_key(name), "MINID", int(removed_at * 1000))
