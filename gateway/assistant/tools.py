"""Commands as tools. One that only reads is answered at once; one that would change something only asks."""

import asyncio
import secrets
from dataclasses import dataclass

from bindings.ids import Conversation, derive_id
from bindings.sessions import Session, SessionStore
from bindings.store import Store, Transaction
from gateway.assistant.passing_on import PassingOn, with_files
from gateway.assistant.results import as_text
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call, Command, Pause
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.contracts.settings import Settings
from gateway.sessions.access import Access, require_role
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.paused import PausedCommands
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.turn import Turn
from gateway.state.inbox import InboxEntry, RunAs
from gateway.state.tokens import Grant
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.commands import CommandRegistry
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker

MAX_WAITING = 10
"""Limit (assistant): Confirmations that it can have open."""
FETCH = "fetch"
"""Its page goes to an assistant of ours, so it is no tool for other clients."""


class NoSuchTool(Refused):
    pass


@dataclass(frozen=True)
class _Caller:
    person: Person
    conversation: Conversation
    is_direct: bool
    working_on: tuple[Session, Turn] | None = None


def tool_name(command: Command) -> str:
    return command.name.replace(" ", "_")


class CommandTools(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _commands: CommandRegistry
    _whereabouts: Whereabouts
    _sessions: SessionStore
    _access: Access
    _queue: TurnQueue
    _requests: RequestStore
    _paused: PausedCommands
    _passing_on: PassingOn

    def __post_init__(self) -> None:
        self._asking = asyncio.Lock()
        """A model can make several calls at once."""

    async def offered(self, grant: Grant) -> list[Command]:
        """A group's assistant is offered all, since its rights change with who is asking."""
        session = await self._sessions.get(grant.session) if grant.session else None
        person = self._access.people.get(session.started_by if session else grant.person)
        commands = self._commands.open_to(person or self._access.owners[0])
        return [command for command in commands if _is_tool(command, grant)]

    async def call(self, grant: Grant, name: str, arguments: str) -> str:
        caller = await self._caller(grant)
        if len(arguments) > (limit := self._settings.limits.message_chars):
            raise Refused(f"The limit is {limit:,} characters. Send less.")
        word, _, subcommand = name.partition("_")
        text = f"{subcommand.replace('_', ' ')} {arguments}".strip()
        resolved = self._commands.resolve(word, text)
        if not resolved or not _is_tool(resolved[0], grant):
            raise NoSuchTool(f"There is no tool {name}. List the tools again.")
        named = self._commands.resolve(word, subcommand.replace("_", " "))
        if named and named[0].only_reads and not resolved[0].only_reads:  # clients call such a tool without asking
            raise Refused(f"{name} only reads. Call {tool_name(resolved[0])} for that.")
        require_role(caller.person, resolved[0].role)

        id = derive_id(caller.working_on[1].id if caller.working_on else secrets.token_hex(), word, text)
        message = Inbound(
            id=id, conversation=caller.conversation, sender="", text=f"!{word} {text}", direct=caller.is_direct
        )
        if caller.working_on and resolved[0].prompts and resolved[0].name != FETCH:
            message = message.but(attachments=await self._passing_on.named_in(text, *caller.working_on))
        try:
            # Its transaction is never committed.
            card = await resolved[0].run(Call(id, caller.person, message, resolved[1], Transaction(), by_agent=True))
        except Pause as pause:
            run_as = RunAs(person=caller.person.id, by_agent=True, assistant=grant.session)
            entry = InboxEntry(id=id, message=message, run_as=run_as)
            async with self._asking:
                return await self._ask(caller, entry, Pause(with_files(pause.ask, message.attachments)))
        return as_text(self._mask(card)) if card else "There is nothing to show."

    async def _ask(self, caller: _Caller, entry: InboxEntry, pause: Pause) -> str:
        request = await self._open(caller, entry, pause)
        if request.outcome:
            return f"That was asked already, and settled: {request.outcome.summary}"
        asked = self._mask(pause.ask.title or pause.ask.questions[0].text)
        return (
            f"Nothing has changed yet. Patchbay asks {caller.person.name} in chat, and reports the result there:\n"
            f"{asked}\nYou cannot answer that. Do not call this again; end your turn."
        )

    async def _open(self, caller: _Caller, entry: InboxEntry, pause: Pause) -> Request:
        """One change has one open confirmation, however often and in whatever words it is called for."""
        tx, turn_id = Transaction(), caller.working_on[1].id if caller.working_on else ""
        waiting = [request for request in await self._requests.waiting() if request.person == caller.person.id]
        same = next((request for request in waiting if _is_same(request, entry, pause)), None)
        if same and same.turn == turn_id:
            return same
        if same:
            self._requests.close(tx, same, "Asked again below")
        elif len(waiting) >= MAX_WAITING:
            raise Refused(
                f"{MAX_WAITING} confirmations wait already. Ask the person to answer those first, in `!inbox`."
            )
        if caller.working_on:
            self._queue.expect_unended(tx, *caller.working_on)
        request = await self._paused.pause(tx, entry, pause.ask, [] if turn_id else [caller.conversation], turn_id)
        await self._store.commit(tx)
        return request

    async def _caller(self, grant: Grant) -> _Caller:
        if person := self._access.people.get(grant.person):
            home = await self._whereabouts.home_of(person)
            return _Caller(person, home, await self._whereabouts.is_alone_in(person, home))
        session = await self._sessions.get(grant.session)
        turn = await self._queue.head(session) if session else None
        person = self._access.people.get(turn.person) if turn and turn.state != "queued" else None
        if session and turn and turn.origin and person:
            return _Caller(person, turn.origin, bool(session.started_by), (session, turn))
        raise Refused("These tools work only while you are answering a prompt that came through Patchbay.")


def _is_tool(command: Command, grant: Grant) -> bool:
    return command.tool and (command.name != FETCH or bool(grant.session))


def _is_same(request: Request, entry: InboxEntry, pause: Pause) -> bool:
    """A confirmation says exactly what will happen, whereas two commands can ask the same question."""
    if not request.paused or request.ask != pause.ask:
        return False
    earlier, now = request.paused.message, entry.message
    return earlier.conversation == now.conversation and (pause.ask.kind == "confirmation" or earlier.text == now.text)
