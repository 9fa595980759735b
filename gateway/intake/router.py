"""Deciding what each stored message is: not for us, a command, an answer or a prompt."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import replace

import structlog
from redis.exceptions import RedisError

from bindings.ids import derive_id
from bindings.store import DAY, Conflict, Transaction
from gateway.app.core import Core
from gateway.contracts.cards import Card
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call, Pause
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.people import Person
from gateway.delivery.quiet_hours import note_writer
from gateway.intake.overtaking import NotYet, Overtaking
from gateway.intake.refusals import refuse
from gateway.intake.shorthand import as_shorthand, refuse_stray_answer
from gateway.people.pairing import pair
from gateway.sessions.access import require_role
from gateway.sessions.assistants import assistant_for
from gateway.sessions.drafts import draft_of, with_draft
from gateway.sessions.overtaken import Dropped, refuse_if_stopped
from gateway.sessions.prompts import Prompts
from gateway.state.inbox import Entry, Errand
from gateway.state.leases import Lease
from gateway.state.outbox import Envelope
from gateway.toolkit.addressing import speaks_to_someone
from gateway.toolkit.commands import parse_command
from gateway.toolkit.markdown import code, escape, plain
from gateway.toolkit.tracing import current_trace, traced
from gateway.toolkit.urgency import STOPS
from gateway.toolkit.wording import dotted, duration, nearest, pairing_code_in
from gateway.turns.edits import CHANGED, DELETED, Changes

log = structlog.get_logger()

TELL_STRANGERS_EVERY = 3600


class Router:
    def __init__(self, core: Core, lease: Lease) -> None:
        self._core, self._lease, self._prompts, self._changes = core, lease, Prompts(core), Changes(core)
        self._fetching: dict[str, asyncio.Timeout] = {}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._core.inbox.queue.serve(self._core.wakeups, self.handle))
            tasks.create_task(Overtaking(self._core, self._handle_out_of_turn).run())

    async def handle(self, lane: str, stored: str) -> None:
        entry, limit = Entry.from_json(stored), asyncio.timeout(None)
        try:
            async with limit:
                if entry.message.attachments:
                    self._fetching[lane] = limit
                await self._route(lane, entry)
        except TimeoutError:
            if not limit.expired():
                raise
        finally:
            self._fetching.pop(lane, None)

    async def _handle_out_of_turn(self, lane: str, entry: Entry) -> None:
        with suppress(NotYet):
            await self._route(lane, entry)
        name, _ = parse_command(entry.message.text) or ("", "")
        if name in STOPS and (limit := self._fetching.pop(lane, None)):
            limit.reschedule(0)  # it starts again, and is dropped before it fetches anything if the stop was for it

    async def _route(self, lane: str, entry: Entry) -> None:
        """All that a message causes is committed together with its removal from the inbox."""
        with traced(entry.trace or entry.id):
            if entry.message.change:
                await self._changes.follow(tx := self._lease.transaction(), entry.message)
            else:
                tx = await self._act_on(await self._changes.bring_up_to_date(entry))
            self._core.inbox.queue.expect_in(tx, lane, entry.stored)  # it may have been handled out of turn
            self._core.inbox.queue.remove(tx, lane, entry.stored)
            await self._core.store.commit(tx)

    async def _act_on(self, entry: Entry) -> Transaction:
        message, tx = entry.message, self._lease.transaction()
        if entry.errand:
            if person := self._core.access.people.get(entry.errand.person):
                tx = await self._respond(entry, person)
        elif message.change != "deleted" and await self._is_for_us(message):
            if person := await self._identify(message):
                tx = await self._respond(entry, person)
            elif typed := pairing_code_in(message.text):
                reply, person = await pair(self._core, tx, message, typed)
                if reply and (person or message.direct or self._answers_strangers(message)):
                    self._reply(tx, entry, reply, private=not person)
            else:
                self._turn_away(tx, entry)
            if person:
                self._core.access.remember_home(tx, person, message)
                note_writer(tx, person, message.conversation)
        return tx

    async def _identify(self, message: Inbound) -> Person | None:
        if not self._core.access.identify(message):
            if await self._core.inbox.waits_for_pairing(message):
                raise Conflict("the sender is pairing")
            await self._core.access.refresh()  # they may have paired a moment ago
        return self._core.access.identify(message)

    async def _is_for_us(self, message: Inbound) -> bool:
        if message.conversation.channel not in self._core.channels:
            return False
        command = parse_command(message.text)
        if message.for_others and not (message.direct or command):
            return False
        if message.direct or message.addressed:
            return True
        if command and self._core.commands.under(command[0]):
            return True
        if self._names_someone(message.text):
            return False
        binding = await self._core.bindings.find(message.conversation)
        seat = None if binding else await self._core.seats.at(message.conversation)
        has_assistant = seat and seat.category and self._core.settings.assistant.enabled
        if (binding and binding.trigger == "all") or (seat and has_assistant and seat.trigger == "all"):
            return True
        return bool(await self._prompts.replied_to(message, binding) or await as_shorthand(self._core, message))

    def _names_someone(self, text: str) -> bool:
        """A mention that was typed out, and not picked from the app's list, is plain text to its channel."""
        names = "|".join(re.escape(person.name) for person in self._core.access.people.values())
        return "@" in text and speaks_to_someone(
            text, re.compile(rf"(?<!\w)@(?:{names})(?![\w/-]|\.\w)", re.IGNORECASE)
        )

    def _answers_strangers(self, message: Inbound) -> bool:
        return self._core.channels[message.conversation.channel].abilities.answers_strangers

    def _turn_away(self, tx: Transaction, entry: Entry) -> None:
        message, channel = entry.message, entry.message.conversation.channel
        log.warning("unknown sender", channel=channel, sender=message.sender)
        if self._answers_strangers(message) and (message.direct or message.addressed):
            card = Card(kind="error", text="You have no access yet. Ask an owner for a code, then send `!pair CODE`.")
            with tx.once(f"stranger:{channel}:{entry.id if message.pressed else message.sender}", TELL_STRANGERS_EVERY):
                self._reply(tx, entry, card, private=True)

    async def _respond(self, entry: Entry, person: Person) -> Transaction:
        message = entry.message
        errand = entry.errand or Errand(person=person.id)
        call = Call(
            entry.id,
            person,
            message,
            message.text,
            self._begin(entry),
            errand.by_agent,
            errand.replies,
            errand.occasion,
        )
        try:
            declined = not all(decision.accepted for decision in errand.replies.values())
            reply = self._receipt(message) if declined else await self._dispatch(entry, call)
        except (RedisError, Conflict, NotYet):
            raise
        except Pause as pause:
            call, reply = replace(call, tx=self._begin(entry)), None
            # By the time it is resumed, a shorthand could stand for something else.
            spelled_out = None if entry.errand else await as_shorthand(self._core, message)
            paused = entry.but(errand=errand, message=message.but(text=spelled_out or message.text))
            await self._core.paused.pause(call.tx, paused, pause.ask, [message.conversation])
        except Exception as error:
            if not isinstance(error, PatchbayError):
                log.exception("message failed")
                error = Refused(
                    f"Something went wrong in Patchbay. An owner can find {code(current_trace())} in its log."
                )
            return await self._refuse(entry, person, error)
        if reply:
            reply = reply.but(footer=dotted(reply.footer, errand.occasion)) if reply != Card() else reply
            self._reply(call.tx, entry, reply, private=message.pressed and reply.kind == "error")
        return call.tx

    async def _refuse(self, entry: Entry, person: Person, error: PatchbayError) -> Transaction:
        message, tx = entry.message, self._begin(entry)
        card = Card(kind="error", text=str(error), footer=entry.errand.occasion if entry.errand else "")
        if isinstance(error, Dropped):
            card = with_draft(card, draft_of(message))
        elif self._is_whole_prompt(entry):
            card = card.but(draft=draft_of(message))
        if _is_onlooking(entry, person):
            with tx.once(f"viewer:{message.conversation.parent.key}:{person.id}", DAY):
                self._reply(tx, entry, card, private=False)
        elif message.pressed or entry.errand or self._receipt(message):
            self._reply(tx, entry, card, private=message.pressed)
        else:
            await refuse(self._core, tx, _reply_to(entry), message, card, error)
        return tx

    def _is_whole_prompt(self, entry: Entry) -> bool:
        """Whether a person wrote it for an agent, and we have all of it."""
        message, errand, parsed = entry.message, entry.errand or Errand(), parse_command(entry.message.text)
        command = parsed and self._core.commands.resolve(*parsed)
        is_whole = len(message.text) <= self._core.settings.limits.message_chars and not message.change
        return (
            is_whole
            and not (errand.occasion or errand.by_agent)
            and (not parsed or bool(command and command[0].prompts))
        )

    def _begin(self, entry: Entry) -> Transaction:
        tx = self._lease.transaction()
        if not entry.errand and not entry.set_apart:
            self._core.outbox.release(tx, entry.message.conversation)
        return tx

    async def _dispatch(self, entry: Entry, call: Call) -> Card | None:
        message, limit = entry.message, self._core.settings.limits.message_chars
        if message.change:
            raise Refused((DELETED if message.change == "deleted" else CHANGED).text)
        if len(message.text) > limit:
            raise Refused(f"The limit is {limit:,} characters a message. Send it as a file instead.")
        answer = None if entry.errand else await as_shorthand(self._core, message)
        if answer and message.attachments:
            raise Refused("A reply here can only be text, so nothing was sent. Send it again without the file.")
        parsed = parse_command(answer or message.text)
        if not (answer or entry.errand or entry.set_apart):
            self._ask_if_stale(call)
        if parsed or not (message.attachments or message.text.strip()):
            return await self._run_command(entry, call, *parsed or ("help", ""))
        if not (entry.errand or message.attachments):
            await refuse_stray_answer(self._core, self._prompts, call)
        await self._prompt(call)
        return None

    async def _run_command(self, entry: Entry, call: Call, name: str, text: str) -> Card | None:
        if not (resolved := self._core.commands.resolve(name, text)):
            if family := self._core.commands.under(name):
                if not (usable := [each for each in family if each in self._core.commands.open_to(call.person)]):
                    require_role(call.person, family[0].role)
                raise Refused(f"Use one of: {', '.join(code(f'!{each.name}') for each in usable)}.")
            await self._run_agents_command(call, name, text)
            return None
        command, text = resolved
        require_role(call.person, command.role)
        if command.slow and not entry.set_apart:
            self._core.inbox.set_apart(call.tx, entry)
            return None
        log.info("command", command=command.name, person=call.person.name)
        reply = await command.run(replace(call, text=text))
        return reply or (None if command.prompts or call.occasion else self._receipt(entry.message))

    def _receipt(self, message: Inbound) -> Card | None:
        channel = self._core.channels.get(message.conversation.channel)
        return Card() if channel and channel.abilities.receipts else None

    def _ask_if_stale(self, call: Call) -> None:
        age = time.time() - call.message.at
        if age > self._core.settings.timing.stale_after:
            require_role(call.person, "member")
            call.confirm(
                f"This was written {duration(age)} ago. Run it now?\n\n> {plain(call.text, 300) or '(a file)'}"
            )

    async def _prompt(self, call: Call) -> None:
        message, text = call.message, call.message.text.strip()
        if any(attachment.voice for attachment in message.attachments):
            # Only ever a prompt: a misheard word must not run a command or answer a request.
            from gateway.intake.voice import transcript_of

            require_role(call.person, "member")
            _, session = await self._prompts.bound(call) or (None, None)
            await refuse_if_stopped(self._core, call, session, is_named=bool(message.reply_to))
            heard = await transcript_of(self._core, message)
            envelope = Envelope(id=derive_id(call.id, "heard"), conversation=call.conversation, cause=message.id)
            self._core.outbox.show(call.tx, envelope, Card(kind="prompt", text=f"🎤 {escape(heard)}"))
            others = tuple(attachment for attachment in message.attachments if not attachment.voice)
            call, text = replace(call, message=message.but(attachments=others)), f"{text}\n\n{heard}".strip()
        await self._prompts.enqueue(call, text)

    async def _run_agents_command(self, call: Call, name: str, text: str) -> None:
        found = await self._prompts.bound(call)
        agent = self._core.agent_of(found[1]) if found else self._core.default_agent
        ours = self._core.commands.names(call.person)
        theirs: dict[str, str] = {}
        # The agent's commands can run a shell, which an assistant must not. And a typo is not worth starting it for.
        is_coding = found[1].kind != "assistant" if found else not await assistant_for(self._core, call)
        if (
            is_coding
            and call.person.is_at_least("member")
            and (agent.health().state == "up" or not nearest(name, ours))
        ):
            with suppress(PatchbayError):
                folder = await agent.check_folder(found[1].folder if found else self._core.workspace)
                theirs = {choice.name.lower(): choice.name for choice in await agent.commands(folder)}
        if name in theirs:
            return await self._prompts.enqueue(call, f"{theirs[name]} {text}".strip(), "command")
        guesses = self._core.commands.ending_in(name, call.person) or filter(None, [nearest(name, [*ours, *theirs])])
        guess = " or ".join(f"`!{each}`" for each in guesses)
        as_prompt = ", or leave out the `!` to send it as a prompt" if call.person.is_at_least("member") else ""
        advice = f"Did you mean {guess}?" if guess else f"See `!help`{as_prompt}."
        raise Refused(f"There is no command {code('!' + name, 40)}. {advice}")

    def _reply(self, tx: Transaction, entry: Entry, card: Card, *, private: bool) -> None:
        message = entry.message
        only_for = message.sender if private and not message.direct else ""
        self._core.outbox.show(tx, _reply_to(entry).but(only_for=only_for), card)


def _reply_to(entry: Entry) -> Envelope:
    return Envelope(id=derive_id(entry.id, "reply"), conversation=entry.message.conversation, cause=entry.message.id)


def _is_onlooking(entry: Entry, person: Person) -> bool:
    """A viewer's words in a builder's chat are mostly for the other people, who would all see each refusal."""
    message = entry.message
    is_for_us = entry.errand or message.direct or message.addressed or message.pressed or parse_command(message.text)
    return person.role == "viewer" and not is_for_us
