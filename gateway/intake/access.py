"""The one check that messages, buttons, commands and the API all pass. Whoever is not listed reaches nothing."""

import asyncio
import time
from collections.abc import Iterable, Mapping

from bindings.bindings import Bindings
from bindings.ids import Conversation
from bindings.sessions import KEEP_UNUSED, Session
from bindings.store import Store, Transaction
from gateway.contracts.channel import Channel, Inbound
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person, Role
from gateway.contracts.settings import Settings
from gateway.people.roster import TOPIC, Identity, Roster
from gateway.work.wakeups import Wakeups

API_CHANNEL = "api"
"""Its senders are people's names, proved by a token."""
MAX_DIRECTS = 50


class Access:
    def __init__(self, settings: Settings, channels: Mapping[str, Channel], bindings: Bindings, store: Store) -> None:
        self._settings, self._channels, self._bindings, self._store = settings, channels, bindings, store
        self.roster = Roster(store, settings)
        self.people = self.roster.listed
        self._listed: dict[Identity, Person] = {(API_CHANNEL, name): person for name, person in self.people.items()}
        self._identities = self._listed
        self._refreshing = asyncio.Lock()

    @property
    def owners(self) -> list[Person]:
        """The first is whoever uses this machine's terminal."""
        return [person for person in self.people.values() if person.role == "owner"]

    def name_of(self, id: str) -> str:
        return self.people[id].name if id in self.people else f"{id.partition('~')[0]}, who has left"

    def learn_identities(self) -> None:
        """Call it once the channels are there, since each knows how its own ids are written."""
        for name, settings in self._settings.people.items():
            for channel, written in (settings.model_extra or {}).items():
                if channel in self._channels:
                    for identity in [written] if isinstance(written, str) else written:
                        self._learn(channel, self._channels[channel].identity(identity), self.people[name])

    def _learn(self, channel: str, sender: str, person: Person) -> None:
        if (other := self._listed.setdefault((channel, sender), person)) != person:
            raise Refused(f"people.{person.name} and people.{other.name} have the same {channel} id. Remove one.")

    async def refresh(self) -> None:
        async with self._refreshing:  # or an older reading could land last
            entries = await self.roster.entries()
            self.people = self.roster.people(entries)
            paired = {
                identity: self.people[name]
                for name in self.people.keys() & entries
                for identity in ((API_CHANNEL, name), *entries[name].identities)
            }
            self._identities = paired | self._listed

    async def follow_roster(self, wakeups: Wakeups) -> None:
        await self.roster.yield_to_the_settings()
        changed = asyncio.Event()
        with wakeups.listen(TOPIC, lambda _: changed.set()):
            while await changed.wait():
                changed.clear()
                await self.refresh()

    def identify(self, message: Inbound) -> Person | None:
        return self._identities.get((message.conversation.channel, message.sender))

    async def may_see(self, person: Person, session: Session | None, conversation: Conversation) -> bool:
        if session and session.kind == "assistant" and session.started_by:
            return session.started_by == person.name
        if person.role == "owner" or session is None:
            return person.role == "owner"
        if session.started_by == person.name:
            return True
        binding = await self._bindings.find(conversation)
        return binding is not None and binding.by_owner and binding.session == session.key

    async def require(self, person: Person, role: Role, session: Session | None, conversation: Conversation) -> None:
        """Raises Refused unless the person has that role, and the session is open to them in this conversation."""
        require_role(person, role)
        if not await self.may_see(person, session, conversation):
            if not session:
                raise Refused("Only an owner can answer that. Ask one.")
            raise Refused("That session is someone else's. Ask an owner, or start your own in a new thread.")

    def remember_home(self, tx: Transaction, person: Person, message: Inbound) -> None:
        kind = "desk" if message.conversation.channel == API_CHANNEL else "direct" if message.direct else "shared"
        # A press on the dashboard does not mean that anyone reads its chat.
        tx.do(
            "HSETNX" if kind == "desk" and message.pressed else "HSET",
            f"home:{person.name}",
            kind,
            message.conversation.key,
        )
        tx.do("EXPIRE", f"home:{person.name}", KEEP_UNUSED)
        if kind == "direct":
            tx.rank(f"directs:{person.name}", message.conversation.parent.key, time.time(), highest=MAX_DIRECTS)
            tx.do("EXPIRE", f"directs:{person.name}", KEEP_UNUSED)

    async def homes_of(self, person: Person) -> dict[str, Conversation]:
        """Where they last wrote, of each kind: `direct`, `desk` and `shared`."""
        keys = await self._store.redis.hgetall(f"home:{person.name}")
        return {kind: Conversation.from_key(key) for kind, key in keys.items()}

    async def directs_of(self, person: Person) -> list[Conversation]:
        """The direct conversations of all their chat accounts."""
        return [Conversation.from_key(key) for key in await self._store.redis.zrange(f"directs:{person.name}", 0, -1)]

    async def forget_directs(self, tx: Transaction, person: Person, channel: str) -> list[Conversation]:
        """So that nothing looks for them in that channel any more. Returns those that were forgotten."""
        directs = [place for place in await self.directs_of(person) if place.channel == channel]
        for place in directs:
            tx.do("ZREM", f"directs:{person.name}", place.key)
        tx.do("DEL", f"direct:{channel}:{person.name}")
        if (home := (await self.homes_of(person)).get("direct")) and home.channel == channel:
            tx.do("HDEL", f"home:{person.name}", "direct")
        return directs

    async def owners_homes(self) -> list[Conversation]:
        return list(dict.fromkeys([await self.home_of(owner) for owner in self.owners]))

    async def home_of(self, person: Person) -> Conversation:
        """Where they last wrote to us alone, their phone before their desk; else anywhere; else their terminal."""
        homes = await self.homes_of(person)
        terminal = Conversation(channel=API_CHANNEL, place=f"{person.name}:terminal")
        return homes.get("direct") or homes.get("desk") or homes.get("shared") or terminal

    def identities(self, channel: str, people: Iterable[Person]) -> list[str]:
        wanted = set(people)
        return [sender for sender, person in self.senders(channel).items() if person in wanted]

    def senders(self, channel: str) -> dict[str, Person]:
        return {sender: person for (where, sender), person in self._identities.items() if where == channel}


def require_role(person: Person, role: Role) -> None:
    if not person.is_at_least(role):
        needed = "an owner" if role == "owner" else "a member"
        raise Refused(f"Only {needed} can do that, and you are a {person.role}. Ask an owner.")
