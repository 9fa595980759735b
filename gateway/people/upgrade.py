"""From format 1, where a person was a name. Each keeps that name as their id, so what is stored stays theirs."""

import math
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

from bindings.bindings import BindingStore
from bindings.builders import ChatAssignmentStore
from bindings.ids import Conversation
from bindings.sessions import MAX_LISTED, SessionStore
from bindings.store import FORMAT, Store, Transaction
from gateway.schedules.store import ScheduleStore
from gateway.sessions.access import Access
from gateway.sessions.history import History
from gateway.sessions.requests.approvals import Approvals
from gateway.sessions.requests.store import RequestStore
from gateway.spending.enforcer import allowing_more
from gateway.state.audit import Audit
from gateway.state.inbox import InboxEntry
from gateway.state.roster import DEPARTURES, KEY, RosterEntry, as_name
from gateway.state.tickets import Tickets, new_ticket
from gateway.state.tokens import Tokens
from gateway.state.whereabouts import Reader, Whereabouts, whose_desk
from gateway.toolkit.components import Component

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
    assigner: dict[str, str] = field(default_factory=dict)
    """Who gave each chat to a project or a category."""


async def _read_the_past(audit: Audit) -> _Past:
    past = _Past()
    async for record in audit.records():
        if binding := _BINDING.match(record.what):
            past.binder.setdefault(record.where, record.by)
            if binding[1] in ("bind", "builder start"):
                past.assigner.setdefault(record.where, record.by)
        elif (about := _ABOUT_SOMEONE.fullmatch(record.what)) and about[1] == "invite":
            past.inviter.setdefault(as_name(about[2]), record.by)
        elif about and not about[3]:
            past.removed_at.setdefault(as_name(about[2]), record.at)
    return past


class FormatUpgrade(Component):
    """The one place that may spell other owners' keys, as format 1 had them."""

    _store: Store
    _tokens: Tokens
    _tickets: Tickets
    _audit: Audit
    _whereabouts: Whereabouts
    _sessions: SessionStore
    _bindings: BindingStore
    _assignments: ChatAssignmentStore
    _access: Access
    _history: History
    _requests: RequestStore
    _approvals: Approvals
    _schedules: ScheduleStore

    async def run(self) -> None:
        redis, self.tx = self._store.redis, Transaction()
        if await redis.hexists(KEY, DEPARTURES):
            return
        is_old = await redis.get("format") == "1"
        self.tx.expect("HEXISTS", KEY, DEPARTURES, equals=0)
        self.entries = dict((await self._access.roster.stored()).entries)
        if is_old:
            await self._migrate()
        for entry in self.entries.values():
            self._access.roster.expect(self.tx, entry)
            self.tx.do("HSET", KEY, entry.id, entry.to_json())
        self.tx.do("HSET", KEY, DEPARTURES, int(is_old))  # any name may have had a bearer
        await self._store.commit(self.tx)

    async def take_unswept(self, tx: Transaction) -> bool:
        tx.do("DEL", UNSWEPT)
        return bool(await self._store.redis.exists(UNSWEPT))

    async def _migrate(self) -> None:
        self.readers, self.renamed = dict[Conversation, str](), dict[str, str]()
        self.past = await _read_the_past(self._audit)
        await self._find_readers()
        await self._complete_entries()
        self._record_readers()
        await self._record_granters()
        await self._trace_credentials()
        await self._convert_cap_questions()
        for name, removed_at in self.past.removed_at.items():
            if name in self.entries:
                await self._part_from_namesake(name, removed_at)
        self.tx.do("SET", UNSWEPT, 1)
        self.tx.do("SET", "format", FORMAT)

    def _successor(self, name: str) -> str:
        """What the terminal granted while the settings listed no owner is the first owner's."""
        if name in ("owner", "terminal") and name not in self._access.roster.listed:
            return next(id for id, entry in self.entries.items() if entry.listed == "owner")
        return self.renamed.get(name, name)

    async def _find_readers(self) -> None:
        """A direct conversation is kept under each name that its account has had, and belongs to the last."""
        redis = self._store.redis
        uses = [
            (at, place, key.removeprefix("directs:"))
            async for key in redis.scan_iter("directs:*", 5000)
            for place, at in await redis.zrange(key, 0, -1, withscores=True)
        ]
        names = [(Conversation.from_key(place), name) for _, place, name in sorted(uses)]
        present = {id for id, entry in self.entries.items() if entry.person}
        self.readers = dict(names)
        # For each name that has no access, the one that its account went on under.
        self.renamed = {name: self.readers[place] for place, name in names if name not in present}

    async def _complete_entries(self) -> None:
        """Those who are known but have no role were in the settings, and are about to be found gone."""
        roster = self._access.roster
        homes = [key.removeprefix("home:") async for key in self._store.redis.scan_iter("home:*", 5000)]
        holders = [grant.person for grant in await self._tokens.all()]
        for name in {*homes, *holders, *self.entries, *self.readers.values()}:
            entry = self.entries.get(name) or RosterEntry(name=name)
            places = await self._store.redis.zrange(f"places:{name}", 0, -1)
            channels = {Conversation.from_key(key).channel for key in places}
            heard = tuple(sorted(each for each in roster.accounts_of(name) if each[0] in channels))
            by = self._successor(self.past.inviter.get(name, "")) if entry.role else ""
            listed = entry.listed or (None if entry.role else "viewer")
            self.entries[name] = entry.but(heard=heard, by=by, listed=listed)

    def _record_readers(self) -> None:
        for place, id in self.readers.items():
            senders = [sender for channel, sender in self.entries[id].accounts if channel == place.channel]
            reader = Reader(person=id, sender=senders[0] if len(senders) == 1 else "")
            self._whereabouts.note_reader(self.tx, place, reader)

    async def _record_granters(self) -> None:
        past = self.past
        for binding in await self._bindings.all():
            place, session = binding.conversation, await self._sessions.get(binding.session)
            if session and session.kind == "assistant":  # it goes with its direct conversation, or its assignment
                continue
            by = whose_desk(place) or self.readers.get(place.parent) or past.binder.get(place.key)
            by = by or (session.started_by if session and session.kind == "plain" else "")
            self.tx.do("SET", f"binding:{place.key}", binding.but(by=self._successor(by)).to_json(), "XX", "KEEPTTL")
        for assignment in await self._assignments.all():
            by = self._successor(past.assigner.get(assignment.conversation.key, ""))
            self._assignments.put(self.tx, assignment.but(by=by))
        for rule in await self._approvals.rules():
            self.tx.do("HSET", "rules", rule.id, rule.but(by=self._successor(rule.by)).to_json())

    async def _trace_credentials(self) -> None:
        """A sign-in may have come from any of its person's tokens and accounts."""
        redis, grants = self._store.redis, await self._tokens.all()
        sources = defaultdict[str, list[str]](lambda: [self._tokens.local_id])
        for grant in (each for each in grants if each.scope == "api"):
            sources[grant.person].append(grant.id)
        for grant in (each for each in grants if each.scope == "browser"):
            traced = grant.but(via=tuple(sources[grant.person])).to_json()
            self.tx.do("SET", f"token:{await redis.hget('tokens', grant.id)}", traced, "XX", "KEEPTTL")
        async for key in redis.scan_iter("pair:*", 5000):
            # The command line may have made one of ours already, which holds a ticket's id.
            if (name := await redis.get(key)) and not await redis.exists(f"ticket:{name}"):
                ticket = new_ticket("pair", name, await redis.ttl(key))
                self._tickets.add(self.tx, ticket.but(by=self.entries[name].by if name in self.entries else ""))
                self.tx.do("SET", key, ticket.id, "XX", "KEEPTTL")

    async def _convert_cap_questions(self) -> None:
        """They held the command that a Confirm would run."""
        for request in await self._requests.waiting():
            if request.paused and not request.person and request.paused.message.text.startswith("!budget more "):
                function = allowing_more(*request.paused.message.text.split(" ", 3)[2:])
                paused = InboxEntry.calling(request.paused.id, function, request.paused.message.conversation)
                self._requests.update(self.tx, request, request.but(paused=paused))

    async def _part_from_namesake(self, name: str, removed_at: float) -> None:
        """The name was given out again, and what is older than the removal belongs to its earlier bearer."""
        earlier = f"{name}~0"
        for key, used_at in await self._store.redis.zrange(f"sessions:{name}", 0, MAX_LISTED, withscores=True):
            turns = await self._history.turns(key)
            begun_at = min((turn.started_at or math.inf for turn in turns), default=time.time())
            if min(used_at, begun_at) < removed_at:
                self.tx.do("ZREM", f"sessions:{name}", key)
                with self.tx.when("EXISTS", f"session:{key}", equals=1):
                    self.tx.do("HSET", f"session:{key}", "started_by", earlier)
                for binding in await self._bindings.of_session(key):
                    if not binding.by_owner:
                        self._bindings.unbind(self.tx, binding)

        for schedule in await self._schedules.all():
            was_paused_then = schedule.paused and schedule.after < removed_at
            if schedule.author == name and was_paused_then and not schedule.from_settings:
                self._schedules.put(self.tx, schedule.but(author=earlier))
        self.tx.do("XTRIM", f"events:{name}", "MINID", int(removed_at * 1000))
