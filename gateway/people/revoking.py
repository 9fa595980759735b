"""Taking back what people granted, bound or followed, when they lose their access, a role or an account."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from bindings.bindings import Binding
from bindings.ids import Conversation
from bindings.sessions import Session
from bindings.store import Transaction
from gateway.app.core import Core
from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person, Role
from gateway.schedules.store import Book
from gateway.sessions.access import whose_desk
from gateway.sessions.requests.request import Outcome
from gateway.sessions.turn import Stop, Turn
from gateway.state.roster import Entry, Identity, Register
from gateway.state.tokens import account_source
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import count

MAX_NAMED = 10
MAX_FORMER = 200


async def check_author(core: Core, _: Session, turn: Turn) -> None:
    """A prompt can wait long, so its author's role is checked again when its turn comes."""
    if not turn.origin:  # it is our own housekeeping
        return
    await core.access.refresh()
    author = core.access.people.get(turn.person)
    if not author or not author.is_at_least(_role_for(turn)):
        raise Refused(
            f"This prompt was not run, as {plain(turn.author)} has lost the role that they sent it with. "
            "Send it again if it is still wanted."
        )


async def change_people(
    core: Core, tx: Transaction, before: Register, after: Register, call: Call | None = None, *, everyone: bool = False
) -> Card:
    """Store the change, and end all that rested on a right which it takes away. The card lists what that was.

    With `everyone`, what rests on a right that was lost earlier ends too.
    """
    after, guests = _without_guests_of_former_owners(after, call.person.id if call else "")
    lowered = [entry for id, entry in before.entries.items() if _is_lowered(entry, after.entries.get(id))]
    for entry in (after.entries[each.id] for each in lowered if each.id in after.entries):
        after = after.with_entry(entry.but(since=time.time()))
    former = sorted((entry for entry in after.entries.values() if not entry.person), key=lambda entry: entry.since)
    core.access.roster.save(tx, before, after.without(*(entry.id for entry in former[:-MAX_FORMER])))

    unpaired = {id: lost for id, entry in before.entries.items() if (lost := _lost_accounts(entry, after))}
    if not (everyone or lowered or unpaired):
        return Card()
    losers = {entry.id for entry in lowered}
    sweep = _Sweep(core, tx, call, after.people, lambda id: bool(id) and (everyone or id in losers))
    await sweep.run(before.entries.keys() if everyone else losers | unpaired.keys(), unpaired)
    return Card(rows=tuple(Row(text=line) for line in (*_about_guests(guests), *sweep.ended)))


@dataclass
class _Sweep:
    core: Core
    tx: Transaction
    call: Call | None
    people: dict[str, Person]
    """As they are afterwards."""
    concerns: Callable[[str], bool]
    ended: list[str] = field(default_factory=list)
    closed: set[Conversation] = field(default_factory=set)
    """Direct conversations that no longer reach anyone who has access."""

    async def run(self, ids: Collection[str], unpaired: dict[str, set[Identity]]) -> None:
        for id in ids:
            await self._close_directs(id, unpaired.get(id, set()))
        await self._stop_turns()
        await self._revoke_approvals()
        await self._unbind()
        await self._pause_schedules()
        await self._close_confirmations()
        await self._revoke_credentials(unpaired)

    def _lacks(self, id: str, role: Role) -> bool:
        return self.concerns(id) and not (id in self.people and self.people[id].is_at_least(role))

    async def _close_directs(self, id: str, lost: set[Identity]) -> None:
        access = self.core.access
        for place, sender in (await access.directs_of(id)).items():
            is_lost = any(channel == place.channel and sender in ("", each) for channel, each in lost)
            if is_lost or id not in self.people:
                self.closed.add(place)
                await access.forget_direct(self.tx, id, place)

    async def _stop_turns(self) -> None:
        """Those that run. `check_author` sees to those that wait."""
        core, stopped = self.core, 0
        for queue in map(core.queue.of_agent, core.agents):
            for key in await queue.lanes():
                session = await core.sessions.get(key)
                for turn in (await core.queue.turns(session))[:1] if session else ():
                    if session and turn.origin and turn.state != "queued" and self._lacks(turn.person, _role_for(turn)):
                        stop = Stop(by=self.call.person.name if self.call else "Patchbay")
                        core.queue.ask_to_stop(self.tx, session, turn, stop)
                        stopped += 1
        if stopped:
            self.ended.append(f"Stopped {count(stopped, 'running turn')}.")

    async def _revoke_approvals(self) -> None:
        approvals = self.core.approvals
        rules = [rule for rule in await approvals.rules() if self._lacks(rule.by, "owner")]
        exact = [each for each in await approvals.for_sessions() if self._lacks(each.by, each.role)]
        for rule in rules:
            approvals.revoke(self.tx, rule)
        for each in exact:
            approvals.revoke_exact(self.tx, each)
        if rules or exact:
            named = _named([code(rule.written, 60) for rule in rules])
            self.ended.append(f"Revoked {count(len(rules) + len(exact), 'approval')}{named}. Agents will ask again.")

    async def _unbind(self) -> None:
        core, freed = self.core, set[Conversation]()
        for seat in await core.seats.all():
            if self._lacks(seat.by, "owner"):
                core.seats.remove(self.tx, seat)
                freed.add(seat.conversation)
        seats = set(freed)
        for binding in await core.bindings.all():
            place = binding.conversation
            is_closed = place.parent in self.closed or self._lacks(whose_desk(place), "viewer")
            if is_closed or place in seats or not await self._may_stay(binding):
                core.bindings.unbind(self.tx, binding)
                freed.add(place)
                if session := await core.sessions.get(binding.session):
                    core.queue.wake(self.tx, session)
            elif binding.by_owner and self._lacks(binding.by, "owner"):
                core.bindings.bind(self.tx, binding.but(by_owner=False))  # it stays theirs, and is closed to others
        await self._move_builders(freed)
        if freed:
            chats = _named(sorted({code(place.parent.key, 60) for place in freed if not whose_desk(place)}), ", in")
            self.ended.append(f"Unbound {count(len(freed), 'conversation')}{chats}. `!sessions` has their sessions.")

    async def _may_stay(self, binding: Binding) -> bool:
        if not self._lacks(binding.by, "owner"):
            return True
        session = await self.core.sessions.get(binding.session)
        is_their_own = session is not None and session.started_by == binding.by and binding.trigger == "all"
        return is_their_own and not self._lacks(binding.by, "member")

    async def _move_builders(self, freed: set[Conversation]) -> None:
        """Their news would otherwise go where it may no longer be read."""
        core = self.core
        heir = next(person for person in self.people.values() if person.role == "owner")
        home = self.call.conversation if self.call else await core.access.home_of(heir)
        for builder in await core.builders.all():
            reader = await core.access.reader_at(builder.home)
            is_closed = builder.home.parent in self.closed or (reader and self._lacks(reader.person, "owner"))
            if is_closed or builder.home in freed:
                core.builders.put(self.tx, builder.but(home=home))

    async def _pause_schedules(self) -> None:
        book, paused = Book(self.core), []
        for schedule in await book.all():
            is_closed = schedule.conversation and schedule.conversation.parent in self.closed
            # One in the settings gets its author afresh at each start.
            is_orphaned = not schedule.from_settings and self._lacks(schedule.author, "member")
            if not schedule.paused and (is_closed or is_orphaned):
                book.put(self.tx, schedule.but(paused=True))
                paused.append(plain(schedule.id))
        if paused:
            self.ended.append(f"Paused {count(len(paused), 'schedule')}{_named(paused)}. See `!schedule list`.")

    async def _close_confirmations(self) -> None:
        for request in await self.core.desk.waiting():
            if self._lacks(request.person, "viewer"):
                outcome = Outcome(summary="⌛ No longer needed: the person who asked has left")
                self.core.desk.settle(self.tx, request, outcome, deliver=False)

    async def _revoke_credentials(self, unpaired: dict[str, set[Identity]]) -> None:
        core, accounts = self.core, {account_source(*each) for lost in unpaired.values() for each in lost}
        grants = [
            grant
            for grant in await core.tokens.all()
            if self._lacks(grant.person, "viewer") or not accounts.isdisjoint(grant.via)
        ]
        for grant in grants:
            await core.tokens.end(self.tx, grant)
        for ticket in await core.tickets.all():
            if self._lacks(ticket.person, "viewer") or self._lacks(ticket.by, "owner") or ticket.person in unpaired:
                core.tickets.void(self.tx, ticket)
        browsers = sum(grant.scope == "browser" for grant in grants)
        if tokens := len(grants) - browsers:
            self.ended.append(f"Revoked {count(tokens, 'token')}.")
        if browsers:
            self.ended.append(f"Signed out {count(browsers, 'browser')}.")


def _role_for(turn: Turn) -> Role:
    return "owner" if turn.by_owner else "member"


def _is_lowered(before: Entry, after: Entry | None) -> bool:
    now = after.person if after else None
    return before.person is not None and not (now and now.is_at_least(before.person.role))


def _lost_accounts(before: Entry, after: Register) -> set[Identity]:
    return before.accounts - after.entries[before.id].accounts if before.id in after.people else set()


def _without_guests_of_former_owners(register: Register, actor: str) -> tuple[Register, list[Entry]]:
    """And their guests in turn. Whoever makes the change stays, or an owner could not take over from their inviter."""
    guests: list[Entry] = []
    while True:
        owners = {"", *(id for id, person in register.people.items() if person.role == "owner")}
        entry = next((each for each in register.entries.values() if each.role and each.by not in owners), None)
        if not entry:
            return register, guests
        register = register.with_entry(entry.but(by="") if entry.id == actor else entry.but(role=None))
        guests += [entry] * (entry.id != actor)


def _about_guests(guests: list[Entry]) -> Iterator[str]:
    for guest in guests:
        keep = code(f"!people role {guest.name} {guest.role}")
        yield f"**{plain(guest.name)}** was their guest, and has no access now. Let them back in with {keep}."


def _named(names: list[str], lead: str = ":") -> str:
    more = f" and {len(names) - MAX_NAMED} more" if names[MAX_NAMED:] else ""
    return f"{lead} {', '.join(names[:MAX_NAMED])}{more}" if names else ""
