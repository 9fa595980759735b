"""Who is who: the people in the settings and those who were invited, each with an id that nobody else ever gets."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from pydantic import Field

from bindings.records import Guarded
from bindings.store import Store, Transaction
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person, Role
from gateway.contracts.settings import Settings
from gateway.state.wakeups import wake
from gateway.toolkit.markdown import code

KEY = TOPIC = "people"
DEPARTURES = ""
"""The one field of that hash that is not a person's id."""
MAX_PEOPLE = 200
"""Limit (access): Invited people."""
Identity = tuple[str, str]
"""A channel, and a sender there."""


class RosterEntry(Guarded):
    """With neither `role` nor `listed`, it is kept only so that the same person can be taken back."""

    name: str
    id: str = Field(default_factory=lambda fields: fields["name"])
    role: Role | None = None
    """The one that they were invited with."""
    by: str = ""
    """The id of the owner who gave them that role."""
    listed: Role | None = None
    """The one that the settings give them."""
    is_stand_in: bool = False
    """The owner that there is while the settings list none."""
    identities: tuple[Identity, ...] = ()
    """The accounts that they paired."""
    written: tuple[Identity, ...] = ()
    """The accounts that the settings give them."""
    heard: tuple[Identity, ...] = ()
    """Those of them that they have used. One that was never used may have been a typo."""
    since: float = 0
    """When they were invited, or last lost a right. What was written before may not be for their eyes."""

    @property
    def person(self) -> Person | None:
        role = self.listed or self.role
        return Person(id=self.id, name=self.name, role=role) if role else None

    @property
    def accounts(self) -> set[Identity]:
        return {*self.identities, *self.heard}


@dataclass(frozen=True)
class PeopleList:
    entries: Mapping[str, RosterEntry] = field(default_factory=dict)
    """By id. Those in the settings come first."""
    departures: int = 0
    """It grows whenever someone leaves, and so tells a name's bearers apart."""

    @property
    def people(self) -> dict[str, Person]:
        return {id: person for id, entry in self.entries.items() if (person := entry.person)}

    def called(self, name: str) -> Person | None:
        return next((person for person in self.people.values() if person.name == name), None)

    def name_of(self, id: str) -> str:
        entry = self.entries.get(id)
        return (
            entry.name if entry and entry.person else f"{entry.name if entry else id.partition('~')[0]}, who has left"
        )

    def new_entry(self, name: str) -> RosterEntry:
        number = self.departures
        while (id := f"{name}~{number}" if number else name) in self.entries:
            number += 1
        return RosterEntry(name=name, id=id)

    def with_entry(self, entry: RosterEntry) -> "PeopleList":
        return replace(self, entries={**self.entries, entry.id: entry})

    def without(self, *ids: str) -> "PeopleList":
        return replace(self, entries={id: entry for id, entry in self.entries.items() if id not in ids})


class Roster:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._redis = store.redis
        self.listed: dict[str, Role] = {name: person.role for name, person in settings.people.items()}
        self._stand_in = ""
        if "owner" not in self.listed.values():  # then whoever uses this machine's terminal is one
            self._stand_in = "terminal" if "owner" in self.listed else "owner"  # a mere namesake must not become one
            self.listed[self._stand_in] = "owner"
        self.accounts: dict[Identity, str] = {}
        """The name that each account in the settings is listed under. Only a gateway's channels can read them."""
        self.channels: Collection[str] = ()
        self._last: tuple[dict[str, str], PeopleList] | None = None

    async def stored(self) -> PeopleList:
        fields = await self._redis.hgetall(KEY)
        if not self._last or self._last[0] != fields:
            entries = {id: RosterEntry.from_json(each) for id, each in sorted(fields.items()) if id != DEPARTURES}
            if (
                DEPARTURES not in fields
            ):  # a new store, or one of format 1: those who are listed have their names as ids
                for name, role in self.listed.items():
                    entry = entries.get(name) or RosterEntry(name=name)
                    written = tuple(sorted(self.accounts_of(name)))
                    entries[name] = entry.but(listed=role, written=written, is_stand_in=name == self._stand_in)
            self._last = fields, PeopleList(entries, int(fields.get(DEPARTURES, 0)))
        return self._last[1]

    async def read(self) -> PeopleList:
        return self.with_the_settings(await self.stored())

    def with_the_settings(self, stored: PeopleList) -> PeopleList:
        """As it is in force here, whether or not the last change of the settings has been stored yet."""
        listed, rest = dict[str, RosterEntry](), dict(stored.entries)
        for is_them in (self._is_unchanged, self._shares_an_account, self._stood_in_for):
            for name in (name for name in self.listed if name not in listed):
                if found := next((entry for entry in rest.values() if is_them(entry, name)), None):
                    listed[name] = rest.pop(found.id)
        entries = [self._as_listed(listed.get(name) or stored.new_entry(name), name) for name in self.listed]
        for entry in rest.values():
            has_left = entry.listed or (entry.role and entry.name in self.listed)
            entries.append(entry.but(listed=None, role=None, by="", identities=()) if has_left else entry)
        return replace(stored, entries={entry.id: entry for entry in entries})

    async def find(self, typed: str | None) -> Person:
        """Without a name, the first owner."""
        people_list = await self.read()
        if not typed:
            return next(person for person in people_list.people.values() if person.role == "owner")
        if not (person := people_list.called(as_name(typed))):
            names = ", ".join(code(each.name) for each in people_list.people.values())
            raise Refused(f"Nobody is called {code(typed, 40)}. The people are {names}.")
        return person

    def save(self, tx: Transaction, before: PeopleList, after: PeopleList) -> None:
        for id in before.entries.keys() | after.entries.keys():
            old, new = before.entries.get(id), after.entries.get(id)
            if old != new:
                tx.expect("HGET", KEY, id, equals=old.stored if old else "")
                tx.do(*(("HSET", KEY, id, new.to_json()) if new else ("HDEL", KEY, id)))
        if after.entries.keys() - before.entries.keys():  # a new id is derived from it
            tx.expect("HGET", KEY, DEPARTURES, equals=before.departures)
        if gone := before.people.keys() - after.people.keys():
            # Past their numbers too, which are ahead of it if they had to avoid a namesake's.
            highest = max(before.departures, *(_number_in(id) for id in gone))
            tx.do("HINCRBY", KEY, DEPARTURES, highest - before.departures + 1)
        wake(tx, TOPIC)

    def note_heard(self, tx: Transaction, entry: RosterEntry, account: Identity) -> None:
        """If the entry has changed meanwhile, their next message does it."""
        if account in self.accounts and account not in entry.heard:
            with tx.when("HGET", KEY, entry.id, equals=entry.stored):
                tx.do("HSET", KEY, entry.id, entry.but(heard=(*entry.heard, account)).to_json())
                wake(tx, TOPIC)

    def expect(self, tx: Transaction, entry: RosterEntry) -> None:
        tx.expect("HGET", KEY, entry.id, equals=entry.stored)

    def accounts_of(self, name: str) -> set[Identity]:
        return {account for account, whose in self.accounts.items() if whose == name}

    def _is_unchanged(self, entry: RosterEntry, name: str) -> bool:
        """A name whose used accounts have all given way to others has passed to someone else."""
        now = self.accounts_of(name)
        if entry.listed:  # what they paired stays, so an account that is written down beside it replaces nothing
            is_replaced = bool(now) and any(channel in self.channels for channel, _ in entry.heard)
        else:
            is_replaced = bool({channel for channel, _ in now} & {channel for channel, _ in entry.accounts})
        is_kept = not now.isdisjoint({*entry.accounts, *entry.written})
        return entry.name == name and bool(entry.person) and (is_kept or not is_replaced)

    def _shares_an_account(self, entry: RosterEntry, name: str) -> bool:
        """They were renamed, or have come back."""
        return bool(self.accounts_of(name) & entry.accounts)

    def _stood_in_for(self, entry: RosterEntry, name: str) -> bool:
        """The terminal goes on being the same person's when they list themselves."""
        first_owner = next(each for each, role in self.listed.items() if role == "owner")
        return entry.is_stand_in and bool(entry.listed) and name == first_owner

    def _as_listed(self, entry: RosterEntry, name: str) -> RosterEntry:
        """Someone who was invited must not fall back on that role when they are taken out."""
        now, is_stand_in = self.accounts_of(name), name == self._stand_in
        written = now | {each for each in entry.written if each[0] not in self.channels}
        heard = written & entry.accounts
        is_handed_over = entry.is_stand_in and entry.name != name
        return entry.but(
            name=name,
            role=None,
            by="",
            listed=self.listed[name],
            is_stand_in=is_stand_in,
            identities=() if is_handed_over else entry.identities,
            written=tuple(sorted(written)),
            heard=entry.heard if heard == set(entry.heard) else tuple(sorted(heard)),
        )


def _number_in(id: str) -> int:
    _, mark, number = id.rpartition("~")
    return int(number) if mark and number.isdecimal() else 0


def as_name(typed: str) -> str:
    """Spelled as the settings' keys are."""
    return typed.strip().removeprefix("@").lower().replace("-", "_")
