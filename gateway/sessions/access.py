"""The one check that messages, buttons, commands and the API all pass. Whoever is not listed reaches nothing."""

import asyncio
import itertools
from collections.abc import Iterable

from bindings.bindings import BindingStore
from bindings.ids import Conversation
from bindings.sessions import Session
from bindings.store import Store, Transaction
from gateway.contracts.channel import Channels, Inbound
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person, Role
from gateway.contracts.settings import Settings
from gateway.sessions.turn import Turn
from gateway.state.roster import TOPIC, PeopleList, Roster, RosterEntry
from gateway.state.wakeups import Wakeups
from gateway.state.whereabouts import API_CHANNEL, Reader
from gateway.toolkit.markdown import plain

NO_ACCESS = "You have no access yet. Ask an owner for a code, then send `!pair CODE`."


class Access:
    def __init__(self, settings: Settings, channels: Channels, bindings: BindingStore, store: Store) -> None:
        self._settings, self._channels, self._bindings = settings, channels, bindings
        self.roster = Roster(store, settings)
        self._stored: PeopleList | None = None
        self._adopt(self.roster.with_the_settings(PeopleList()))
        self._readings, self._latest_reading = itertools.count(1), 0

    @property
    def owners(self) -> list[Person]:
        """The first is whoever uses this machine's terminal."""
        return [person for person in self.people.values() if person.role == "owner"]

    def name_of(self, id: str) -> str:
        return self.people_list.name_of(id)

    def learn_identities(self) -> None:
        """Call it once the channels are there, since each knows how its own ids are written."""
        self.roster.channels = set(self._channels)
        for name, settings in self._settings.people.items():
            for channel, written in (settings.model_extra or {}).items():
                if channel in self._channels:
                    for identity in [written] if isinstance(written, str) else written:
                        self._learn(channel, self._channels[channel].identity(identity), name)
        self._adopt(self.roster.with_the_settings(PeopleList()))

    def _learn(self, channel: str, sender: str, name: str) -> None:
        if (other := self.roster.accounts.setdefault((channel, sender), name)) != name:
            raise Refused(f"people.{name} and people.{other} have the same {channel} id. Remove one.")

    async def refresh(self) -> None:
        reading = next(self._readings)
        stored = await self.roster.stored()
        if reading > self._latest_reading:  # an older one can land last
            self._latest_reading = reading
            if stored is not self._stored:
                self._stored = stored
                self._adopt(self.roster.with_the_settings(stored))

    async def know_everyone(self) -> None:
        """Until the roster has been read once, the ids are guesses."""
        if not self._stored:
            await self.refresh()

    def _adopt(self, people_list: PeopleList) -> None:
        self.people_list, self.people = people_list, people_list.people
        by_name = {person.name: person for person in self.people.values()}
        self._identities = {
            identity: person
            for id, person in self.people.items()
            for identity in ((API_CHANNEL, id), *people_list.entries[id].identities)
        } | {account: by_name[name] for account, name in self.roster.accounts.items()}

    async def follow_roster(self, wakeups: Wakeups) -> None:
        changed = asyncio.Event()
        with wakeups.listen(TOPIC, lambda _: changed.set()):
            while await changed.wait():
                changed.clear()
                await self.refresh()

    def identify(self, message: Inbound) -> Person | None:
        return self._identities.get((message.conversation.channel, message.sender))

    def entry_behind(self, reader: Reader, channel: str) -> RosterEntry | None:
        """Whoever has that account now."""
        account = (channel, reader.sender)
        if person := self._identities.get(account) if reader.sender else self.people.get(reader.person):
            return self.people_list.entries[person.id]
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

    async def shows(self, call: Call, session: Session | None) -> bool:
        """Whether the session is open to whoever runs the command, where they run it."""
        return await self.may_see(call.person, session, call.conversation)

    async def require(self, person: Person, role: Role, session: Session | None, conversation: Conversation) -> None:
        """Raises Refused unless the person has that role, and the session is open to them in this conversation."""
        require_role(person, role)
        if not await self.may_see(person, session, conversation):
            if not session:
                raise Refused("Only an owner can answer that. Ask one.")
            raise Refused("That session is someone else's. Ask an owner, or start your own in a new thread.")

    async def require_author(self, tx: Transaction, turn: Turn) -> None:
        """A prompt can wait long, so its author's role is checked again, and must last until `tx` is committed."""
        if not turn.origin:  # it is our own housekeeping
            return
        await self.refresh()
        if not (author := self.people.get(turn.person)) or not author.is_at_least(turn.role):
            raise Refused(
                f"This prompt was not run, as {plain(turn.author)} has lost the role that they sent it with. "
                "Send it again if it is still wanted."
            )
        self.roster.expect(tx, self.people_list.entries[author.id])

    def note_heard(self, tx: Transaction, person: Person, message: Inbound) -> None:
        if entry := self.people_list.entries.get(person.id):
            self.roster.note_heard(tx, entry, (message.conversation.channel, message.sender))

    def identities(self, channel: str, people: Iterable[Person]) -> list[str]:
        wanted = set(people)
        return [sender for sender, person in self.senders(channel).items() if person in wanted]

    def senders(self, channel: str) -> dict[str, Person]:
        return {sender: person for (where, sender), person in self._identities.items() if where == channel}


def require_role(person: Person, role: Role) -> None:
    if not person.is_at_least(role):
        needed = "an owner" if role == "owner" else "a member"
        raise Refused(f"Only {needed} can do that, and you are a {person.role}. Ask an owner.")
