"""Putting a person's prompt in a session's queue, within the stated limits."""

import posixpath
import time
from typing import Literal

from bindings.bindings import Binding
from bindings.ids import derive_id
from bindings.sessions import Session
from gateway.app.core import Core
from gateway.contracts.agent import Prompt
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.sessions import cards
from gateway.sessions.access import require_role
from gateway.sessions.assistants import assistant_for
from gateway.sessions.attachments import fetch
from gateway.sessions.context import context_of
from gateway.sessions.overtaken import refuse_if_stopped
from gateway.sessions.progress import Progress
from gateway.sessions.requests.cards import how_to_answer
from gateway.sessions.requests.request import Request
from gateway.sessions.turn import Turn
from gateway.toolkit.markdown import code, shorten
from gateway.toolkit.tracing import current_trace

TITLE_LENGTH = 60


def turn_id(call_id: str) -> str:
    return derive_id(call_id, "turn")


class Prompts:
    def __init__(self, core: Core) -> None:
        self._core, self._limits = core, core.settings.limits

    async def bound(self, call: Call) -> tuple[Binding, Session] | None:
        """The session that the message is for: the builder that it replies to, else the conversation's."""
        binding = await self._core.bindings.find(call.conversation)
        speaker = await self.replied_to(call.message, binding)
        if speaker and not (binding and binding.session == speaker.key):
            return self.visit(call, speaker), speaker
        session = binding and await self._core.sessions.get(binding.session)
        return (binding, session) if binding and session else None

    async def folder(self, call: Call) -> str:
        """Where new work from this conversation belongs: with its coding session, if the person may see that."""
        _, session = await self.bound(call) or (None, None)
        if (
            session
            and session.kind != "assistant"
            and await self._core.access.may_see(call.person, session, call.conversation)
        ):
            return session.folder
        return self._core.workspace

    async def replied_to(self, message: Inbound, binding: Binding | None) -> Session | None:
        """The named session whose message this quotes, or whose message began this thread."""
        has_own = binding is not None and binding.conversation == message.conversation
        ref = message.reply_to or ("" if has_own else message.conversation.thread)
        quoted = await self._core.outbox.sent_as(message.conversation, ref) if ref else None
        session = await self._core.sessions.get(quoted.session) if quoted else None
        return session if session and session.name else None

    def visit(self, call: Call, session: Session) -> Binding:
        """A tie that is not stored, for one message to a session that lives elsewhere."""
        return Binding(conversation=call.conversation, session=session.key, by_owner=False)

    async def bound_or_new(self, call: Call) -> tuple[Binding, Session]:
        """The conversation's session, once the person is known to be allowed to work in it."""
        if found := await self.bound(call):
            await self._core.access.require(call.person, "member", found[1], call.conversation)
            return found
        return await self.start_assistant(call) or self.start(call, self._core.workspace)

    async def start_assistant(self, call: Call, previous: Binding | None = None) -> tuple[Binding, Session] | None:
        """If this conversation is one that has an assistant."""
        core, place = self._core, call.conversation.parent
        if not (session := await assistant_for(core, call)):
            return None
        require_role(call.person, "member")
        # Threads are in lanes of their own, so two could get here at once.
        call.tx.expect("EXISTS", f"binding:{place.key}", equals=int(await core.bindings.find(place) is not None))
        if previous:
            core.bindings.unbind(call.tx, previous)
        seat = await core.seats.at(place)
        binding = Binding(
            conversation=place,
            session=session.key,
            by_owner=seat is not None,
            level=previous.level if previous else "normal",
            trigger=seat.trigger if seat else "all",
        )
        core.sessions.add(call.tx, session)
        core.bindings.bind(call.tx, binding)
        return binding, session

    async def start_with(self, call: Call, agent: str, prompt: str, *, name: str, options: str) -> None:
        """A new session of another agent. It takes nobody's conversation, only a thread that is free."""
        found = await self.bound(call)
        session = Session(
            key=derive_id(call.id, "session"),
            agent=agent,
            folder=await self.folder(call),
            started_by=call.person.id,
            name=name,
            options=options,
        )
        self._core.sessions.add(call.tx, session)
        if call.conversation.thread and not (found and found[0].conversation == call.conversation):
            self.bind(call, session, None)
        await self.enqueue(call, prompt, to=session)

    def start(self, call: Call, folder: str, previous: Binding | None = None) -> tuple[Binding, Session]:
        session = Session(
            key=derive_id(call.id, "session"),
            agent=self._core.default_agent.name,
            folder=folder,
            started_by=call.person.id,
        )
        self._core.sessions.add(call.tx, session)
        return self.bind(call, session, previous), session

    def bind(self, call: Call, session: Session, previous: Binding | None) -> Binding:
        whole_channel = not call.message.direct and not call.conversation.thread
        require_role(call.person, "owner" if whole_channel else "member")
        if previous and previous.conversation == call.conversation:
            self._core.bindings.unbind(call.tx, previous)
        binding = Binding(
            conversation=call.conversation,
            session=session.key,
            by=call.person.id,
            by_owner=call.person.role == "owner",
            level=previous.level if previous else "normal",
            trigger="mention" if whole_channel else "all",
        )
        self._core.bindings.bind(call.tx, binding)
        return binding

    async def enqueue(
        self,
        call: Call,
        text: str,
        kind: Literal["text", "command", "compact"] = "text",
        *,
        steers: bool = False,
        to: Session | None = None,
        context: str = "",
    ) -> None:
        """Without `to`, it is for the conversation's session. With it, the caller has checked the person's rights.

        `context` is for the agent alone, such as a fetched page.
        """
        core, tx = self._core, call.tx
        binding, session = (self.visit(call, to), to) if to else await self.bound_or_new(call)
        await refuse_if_stopped(core, call, session, is_named=bool(to or call.message.reply_to))
        ahead = await self.require_room(call.person, session, call.message.at)
        tx.do("INCR", rate := _rate_key(call.person, call.message.at))
        tx.do("EXPIRE", rate, 120)
        files = [core.agent_of(session).accept(file) for file in await fetch(core, call.message)]

        turn = Turn(
            session=session.key,
            prompt=Prompt(id=turn_id(call.id), at=time.time(), text=text, kind=kind),
            author=call.person.name,
            person=call.person.id,
            by_owner=call.person.role == "owner",
            origin=call.conversation,
            cause=call.message.id,
            files=len(files),
            context=context or (await context_of(core.store, call.message) if kind == "text" else ""),
            trace=current_trace(),
            occasion=call.occasion,
            steers=steers and _may_steer(call, session, ahead),
        )
        core.queue.add(tx, session, turn, files)
        if call.message.id:
            core.queue.keep_message(tx, turn, call.message)
        core.bindings.touch(tx, binding)
        if not session.title:
            title = shorten(core.mask(text), TITLE_LENGTH) or posixpath.basename(session.folder)
            core.sessions.update(tx, session, title=title)
        if binding.level != "quiet":
            card = cards.working_card(turn, Progress(), seconds=0, asking=False, verbose=False)
            if ahead:
                waiting = await core.desk.waiting(session.key)
                card = cards.queued_card(turn, len(ahead), _advice(waiting[0], call) if waiting else "")
            core.outbox.show(tx, turn.envelope("status", call.conversation), card)

    async def require_room(self, person: Person, session: Session | None, at: float) -> list[Turn]:
        """Raises Refused unless a prompt written then would be taken. Returns the turns that would be ahead of it."""
        core, limits = self._core, self._limits
        if session and session.closed:
            raise Refused(session.closed)
        ahead = [turn for turn in await core.queue.turns(session) if not turn.unseen] if session else []
        if len(ahead) > limits.queue:
            stop = code(f"!stop {session.name if session else ''}")
            raise Refused(f"The queue is full at {limits.queue} prompts. Wait for it, or clear it with {stop}.")
        if int(await core.store.redis.get(_rate_key(person, at)) or 0) >= limits.prompts_per_minute:
            raise Refused(
                f"The limit is {limits.prompts_per_minute} prompts a minute. Wait a moment and send it again."
            )
        return ahead


def _rate_key(person: Person, at: float) -> str:
    return f"rate:{person.id}:{int(at // 60)}"


def _advice(request: Request, call: Call) -> str:
    see = f"see `!inbox {request.code}`"
    return f"use {how_to_answer(request)}, or {see}" if request.is_shown_in(call.conversation) else see


def _may_steer(call: Call, session: Session, ahead: list[Turn]) -> bool:
    """An assistant acts with the rights of a turn's author, and any turn that is ahead may be the one steered."""
    return bool(ahead) and (session.kind != "assistant" or all(turn.person == call.person.id for turn in ahead))
