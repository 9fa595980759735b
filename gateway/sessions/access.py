"""The one check that messages, buttons, commands and the API all pass. Whoever is not listed reaches nothing."""

import asyncio
import time
from collections.abc import Iterable, Mapping

from bindings.bindings import Bindings
from bindings.ids import Conversation
from bindings.records import Record
from bindings.sessions import KEEP_UNUSED, Session
from bindings.store import Store, Transaction
from gateway.contracts.channel import Channel, Inbound
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person, Role
from gateway.contracts.settings import Settings
from gateway.state.roster import TOPIC, Entry, Register, Roster
from gateway.state.wakeups import Wakeups

API_CHANNEL = "api"
"""Its senders are people's ids, proved by a token."""
MAX_DIRECTS = 50


class Reader(Record):
    """Whose direct conversation a place is."""

    person: str
    sender: str = ""


def reader_key(place: Conversation) -> str:
    return f"reader:{place.parent.key}"


def whose_desk(place: Conversation) -> str:
    """The id of the person whose terminal, editor or dashboard it is, if it is one."""
    return place.place.rpartition(":")[0] if place.channel == API_CHANNEL else ""


class Access:
    def __init__(self, settings: Settings, channels: Mapping[str, Channel], bindings: Bindings, store: Store) -> None:
        self._settings, self._channels, self._bindings, self._store = settings, channels, bindings, store
        self.roster = Roster(store, settings)
        self._stored: Register | None = None
        self._adopt(self.roster.with_the_settings(Register()))
        self._refreshing = asyncio.Lock()

    @property
    def owners(self) -> list[Person]:
        """The first is whoever uses this machine's terminal."""
        return [person for person in self.people.values() if person.role == "owner"]

    def name_of(self, id: str) -> str:
        return self.register.name_of(id)

    def learn_identities(self) -> None:
        """Call it once the channels are there, since each knows how its own ids are written."""
        self.roster.channels = set(self._channels)
        for name, settings in self._settings.people.items():
            for channel, written in (settings.model_extra or {}).items():
                if channel in self._channels:
                    for identity in [written] if isinstance(written, str) else written:
                        self._learn(channel, self._channels[channel].identity(identity), name)
        self._adopt(self.roster.with_the_settings(Register()))

    def _learn(self, channel: str, sender: str, name: str) -> None:
        if (other := self.roster.accounts.setdefault((channel, sender), name)) != name:
            raise Refused(f"people.{name} and people.{other} have the same {channel} id. Remove one.")

    async def refresh(self) -> None:
        async with self._refreshing:  # or an older reading could land last
            if (stored := await self.roster.stored()) is not self._stored:
                self._stored = stored
                self._adopt(self.roster.with_the_settings(stored))

    async def know_everyone(self) -> None:
        """Until the roster has been read once, the ids are guesses."""
        if not self._stored:
            await self.refresh()

    def _adopt(self, register: Register) -> None:
        self.register, self.people = register, register.people
        by_name = {person.name: person for person in self.people.values()}
        self._identities = {
            identity: person
            for id, person in self.people.items()
            for identity in ((API_CHANNEL, id), *register.entries[id].identities)
        } | {account: by_name[name] for account, name in self.roster.accounts.items()}

    async def follow_roster(self, wakeups: Wakeups) -> None:
        changed = asyncio.Event()
        with wakeups.listen(TOPIC, lambda _: changed.set()):
            while await changed.wait():
                changed.clear()
                await self.refresh()

    def identify(self, message: Inbound) -> Person | None:
        return self._identities.get((message.conversation.channel, message.sender))

    async def reader_at(self, place: Conversation) -> Reader | None:
        """None for a shared chat."""
        return Reader(person=id) if (id := whose_desk(place)) else await self._store.get(Reader, reader_key(place))

    def entry_behind(self, reader: Reader, channel: str) -> Entry | None:
        """Whoever has that account now."""
        account = (channel, reader.sender)
        if person := self._identities.get(account) if reader.sender else self.people.get(reader.person):
            return self.register.entries[person.id]
        # These settings may lack someone who has not left: a replica with newer ones has taken them in.
        entry = self._stored.entries.get(reader.person) if self._stored else None
        return entry if entry and (not reader.sender or account in entry.accounts) else None

    async def may_see(self, person: Person, session: Session | None, conversation: Conversation) -> bool:
        if session and session.kind == "assistant" and session.started_by:
            return session.started_by == person.id
        if person.role == "owner" or session is None:
            return person.role == "owner"
        if session.started_by == person.id:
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
            f"home:{person.id}",
            kind,
            message.conversation.key,
        )
        tx.do("EXPIRE", f"home:{person.id}", KEEP_UNUSED)
        if kind == "direct":
            tx.rank(f"directs:{person.id}", message.conversation.parent.key, time.time(), highest=MAX_DIRECTS)
            tx.do("EXPIRE", f"directs:{person.id}", KEEP_UNUSED)
            tx.put(reader_key(message.conversation), Reader(person=person.id, sender=message.sender), KEEP_UNUSED)
        if entry := self.register.entries.get(person.id):
            self.roster.note_heard(tx, entry, (message.conversation.channel, message.sender))

    async def homes_of(self, person: Person) -> dict[str, Conversation]:
        """Where they last wrote, of each kind: `direct`, `desk` and `shared`."""
        keys = await self._store.redis.hgetall(f"home:{person.id}")
        return {kind: Conversation.from_key(key) for kind, key in keys.items()}

    async def directs_of(self, id: str) -> dict[Conversation, str]:
        """The direct conversations of all their chat accounts, each with its account where that is known."""
        places = map(Conversation.from_key, await self._store.redis.zrange(f"directs:{id}", 0, -1))
        readers = {place: await self.reader_at(place) or Reader(person=id) for place in places}
        return {place: reader.sender for place, reader in readers.items() if reader.person == id}

    async def forget_direct(self, tx: Transaction, id: str, place: Conversation) -> None:
        """So that nothing looks for them there any more."""
        tx.do("ZREM", f"directs:{id}", place.key)
        with tx.when("GET", f"direct:{place.channel}:{id}", equals=place.key):
            tx.do("DEL", f"direct:{place.channel}:{id}")
        if (home := await self._store.redis.hget(f"home:{id}", "direct")) and Conversation.from_key(
            home
        ).parent == place:
            tx.do("HDEL", f"home:{id}", "direct")

    async def owners_homes(self) -> list[Conversation]:
        return list(dict.fromkeys([await self.home_of(owner) for owner in self.owners]))

    async def home_of(self, person: Person) -> Conversation:
        """Where they last wrote to us alone, their phone before their desk; else anywhere; else their terminal."""
        homes = await self.homes_of(person)
        terminal = Conversation(channel=API_CHANNEL, place=f"{person.id}:terminal")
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
