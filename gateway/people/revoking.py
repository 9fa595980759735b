"""Taking back what people granted, bound or followed, when they lose their access, a role or an account."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from bindings.bindings import Binding, BindingStore
from bindings.builders import BuilderStore, ChatAssignmentStore
from bindings.ids import Conversation
from bindings.sessions import SessionStore
from bindings.store import Transaction
from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.people import Person, Role
from gateway.schedules.store import ScheduleStore
from gateway.sessions.access import Access
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.approvals import Approvals
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.turn import Stop
from gateway.state.roster import Identity, PeopleList, RosterEntry
from gateway.state.tickets import Tickets
from gateway.state.tokens import Tokens, account_source
from gateway.state.whereabouts import Whereabouts, whose_desk
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import count

MAX_NAMED = 10
MAX_FORMER = 200
"""Limit (access): People who have lost access and are remembered, so that they get their sessions if they return."""


@dataclass
class _Loss:
    """One change of who may do what, and what it has ended so far."""

    tx: Transaction
    call: Call | None
    people: dict[str, Person]
    """As they are afterwards."""
    concerns: Callable[[str], bool]
    ended: list[str] = field(default_factory=list)
    closed: set[Conversation] = field(default_factory=set)
    """Direct conversations that no longer reach anyone who has access."""

    def lacks(self, id: str, role: Role) -> bool:
        return self.concerns(id) and not (id in self.people and self.people[id].is_at_least(role))


class Revoker(Component):
    _tokens: Tokens
    _tickets: Tickets
    _whereabouts: Whereabouts
    _sessions: SessionStore
    _bindings: BindingStore
    _builders: BuilderStore
    _assignments: ChatAssignmentStore
    _access: Access
    _queue: TurnQueue
    _requests: RequestStore
    _approvals: Approvals
    _schedules: ScheduleStore

    async def change_people(
        self,
        tx: Transaction,
        before: PeopleList,
        after: PeopleList,
        call: Call | None = None,
        *,
        everyone: bool = False,
    ) -> Card:
        """Store the change, and end all that rested on a right which it takes away. The card lists what that was.

        With `everyone`, what rests on a right that was lost earlier ends too.
        """
        after, guests = _without_guests_of_former_owners(after, call.person.id if call else "")
        lowered = [entry for id, entry in before.entries.items() if _is_lowered(entry, after.entries.get(id))]
        for entry in (after.entries[each.id] for each in lowered if each.id in after.entries):
            after = after.with_entry(entry.but(since=time.time()))
        former = sorted((entry for entry in after.entries.values() if not entry.person), key=lambda entry: entry.since)
        self._access.roster.save(tx, before, after.without(*(entry.id for entry in former[:-MAX_FORMER])))

        unpaired = {id: lost for id, entry in before.entries.items() if (lost := _lost_accounts(entry, after))}
        if not (everyone or lowered or unpaired):
            return Card()
        losers = {entry.id for entry in lowered}
        loss = _Loss(tx, call, after.people, lambda id: bool(id) and (everyone or id in losers))
        for id in before.entries.keys() if everyone else losers | unpaired.keys():
            await self._close_directs(loss, id, unpaired.get(id, set()))
        await self._stop_turns(loss)
        await self._revoke_approvals(loss)
        await self._unbind(loss)
        await self._pause_schedules(loss)
        await self._close_confirmations(loss)
        await self._revoke_credentials(loss, unpaired)
        return Card(rows=tuple(Row(text=line) for line in (*_about_guests(guests), *loss.ended)))

    async def _close_directs(self, loss: _Loss, id: str, lost: set[Identity]) -> None:
        for place, sender in (await self._whereabouts.directs_of(id)).items():
            is_lost = any(channel == place.channel and sender in ("", each) for channel, each in lost)
            if is_lost or id not in loss.people:
                loss.closed.add(place)
                await self._whereabouts.forget_direct(loss.tx, id, place)

    async def _stop_turns(self, loss: _Loss) -> None:
        """Those that run. `Access.require_author` sees to those that wait."""
        stop, stopped = Stop(by=loss.call.person.name if loss.call else "Patchbay"), 0
        for session in await self._queue.busy():
            turn = await self._queue.head(session)
            if turn and turn.origin and turn.state != "queued" and loss.lacks(turn.person, turn.role):
                self._queue.ask_to_stop(loss.tx, session, turn, stop)
                stopped += 1
        if stopped:
            loss.ended.append(f"Stopped {count(stopped, 'running turn')}.")

    async def _revoke_approvals(self, loss: _Loss) -> None:
        rules = [rule for rule in await self._approvals.rules() if loss.lacks(rule.by, "owner")]
        exact = [each for each in await self._approvals.for_sessions() if loss.lacks(each.by, each.role)]
        for rule in rules:
            self._approvals.revoke(loss.tx, rule)
        for each in exact:
            self._approvals.revoke_exact(loss.tx, each)
        if rules or exact:
            named = _named([code(rule.written, 60) for rule in rules])
            loss.ended.append(f"Revoked {count(len(rules) + len(exact), 'approval')}{named}. Agents will ask again.")

    async def _unbind(self, loss: _Loss) -> None:
        freed = set[Conversation]()
        for assignment in await self._assignments.all():
            if loss.lacks(assignment.by, "owner"):
                self._assignments.remove(loss.tx, assignment)
                freed.add(assignment.conversation)
        assignments = set(freed)
        for binding in await self._bindings.all():
            place = binding.conversation
            is_closed = place.parent in loss.closed or loss.lacks(whose_desk(place), "viewer")
            if is_closed or place in assignments or not await self._may_stay(loss, binding):
                self._bindings.unbind(loss.tx, binding)
                freed.add(place)
                if session := await self._sessions.get(binding.session):
                    self._queue.wake(loss.tx, session)
            elif binding.by_owner and loss.lacks(binding.by, "owner"):
                self._bindings.bind(loss.tx, binding.but(by_owner=False))  # it stays theirs, and is closed to others
        await self._move_builders(loss, freed)
        if freed:
            chats = _named(sorted({code(place.parent.key, 60) for place in freed if not whose_desk(place)}), ", in")
            loss.ended.append(f"Unbound {count(len(freed), 'conversation')}{chats}. `!sessions` has their sessions.")

    async def _may_stay(self, loss: _Loss, binding: Binding) -> bool:
        if not loss.lacks(binding.by, "owner"):
            return True
        session = await self._sessions.get(binding.session)
        is_their_own = session is not None and session.started_by == binding.by and binding.trigger == "all"
        return is_their_own and not loss.lacks(binding.by, "member")

    async def _move_builders(self, loss: _Loss, freed: set[Conversation]) -> None:
        """Their news would otherwise go where it may no longer be read."""
        heir = next(person for person in loss.people.values() if person.role == "owner")
        home = loss.call.conversation if loss.call else await self._whereabouts.home_of(heir)
        for builder in await self._builders.all():
            reader = await self._whereabouts.reader_at(builder.home)
            is_closed = builder.home.parent in loss.closed or (reader and loss.lacks(reader.person, "owner"))
            if is_closed or builder.home in freed:
                self._builders.put(loss.tx, builder.but(home=home))

    async def _pause_schedules(self, loss: _Loss) -> None:
        paused = []
        for schedule in await self._schedules.all():
            is_closed = schedule.conversation and schedule.conversation.parent in loss.closed
            # One in the settings gets its author afresh at each start.
            is_orphaned = not schedule.from_settings and loss.lacks(schedule.author, "member")
            if not schedule.paused and (is_closed or is_orphaned):
                self._schedules.put(loss.tx, schedule.but(paused=True))
                paused.append(plain(schedule.id))
        if paused:
            loss.ended.append(f"Paused {count(len(paused), 'schedule')}{_named(paused)}. See `!schedule list`.")

    async def _close_confirmations(self, loss: _Loss) -> None:
        for request in await self._requests.waiting():
            if loss.lacks(request.person, "viewer"):
                self._requests.close(loss.tx, request, "⌛ No longer needed: the person who asked has left")

    async def _revoke_credentials(self, loss: _Loss, unpaired: dict[str, set[Identity]]) -> None:
        accounts = {account_source(*each) for lost in unpaired.values() for each in lost}
        given = await self._tokens.all()
        grants = [each for each in given if loss.lacks(each.person, "viewer") or not accounts.isdisjoint(each.via)]
        for grant in grants:
            await self._tokens.end(loss.tx, grant)
        for ticket in await self._tickets.all():
            if loss.lacks(ticket.person, "viewer") or loss.lacks(ticket.by, "owner") or ticket.person in unpaired:
                self._tickets.void(loss.tx, ticket)
        browsers = sum(grant.scope == "browser" for grant in grants)
        if tokens := len(grants) - browsers:
            loss.ended.append(f"Revoked {count(tokens, 'token')}.")
        if browsers:
            loss.ended.append(f"Signed out {count(browsers, 'browser')}.")


def _is_lowered(before: RosterEntry, after: RosterEntry | None) -> bool:
    now = after.person if after else None
    return before.person is not None and not (now and now.is_at_least(before.person.role))


def _lost_accounts(before: RosterEntry, after: PeopleList) -> set[Identity]:
    return before.accounts - after.entries[before.id].accounts if before.id in after.people else set()


def _without_guests_of_former_owners(known: PeopleList, actor: str) -> tuple[PeopleList, list[RosterEntry]]:
    """And their guests in turn. Whoever makes the change stays, or an owner could not take over from their inviter."""
    guests: list[RosterEntry] = []
    while True:
        owners = {"", *(id for id, person in known.people.items() if person.role == "owner")}
        entry = next((each for each in known.entries.values() if each.role and each.by not in owners), None)
        if not entry:
            return known, guests
        known = known.with_entry(entry.but(by="") if entry.id == actor else entry.but(role=None))
        guests += [entry] * (entry.id != actor)


def _about_guests(guests: list[RosterEntry]) -> Iterator[str]:
    for guest in guests:
        keep = code(f"!people role {guest.name} {guest.role}")
        yield f"**{plain(guest.name)}** was their guest, and has no access now. Let them back in with {keep}."


def _named(names: list[str], lead: str = ":") -> str:
    more = f" and {len(names) - MAX_NAMED} more" if names[MAX_NAMED:] else ""
    return f"{lead} {', '.join(names[:MAX_NAMED])}{more}" if names else ""
