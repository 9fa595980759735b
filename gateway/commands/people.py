"""`!people` and `!pair`."""

import re
import time
from typing import get_args

from gateway.contracts.cards import Card, Row
from gateway.contracts.channel import Channels
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person, Role
from gateway.contracts.settings import Settings
from gateway.people.codes import INVITATION_LIFE, OWN_LIFE, PairingCodes
from gateway.people.pairing import introduce
from gateway.people.revoking import Revoker
from gateway.sessions.access import Access
from gateway.state.roster import MAX_PEOPLE, PeopleList, RosterEntry, as_name
from gateway.state.tokens import Tokens
from gateway.state.whereabouts import API_CHANNEL
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import arguments, dotted

ROLES: tuple[Role, ...] = get_args(Role)
_FILLERS = ("as", "to", "a", "an")


class PeopleCommands(Component):
    _settings: Settings
    _channels: Channels
    _tokens: Tokens
    _access: Access
    _codes: PairingCodes
    _revoker: Revoker

    def commands(self) -> list[Command]:
        return [
            Command("people", "List who has access", self.show, aliases=("people list",)),
            Command("people invite", "Give someone a code", self.invite, "NAME [ROLE]", aliases=("people add",)),
            Command("people role", "Change someone's role", self.change, "NAME ROLE", aliases=("people change",)),
            Command("people remove", "End someone's access, or unpair one channel", self.remove, "NAME [CHANNEL]"),
            Command("pair", "Get a code for another chat account of yours, or use one", self.pair, "[CODE]", "viewer"),
        ]

    async def show(self, call: Call) -> Card:
        if call.text:
            raise Refused("Use `!people`, or add `invite NAME [ROLE]`, `role NAME ROLE` or `remove NAME`.")
        await self._access.refresh()
        rows = [Row(text=self._describe(person)) for person in self._access.people.values()]
        return Card(rows=tuple(rows), footer="Add someone with `!people invite NAME`")

    async def invite(self, call: Call) -> Card:
        typed, role = _name_and_role(call.text, "!people invite NAME [ROLE]")
        _require_privacy(call)
        await self._access.refresh()
        if person := self._access.people_list.called(name := as_name(typed)):
            self._check_may_invite_again(person, role)
        else:
            person = self._admit(call, name, role or "member")
        ticket = await self._tokens.ticket_for(call, "pair", person.id, INVITATION_LIFE)
        await self._codes.offer(call.tx, ticket.but(by=call.person.id))
        return Card(
            text=f"Invited **{plain(name)}** as {person.role_with_article}. "
            f"Have them send this to Patchbay:\n\n`!pair {ticket.mark}`",
            footer=f"It works once, within {INVITATION_LIFE // 3600} hours",
        )

    async def change(self, call: Call) -> Card:
        typed, role = _name_and_role(call.text, "!people role NAME ROLE")
        before = await self._access.roster.read()
        entry = await self._present_or_former_guest(before, typed)
        if not role:
            raise Refused(f"Add the role: {', '.join(ROLES)}.")
        if entry.listed:
            raise _set_in_the_settings(entry.name)
        is_granted = not (entry.person and entry.person.is_at_least(role))
        changed = entry.but(role=role, by=call.person.id if is_granted else entry.by)
        ended = await self._revoker.change_people(call.tx, before, before.with_entry(changed), call)
        return ended.but(text=f"**{plain(entry.name)}** is now {Person(name=entry.name, role=role).role_with_article}.")

    async def remove(self, call: Call) -> Card:
        words, before = arguments(call.text), await self._access.roster.read()
        if not 1 <= len(words) <= 2:
            raise Refused("Use `!people remove NAME`, or add a channel to unpair only that.")
        entry = await self._present_or_former_guest(before, words[0])
        if words[1:]:
            return await self._unpair(call, before, entry, words[1].lower())
        if entry.listed:
            raise Refused(
                f"**{plain(entry.name)}** comes from the settings. Take them out there, and restart. "
                f"To unpair one channel, use {code(f'!people remove {entry.name} CHANNEL')}."
            )
        ended = await self._revoker.change_people(call.tx, before, before.without(entry.id), call)
        return ended.but(text=f"**{plain(entry.name)}** has no access any more.")

    async def pair(self, call: Call) -> Card:
        """Only known senders get here. See `people.pairing` for the others."""
        if call.text and not call.message.direct and await self._codes.spend(call.tx, call.text):
            return Card(text=f"{introduce(call.person)} Others could read that code, so it is void. Get a new one.")
        if call.text:
            raise Refused(f"{introduce(call.person)} Send the code from the chat account that is not paired yet.")
        _require_privacy(call)
        ticket = await self._tokens.ticket_for(call, "pair", call.person.id, OWN_LIFE)
        await self._codes.offer(call.tx, ticket)
        return Card(
            text=f"Send this to Patchbay from your other account:\n\n`!pair {ticket.mark}`",
            footer=f"It works once, within {OWN_LIFE // 60} minutes",
        )

    async def _present_or_former_guest(self, people_list: PeopleList, typed: str) -> RosterEntry:
        """Someone who lost access with their inviter can be let back in, unless their name has been given out."""
        namesakes = [entry for entry in people_list.entries.values() if entry.name == as_name(typed)]
        guests = [entry for entry in namesakes if entry.by]
        if guests and not any(entry.person for entry in namesakes):
            return max(guests, key=lambda entry: entry.since)
        return people_list.entries[(await self._access.roster.find(typed)).id]

    def _admit(self, call: Call, name: str, role: Role) -> Person:
        # With no owner in the settings, whoever is called `owner` is one.
        if not re.fullmatch(r"\w[\w.]{0,31}", name) or name in ROLES:
            raise Refused("Give them a short name of letters and digits, as in `!people invite mia`.")
        before = self._access.people_list
        if sum(bool(entry.role) for entry in before.entries.values()) >= MAX_PEOPLE:
            raise Refused(f"The limit is {MAX_PEOPLE} people. Make room with `!people remove NAME`.")
        entry = before.new_entry(name).but(role=role, by=call.person.id, since=time.time())
        self._access.roster.save(call.tx, before, before.with_entry(entry))
        return Person(id=entry.id, name=name, role=role)

    def _check_may_invite_again(self, person: Person, role: Role | None) -> None:
        """Someone who has not paired yet may get a new code, and nothing else changes."""
        name = person.name
        if self._channels_of(person):  # a code would let its holder into their assistant
            raise Refused(f"**{plain(name)}** already has access. To add an account, they send `!pair` themselves.")
        if role not in (None, person.role):
            if name in self._access.roster.listed:
                raise _set_in_the_settings(name)
            raise Refused(
                f"**{plain(name)}** is invited as {person.role_with_article}. "
                f"Change that with {code(f'!people role {name} {role}')}."
            )

    async def _unpair(self, call: Call, before: PeopleList, entry: RosterEntry, channel: str) -> Card:
        kept = tuple(identity for identity in entry.identities if identity[0] != channel)
        if kept == entry.identities:
            raise Refused(
                f"**{plain(entry.name)}** has not paired {code(channel, 40)}. An id in the settings is removed there."
            )
        ended = await self._revoker.change_people(call.tx, before, before.with_entry(entry.but(identities=kept)), call)
        return ended.but(text=f"Unpaired **{plain(entry.name)}** from {channel}.")

    def _channels_of(self, person: Person) -> list[str]:
        chats = (name for name in self._channels if name != API_CHANNEL)
        return [name for name in chats if self._access.identities(name, [person])]

    def _describe(self, person: Person) -> str:
        origin = "in the settings" if person.name in self._settings.people else ""
        channels = ", ".join(self._channels_of(person)) or "not paired"
        return dotted(f"**{plain(person.name)}**", person.role, channels, origin)


def _name_and_role(text: str, usage: str) -> tuple[str, Role | None]:
    name, *rest = arguments(text) or [""]
    rest = [word for word in map(str.lower, rest) if word not in _FILLERS]
    role = next((role for role in ROLES if rest == [role]), None)
    if not name or (rest and not role):
        raise Refused(f"Use `{usage}`, with a name of one word. The roles are {', '.join(ROLES)}.")
    return name, role


def _require_privacy(call: Call) -> None:
    if not call.message.direct:
        raise Refused("Anyone who reads a code can use it. Send this in a direct message.")


def _set_in_the_settings(name: str) -> Refused:
    return Refused(f"The settings decide the role of **{plain(name)}**. Change it there, and restart.")
