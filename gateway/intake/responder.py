"""The one response to a known person's message: its reply, a request that it waits for, or its refusal."""

from dataclasses import replace

import structlog
from redis.exceptions import RedisError

from bindings.ids import derive_id
from bindings.store import DAY, Conflict, Transaction
from gateway.assistant.results import ToolResults
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Pause
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.people import Person
from gateway.contracts.settings import Settings
from gateway.intake.dispatcher import Dispatcher
from gateway.intake.refusals import Refusals
from gateway.intake.shorthand import Shorthand, Surroundings
from gateway.sessions.drafts import draft_of, with_draft
from gateway.sessions.notices import Notices
from gateway.sessions.requests.paused import PausedCommands
from gateway.sessions.stopping import Dropped, NotYet
from gateway.state.inbox import InboxEntry, RunAs
from gateway.state.leases import Lease
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.commands import CommandRegistry, parse_command
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.tracing import current_trace
from gateway.toolkit.wording import dotted

log = structlog.get_logger()


class Responder(Component):
    _settings: Settings
    _commands: CommandRegistry
    _outbox: Outbox
    _notices: Notices
    _paused: PausedCommands
    _shorthand: Shorthand
    _refusals: Refusals
    _results: ToolResults
    _dispatcher: Dispatcher
    _lease: Lease

    async def respond(self, entry: InboxEntry, person: Person, around: Surroundings) -> Transaction:
        message = entry.message
        run_as = entry.run_as or RunAs(person=person.id)
        tx = self._begin(entry)
        call = Call(entry.id, person, message, message.text, tx, run_as.by_agent, run_as.replies, run_as.occasion)
        try:
            if all(decision.accepted for decision in run_as.replies.values()):
                reply = await self._dispatcher.dispatch(entry, call, around)
            else:
                self._results.declined(tx, entry, person)
                reply = self._dispatcher.receipt(message)
        except (RedisError, Conflict, NotYet):
            raise
        except Pause as pause:
            call, reply = replace(call, tx=self._begin(entry)), None
            # By the time it is resumed, a shorthand could stand for something else.
            spelled_out = None if entry.run_as else await self._shorthand.command_for(message, around)
            paused = entry.but(run_as=run_as, message=message.but(text=spelled_out or message.text))
            await self._paused.pause(call.tx, paused, pause.ask, [message.conversation])
        except Exception as error:
            if not isinstance(error, PatchbayError):
                log.exception("message failed")
                error = Refused(
                    f"Something went wrong in Patchbay. An owner can find {code(current_trace())} in its log."
                )
            return await self._refuse(entry, person, error)
        if reply:
            reply = reply.but(footer=dotted(reply.footer, run_as.occasion)) if reply != Card() else reply
            self.reply(call.tx, entry, reply, private=message.pressed and reply.kind == "error")
        return call.tx

    def reply(self, tx: Transaction, entry: InboxEntry, card: Card, *, private: bool) -> None:
        message = entry.message
        only_for = message.sender if private and not message.direct else ""
        self._outbox.show(tx, _reply_to(entry).but(only_for=only_for), card)

    async def _refuse(self, entry: InboxEntry, person: Person, error: PatchbayError) -> Transaction:
        message, tx = entry.message, self._begin(entry)
        card = Card(kind="error", text=str(error), footer=entry.run_as.occasion if entry.run_as else "")
        self._results.confirmed(tx, entry, person, card)
        if isinstance(error, Dropped):
            card = with_draft(card, draft_of(message))
        elif self._is_whole_prompt(entry):
            card = card.but(draft=draft_of(message))
        if _is_onlooking(entry, person):
            with tx.once(f"viewer:{message.conversation.parent.key}:{person.id}", DAY):
                self.reply(tx, entry, card, private=False)
        elif message.pressed or entry.run_as or self._dispatcher.receipt(message):
            self.reply(tx, entry, card, private=message.pressed)
        else:
            await self._refusals.refuse(tx, _reply_to(entry), message, card, error)
        return tx

    def _is_whole_prompt(self, entry: InboxEntry) -> bool:
        """Whether a person wrote it for an agent, and we have all of it."""
        message, run_as, parsed = entry.message, entry.run_as or RunAs(), parse_command(entry.message.text)
        command = parsed and self._commands.resolve(*parsed)
        is_whole = len(message.text) <= self._settings.limits.message_chars and not message.change
        return (
            is_whole
            and not (run_as.occasion or run_as.by_agent or run_as.function)
            and (not parsed or bool(command and command[0].prompts))
        )

    def _begin(self, entry: InboxEntry) -> Transaction:
        tx = self._lease.transaction()
        if entry.run_as or entry.set_apart:
            self._notices.end_progress(tx, entry.id, entry.message)
        else:
            self._outbox.release(tx, entry.message.conversation)
        return tx


def _reply_to(entry: InboxEntry) -> Envelope:
    return Envelope(id=derive_id(entry.id, "reply"), conversation=entry.message.conversation, cause=entry.message.id)


def _is_onlooking(entry: InboxEntry, person: Person) -> bool:
    """A viewer's words in a builder's chat are mostly for the other people, who would all see each refusal."""
    message = entry.message
    is_for_us = entry.run_as or message.direct or message.addressed or message.pressed or parse_command(message.text)
    return person.role == "viewer" and not is_for_us
