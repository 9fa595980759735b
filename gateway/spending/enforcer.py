"""Holding turns to the caps: a warning at 80%, then a stop, and a question for an owner."""

from contextlib import suppress

from bindings.ids import Conversation, derive_id
from bindings.records import Record
from bindings.sessions import KEEP_UNUSED, Session, SessionStore
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.sessions.access import Access
from gateway.sessions.history import Cost, History, PastTurn
from gateway.sessions.notices import Notices
from gateway.sessions.prompts import CONTINUE, GO_BACK, Prompts
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.paused import PausedCommands
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.turn import Cause, Stop, Turn
from gateway.spending.caps import Caps, CapUsage
from gateway.state.inbox import Deferred
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import count, money

WARN_AT = 0.8
MAX_CAPPED = 200


class CappedTurn(Record):
    """A turn that a cap stopped, to be picked up if an owner allows more."""

    session: str
    turn: str
    origin: Conversation | None
    author: str
    behind: tuple[str, ...] = ()
    """The turns that were queued then. One that runs first does not mean that the work was taken up or dropped."""


def _capped_key(kind: str, subject: str) -> str:
    return f"capped:{kind}:{subject}"


def allowing_more(kind: str, subject: str) -> Deferred:
    return Deferred(name="allow more", arguments=(kind, subject))


class CapEnforcer(Component):
    _store: Store
    _sessions: SessionStore
    _access: Access
    _queue: TurnQueue
    _history: History
    _requests: RequestStore
    _paused: PausedCommands
    _notices: Notices
    _prompts: Prompts
    _caps: Caps

    async def reached(self, session: Session) -> CapUsage | None:
        """The cap that keeps its prompts waiting, if one does."""
        return next((usage for usage in await self._caps.usages(session.project) if usage.spent >= usage.limit), None)

    async def hold(self, tx: Transaction, usage: CapUsage, turn: Turn) -> str:
        """Ask an owner, and commit that. Returns why the prompt waits, in Markdown."""
        await self._ask(tx, usage, turn)
        await self._store.commit(tx)
        command = code(f"!budget more {usage.kind} {'' if usage.kind == 'day' else usage.subject}".strip())
        return f"Spending has reached {usage.words}. An owner can allow more with {command}."

    async def count(self, tx: Transaction, session: Session, turn: Turn, cost: Cost) -> None:
        if not (usages := await self._caps.usages(session.project, turn.id, cost)):
            return
        self._caps.note_running(tx, turn.id, session.project, cost)
        if not (reached := next((usage for usage in usages if usage.spent >= usage.limit), None)):
            await self._warn(tx, usages, turn)
        elif not await self._queue.stop_of(turn):
            self._queue.ask_to_stop(tx, session, turn, Stop(by=reached.words, cap=reached.kind))

    async def settle(self, tx: Transaction, session: Session, turn: Turn, past: PastTurn) -> None:
        self._caps.note_ended(tx, turn.id)

        if not (usages := await self._caps.usages(session.project, turn.id, past.spent)):
            return
        stop = await self._queue.stop_of(turn) if past.ending.kind == "stopped" else None
        if reached := next((usage for usage in usages if stop and usage.kind == stop.cap), None):
            behind = tuple(each.id for each in (await self._queue.turns(session))[1:])
            capped = CappedTurn(
                session=session.key, turn=turn.id, origin=turn.origin, author=turn.person, behind=behind
            )
            tx.append(_capped_key(reached.kind, reached.subject), capped, newest=MAX_CAPPED, keep=30 * DAY)
            await self._ask(tx, reached, turn)
        else:
            await self._warn(tx, [usage for usage in usages if usage.kind != "turn"], turn)

    async def allow_more(self, call: Call, kind: str, subject: str) -> Card:
        said = []
        for usage in await self._caps.usages(subject if kind == "project" else ""):
            # A question can be confirmed long after, when the day has ended or the cap has been raised.
            if (usage.kind, usage.subject) == (kind, subject) and (usage.spent >= usage.limit or not call.replies):
                self._caps.extend(call.tx, usage, usage.cap)
                said.append(f"Allowed {money(usage.cap)} more.")
        for request in await self._open_questions(kind, subject):
            self._requests.close(call.tx, request, f"{plain(call.person.name)} allowed more")
        resumed = 0
        call.tx.do("DEL", key := _capped_key(kind, subject))
        for capped in await self._store.get_list(CappedTurn, key):
            with suppress(Refused):  # a full queue must not keep the cap shut
                resumed += await self._resume(call, capped)
        await self._wake_held_prompts(call.tx)
        said += [f"Picking up {count(resumed, 'stopped turn')}."] if resumed else []
        return Card(text=" ".join(said) or "Nothing is held back by that cap. See the caps with `!budget`.")

    async def change_cap(self, tx: Transaction, cap: str, dollars: float | None) -> None:
        """Its questions close, unless Confirm would still pick up a stopped turn. A held prompt asks afresh."""
        await self._caps.set(tx, cap, dollars)
        await self._wake_held_prompts(tx)
        kind, _, project = cap.partition(":")
        subjects = [project] if project else [self._history.today()] if kind == "day" else []
        if cap == "project":
            subjects = await self._caps.projects_on_the_default()
        for subject in subjects:
            if not await self._store.redis.exists(_capped_key(kind, subject)):
                for request in await self._open_questions(kind, subject):
                    self._requests.close(tx, request, "The cap has changed")

    async def _resume(self, call: Call, capped: CappedTurn) -> bool:
        session = await self._sessions.get(capped.session)
        past = await self._history.turns(capped.session, len(capped.behind) + 1)
        last = [turn for turn in past if turn.id not in capped.behind][-1:]
        if not session or not last or last[0].id != capped.turn:
            return False
        if any(turn.prompt.text.startswith(CONTINUE) for turn in await self._queue.turns(session)):
            return False
        # Only a prompt from the agent's own interface has no author of ours, and an assistant has no stand-in.
        person = self._access.people.get(capped.author) if capped.origin or session.kind == "assistant" else call.person
        place = capped.origin or call.conversation
        if not (person and person.is_at_least("member") and await self._access.may_see(person, session, place)):
            return False

        # If other prompts come in between, it must be told which work is meant.
        is_next = past[-1].id == capped.turn and not await self._queue.going(session)
        text = CONTINUE if is_next else f"{GO_BACK}\n\n{last[0].prompt}"
        await self._prompts.enqueue(session, text, person, Cause(capped.turn, call.tx, place), resumes=True)
        return True

    async def _open_questions(self, kind: str, subject: str) -> list[Request]:
        """Whether to go on past that cap."""
        function = allowing_more(kind, subject)
        return [each for each in await self._requests.waiting() if each.paused and each.paused.function == function]

    async def _wake_held_prompts(self, tx: Transaction) -> None:
        for session in await self._queue.busy():
            self._queue.wake(tx, session)

    async def _warn(self, tx: Transaction, usages: list[CapUsage], turn: Turn) -> None:
        for usage in usages:
            if usage.spent >= usage.limit * WARN_AT:
                spent = f"{money(usage.spent)} of {usage.words} is spent.{self._basis(usage)}"
                card = Card(text=f"💸 {spent} Change it with `!budget`.")

                with tx.once(f"warned:{usage.key}", 400 * DAY if usage.kind == "project" else 7 * DAY):
                    await self._notices.tell(tx, f"warning {usage.key}", card, await self._places(turn))

    async def _ask(self, tx: Transaction, usage: CapUsage, turn: Turn) -> None:
        """Each turn that a cap holds or stops asks once, unless the question is open already."""
        asked, last = f"asked:{usage.key}:{turn.id}", f"cap-question:{usage.kind}:{usage.subject}"
        if await self._store.redis.exists(asked):
            return
        tx.put(asked, "1", KEEP_UNUSED)
        # Of two turns that get here together, one asks and the other looks again.
        tx.expect("GET", last, equals=await self._store.redis.get(last) or "")
        for question in await self._open_questions(usage.kind, usage.subject):
            if usage.words in question.ask.title:
                return
            self._requests.close(tx, question, "The cap has changed")
        tx.put(last, id := derive_id(asked), DAY)
        reached = f"{money(usage.spent)} is spent, which reaches {usage.words}.{self._basis(usage)}"
        title = f"{reached} Go on, for up to {money(usage.cap)} more?"
        await self._paused.propose(tx, id, title, allowing_more(usage.kind, usage.subject), await self._places(turn))

    def _basis(self, usage: CapUsage) -> str:
        return f" {self._caps.rate_in_words}." if usage.is_estimate else ""

    async def _places(self, turn: Turn) -> list[Conversation]:
        return [turn.origin] if turn.by_owner and turn.origin else await self._notices.owners_homes()
