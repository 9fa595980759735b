"""Putting a prompt in a session's queue, within the stated limits."""

import posixpath
import time
from typing import Literal

from bindings.bindings import Binding, BindingStore
from bindings.ids import Conversation, derive_id
from bindings.sessions import Session, SessionStore
from bindings.store import Store
from gateway.contracts.agent import Prompt
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.contracts.settings import Settings
from gateway.sessions import cards
from gateway.sessions.agents import Agents
from gateway.sessions.attachments import Attachments, besides_files
from gateway.sessions.backlog import Backlog
from gateway.sessions.context import context_of
from gateway.sessions.finder import SessionFinder, unstored_binding
from gateway.sessions.holds import Holds
from gateway.sessions.progress import Progress
from gateway.sessions.queue import TurnQueue
from gateway.sessions.quoting import Quoted, Quoting
from gateway.sessions.requests.cards import how_to_answer
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.starter import SessionStarter
from gateway.sessions.stopping import Stops
from gateway.sessions.thread_context import ThreadContext
from gateway.sessions.turn import Cause, Turn, turn_id
from gateway.state.outbox import Outbox
from gateway.state.tasks import together
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, shorten
from gateway.toolkit.masking import Masker
from gateway.toolkit.tracing import current_trace

TITLE_LENGTH = 60
GO_ON = "Check what has been done already, then continue from there."
CONTINUE = f"Your last turn did not finish. {GO_ON}"
GO_BACK = f"An earlier turn, whose prompt follows, did not finish. {GO_ON}"
Kind = Literal["text", "command", "compact"]


class Prompts(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _agents: Agents
    _outbox: Outbox
    _sessions: SessionStore
    _bindings: BindingStore
    _queue: TurnQueue
    _backlog: Backlog
    _holds: Holds
    _requests: RequestStore
    _attachments: Attachments
    _thread: ThreadContext
    _quoting: Quoting
    _finder: SessionFinder
    _starter: SessionStarter
    _stops: Stops

    async def enqueue(
        self,
        session: Session,
        text: str,
        author: Person,
        cause: Cause,
        *,
        kind: Kind = "text",
        steers: bool = False,
        resumes: bool = False,
        quietly: bool = False,
        context: str = "",
        binding: Binding | None = None,
    ) -> None:
        """The caller has checked the author's rights. `context` is for the agent alone, such as a fetched page.

        `binding` is the conversation's, if that is what chose the session. One that `resumes` an unfinished turn
        goes ahead of the prompts that were parked behind it, and frees them. One that is queued `quietly` has no
        status until it starts.
        """
        tx, place, message = cause.tx, cause.conversation, cause.message
        at, is_named = message.at if message else time.time(), not binding or bool(message and message.reply_to)
        _, queued, (from_editor, cut), overdue_for, held_for, reading = await together(
            self._stops.refuse_if_stopped(cause, author, session, is_named=is_named),
            self.require_room(author, session, at),
            context_of(self._store, message if kind == "text" else None),
            self._backlog.overdue_for(session, cause),
            self._holds.reason(session),
            self._thread.reading(message, session),
        )
        ahead = [turn for turn in queued if not turn.parked_by]
        tx.do("INCR", rate := _rate_key(author, at))
        tx.do("EXPIRE", rate, 120)
        files, quoted = await self._attachments.for_prompt(session, message), Quoted()
        if kind == "text":
            quoted = await self._quoting.gather(cause, session, text, reading, is_guest=not binding, steers=steers)
            files += quoted.files
            self._quoting.tell(cause, session.key, cut)
        elif message:
            self._quoting.tell(cause, session.key, besides_files(message))
        turn = Turn(
            session=session.key,
            prompt=Prompt(id=turn_id(cause.id), at=time.time(), text=text, kind=kind),
            author=author.name,
            person=author.id,
            by_owner=author.role == "owner",
            origin=place,
            cause=message.id if message else "",
            files=len(files),
            context=paragraphs(context or from_editor, quoted.note),
            has_thread=quoted.has_thread,
            trace=current_trace(),
            occasion=cause.occasion,
            steers=steers and _may_steer(author, session, ahead),
            parked_by="" if resumes or steers else overdue_for,
        )
        self._queue.add(tx, session, turn, files)
        if resumes:
            self._backlog.release(tx, session, queued, more_ahead=1)
        if message:
            self._queue.keep_message(tx, turn, message)
        self._bindings.touch(tx, binding := binding or unstored_binding(place, session))
        if not session.title:
            title = shorten(self._mask(text or quoted.title), TITLE_LENGTH) or posixpath.basename(session.folder)
            self._sessions.update(tx, session, title=title)
        if turn.parked_by:
            self._outbox.show(tx, turn.envelope("status", place), cards.parked_card(turn, session.name).but(news=True))
        elif binding.level != "quiet" and not quietly:
            card = cards.working_card(turn, Progress(), seconds=0, asking=False, verbose=False)
            if ahead:
                waiting = await self._requests.waiting(session.key)
                advice = _advice(waiting[0], place) if waiting else ""
                card = cards.queued_card(turn, len(ahead), advice, is_limited=bool(ahead[0].wait))
            elif held_for:
                card = cards.unreachable_card(turn, held_for)
            self._outbox.show(tx, turn.envelope("status", place), card)

    async def forward(
        self, call: Call, text: str, kind: Kind = "text", *, steers: bool = False, to: Session | None = None
    ) -> None:
        """A command's prompt. Without `to`, it is for the conversation's session, which is started if need be."""
        binding, session = (None, to) if to else await self._starter.bound_or_new(call)
        await self.enqueue(session, text, call.person, Cause.of(call), kind=kind, steers=steers, binding=binding)

    async def start_with(self, call: Call, agent: str, prompt: str, *, name: str, options: str) -> None:
        """A new session of another agent. It takes nobody's conversation, only a thread that is free."""
        found = await self._finder.bound(call)
        session = Session(
            key=derive_id(call.id, "session"),
            agent=agent,
            folder=await self._starter.folder(call),
            started_by=call.person.id,
            name=name,
            options=options,
        )
        self._sessions.add(call.tx, session)
        if call.conversation.thread and not (found and found[0].conversation == call.conversation):
            self._starter.bind(call, session, None)
        await self.forward(call, prompt, to=session)

    async def require_room(self, person: Person, session: Session | None, at: float) -> list[Turn]:
        """Raises Refused unless a prompt written then would be taken. Returns the turns that would be ahead of it."""
        limits = self._settings.limits
        if session and session.closed:
            raise Refused(session.closed)
        if session:
            self._agents.of(session)  # or it would wait in a queue that nobody reads
        ahead, sent = await together(self._queue.visible(session), self._sent_in_the_minute(person, at))
        if len(ahead) > limits.queue:
            stop = code(f"!stop {session.name if session else ''}")
            raise Refused(f"The queue is full at {limits.queue} prompts. Wait for it, or clear it with {stop}.")
        if sent >= limits.prompts_per_minute:
            raise Refused(
                f"The limit is {limits.prompts_per_minute} prompts a minute. Wait a moment and send it again."
            )
        return ahead

    async def _sent_in_the_minute(self, person: Person, at: float) -> int:
        return int(await self._store.redis.get(_rate_key(person, at)) or 0)


def _rate_key(person: Person, at: float) -> str:
    return f"rate:{person.id}:{int(at // 60)}"


def _advice(request: Request, place: Conversation) -> str:
    see = f"see `!inbox {request.code}`"
    return f"use {how_to_answer(request)}, or {see}" if request.is_shown_in(place) else see


def _may_steer(author: Person, session: Session, ahead: list[Turn]) -> bool:
    """An assistant acts with the rights of a turn's author, and any turn that is ahead may be the one steered."""
    return bool(ahead) and (session.kind != "assistant" or all(turn.person == author.id for turn in ahead))
