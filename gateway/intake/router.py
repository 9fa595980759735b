"""Taking each stored message from the inbox, and finding whether it is for us and who wrote it."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress

import structlog

from bindings.builders import ChatAssignmentStore
from bindings.store import Conflict, Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels, Inbound
from gateway.contracts.people import Person
from gateway.contracts.settings import Settings
from gateway.intake.late_mentions import LateMentions
from gateway.intake.overtaking import Handle, Overtaking
from gateway.intake.responder import Responder
from gateway.intake.shorthand import Shorthand, Surroundings
from gateway.intake.unknown_quotes import UnknownQuotes
from gateway.people.pairing import Pairing
from gateway.sessions.access import NO_ACCESS, Access
from gateway.sessions.stopping import NotYet
from gateway.sessions.thread_context import ThreadContext
from gateway.state.inbox import Inbox, InboxEntry
from gateway.state.leases import Lease
from gateway.state.tasks import together
from gateway.state.threads import Threads
from gateway.state.wakeups import Wakeups
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.addressing import speaks_to_someone
from gateway.toolkit.commands import CommandRegistry, parse_command
from gateway.toolkit.components import Component
from gateway.toolkit.tracing import traced
from gateway.toolkit.urgency import STOPS
from gateway.toolkit.wording import pairing_code_in
from gateway.turns.edits import MessageEdits

log = structlog.get_logger()

TELL_STRANGERS_EVERY = 3600
"""Limit (access, seconds): Time before a stranger is told again how to get access."""


class Router(Component):
    _settings: Settings
    _store: Store
    _wakeups: Wakeups
    _channels: Channels
    _commands: CommandRegistry
    _whereabouts: Whereabouts
    _inbox: Inbox
    _assignments: ChatAssignmentStore
    _access: Access
    _pairing: Pairing
    _edits: MessageEdits
    _late_mentions: LateMentions
    _threads: Threads
    _thread: ThreadContext
    _shorthand: Shorthand
    _unknown_quotes: UnknownQuotes
    _responder: Responder
    _lease: Lease
    _new_overtaking: Callable[[Handle], Overtaking]

    def __post_init__(self) -> None:
        self._fetching: dict[str, asyncio.Timeout] = {}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._inbox.queue.serve(self._wakeups, self.handle))
            tasks.create_task(self._new_overtaking(self._handle_out_of_turn).run())

    async def handle(self, lane: str, stored: str) -> None:
        entry, limit = InboxEntry.from_json(stored), asyncio.timeout(None)
        try:
            async with limit:
                if not entry.message.is_only_words:
                    self._fetching[lane] = limit
                await self._route(lane, entry)
        except TimeoutError:
            if not limit.expired():
                raise
        finally:
            self._fetching.pop(lane, None)

    async def _handle_out_of_turn(self, lane: str, entry: InboxEntry) -> None:
        with suppress(NotYet):
            await self._route(lane, entry)
        name, _ = parse_command(entry.message.text) or ("", "")
        if name in STOPS and (limit := self._fetching.pop(lane, None)):
            limit.reschedule(0)  # it starts again, and is dropped before it fetches anything if the stop was for it

    async def _route(self, lane: str, entry: InboxEntry) -> None:
        """All that a message causes is committed together with its removal from the inbox."""
        with traced(entry.trace or entry.id):
            if entry.message.change:
                await self._edits.follow(tx := self._lease.transaction(), entry.message)
                await self._late_mentions.follow(tx, entry.message)
            else:
                current, around = await self._read(entry)
                if await self._unknown_quotes.wait_if_in_doubt(entry.message, around.addressee):
                    current, around = await self._read(entry)
                tx = await self._act_on(current, around)
            self._inbox.queue.expect_in(tx, lane, entry.stored)  # it may have been handled out of turn
            self._inbox.queue.remove(tx, lane, entry.stored)
            await self._store.commit(tx)

    async def _read(self, entry: InboxEntry) -> tuple[InboxEntry, Surroundings]:
        current, around = await together(
            self._edits.bring_up_to_date(entry), self._shorthand.surroundings(entry.message)
        )
        return current, around

    async def _act_on(self, entry: InboxEntry, around: Surroundings) -> Transaction:
        message, tx = entry.message, self._lease.transaction()
        if entry.run_as:
            if person := self._access.people.get(entry.run_as.person):
                tx = await self._responder.respond(entry, person, around)
        elif message.change != "deleted":
            person = None
            if await self._is_for_us(message, around):
                tx, person = await self._take_up(entry, around)
            elif self._access.identify(message):
                self._late_mentions.pass_over(tx, message)
            await self._note_in_thread(tx, entry, person, around)
        if (entry.run_as or entry.set_apart or entry.changed_at) and self._thread.is_in_a_thread(message):
            self._threads.note_aside(tx, message.conversation)  # it is out of its turn, so more may stand below it
        return tx

    async def _take_up(self, entry: InboxEntry, around: Surroundings) -> tuple[Transaction, Person | None]:
        message, tx = entry.message, self._lease.transaction()
        if person := await self._identify(message):
            tx = await self._responder.respond(entry, person, around)
        elif typed := pairing_code_in(message.text):
            reply, person = await self._pairing.pair(tx, message, typed)
            if reply and (person or message.direct or self._answers_strangers(message)):
                self._responder.reply(tx, entry, reply, private=not person)
        else:
            self._turn_away(tx, entry)
        if person:
            self._access.note_heard(tx, person, message)
            self._whereabouts.note_message(tx, person, message)
        return tx, person

    async def _note_in_thread(
        self, tx: Transaction, entry: InboxEntry, person: Person | None, around: Surroundings
    ) -> None:
        """What was not for us, or could not be a prompt, goes with the thread's next prompt."""
        message = entry.message
        if entry.set_apart or not self._thread.is_in_a_thread(message):
            return
        bound, place = around.addressee.bound, message.conversation
        may_prompt = (
            person
            and person.is_at_least("member")
            and (not bound or await self._access.may_see(person, bound[1], place))
        )
        if may_prompt or pairing_code_in(message.text) or (person and parse_command(message.text)):
            self._threads.note_handled(tx, message)
        else:
            self._threads.note_aside(tx, place)

    async def _identify(self, message: Inbound) -> Person | None:
        if not self._access.identify(message):
            if await self._inbox.waits_for_pairing(message):
                raise Conflict("the sender is pairing")
            await self._access.refresh()  # they may have paired a moment ago
        return self._access.identify(message)

    async def _is_for_us(self, message: Inbound, around: Surroundings) -> bool:
        if message.conversation.channel not in self._channels:
            return False
        command = parse_command(message.text)
        if message.for_others and not (message.direct or command):
            return False
        if message.direct or message.addressed:
            return True
        if command and self._commands.under(command[0]):
            return True
        is_unreadable = message.unread and not (message.text or message.attachments or message.quotes)
        if is_unreadable or self._names_someone(message.text):  # a sticker in a group is for the group
            return False
        binding = around.addressee.binding
        assignment = None if binding else await self._assignments.at(message.conversation)
        has_assistant = assignment and assignment.category and self._settings.assistant.enabled
        if (binding and binding.trigger == "all") or (assignment and has_assistant and assignment.trigger == "all"):
            return True
        return bool(around.addressee.speaker or await self._shorthand.command_for(message, around))

    def _names_someone(self, text: str) -> bool:
        """A mention that was typed out, and not picked from the app's list, is plain text to its channel."""
        names = "|".join(re.escape(person.name) for person in self._access.people.values())
        return "@" in text and speaks_to_someone(
            text, re.compile(rf"(?<!\w)@(?:{names})(?![\w/-]|\.\w)", re.IGNORECASE)
        )

    def _answers_strangers(self, message: Inbound) -> bool:
        return self._channels[message.conversation.channel].abilities.answers_strangers

    def _turn_away(self, tx: Transaction, entry: InboxEntry) -> None:
        message, channel = entry.message, entry.message.conversation.channel
        log.warning("unknown sender", channel=channel, sender=message.sender)
        if self._answers_strangers(message) and (message.direct or message.addressed):
            card = Card(kind="error", text=NO_ACCESS)
            with tx.once(f"stranger:{channel}:{entry.id if message.pressed else message.sender}", TELL_STRANGERS_EVERY):
                self._responder.reply(tx, entry, card, private=True)
