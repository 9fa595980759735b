"""Holding turns to the caps: a warning at 80%, then a stop, and a question for an owner."""

from bindings.ids import Conversation, derive_id
from bindings.records import Record
from bindings.sessions import KEEP_UNUSED, Session
from bindings.store import DAY, Transaction
from gateway.app.core import Core
from gateway.contracts.cards import Card
from gateway.sessions.history import PastTurn
from gateway.sessions.requests.request import Outcome, Request
from gateway.sessions.turn import Stop, Turn
from gateway.spending.caps import Caps, Meter
from gateway.spending.pricing import Cost, rate_in_words
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import money

WARN_AT = 0.8
MAX_CAPPED = 200


class Capped(Record):
    """A turn that a cap stopped, to be picked up if an owner allows more."""

    session: str
    turn: str
    origin: Conversation | None
    author: str
    behind: tuple[str, ...] = ()
    """The turns that were queued then. They may run first, and do not mean that the work was taken up or dropped."""


def capped_key(kind: str, subject: str) -> str:
    return f"capped:{kind}:{subject}"


async def open_questions(core: Core, kind: str, subject: str) -> list[Request]:
    """Whether to go on past that cap."""
    command = f"!{_more(kind, subject)}"
    return [
        request
        for request in await core.desk.waiting()
        if request.paused and not request.person and request.paused.message.text == command
    ]


def _more(kind: str, subject: str) -> str:
    return f"budget more {kind} {subject}"


class Guard:
    def __init__(self, core: Core) -> None:
        self._core, self._caps = core, Caps(core)

    async def gate(self, tx: Transaction, session: Session, turn: Turn) -> str:
        for meter in await self._caps.meters(session.project):
            if meter.spent >= meter.limit:
                await self._ask(tx, meter, turn)
                command = code(f"!{_more(meter.kind, '' if meter.kind == 'day' else meter.subject)}".strip())
                return f"Spending has reached {meter.words}. An owner can allow more with {command}."
        return ""

    async def count(self, tx: Transaction, session: Session, turn: Turn, cost: Cost) -> None:
        if not (meters := await self._caps.meters(session.project, turn.id, cost)):
            return
        self._caps.note_running(tx, turn.id, session.project, cost)
        if not (reached := next((meter for meter in meters if meter.spent >= meter.limit), None)):
            await self._warn(tx, meters, turn)
        elif not await self._core.queue.stop_of(turn):
            self._core.queue.ask_to_stop(tx, session, turn, Stop(by=reached.words, cap=reached.kind))

    async def settle(self, tx: Transaction, session: Session, turn: Turn, past: PastTurn) -> None:
        self._caps.note_ended(tx, turn.id)
        cost = Cost(past.cost - past.estimated, past.estimated)
        if not (meters := await self._caps.meters(session.project, turn.id, cost)):
            return
        stop = await self._core.queue.stop_of(turn)
        reached = next((meter for meter in meters if stop and meter.kind == stop.cap), None)
        if reached and past.ending.kind == "stopped":
            behind = tuple(each.id for each in (await self._core.queue.turns(session))[1:])
            capped = Capped(session=session.key, turn=turn.id, origin=turn.origin, author=turn.person, behind=behind)
            tx.append(capped_key(reached.kind, reached.subject), capped, newest=MAX_CAPPED, keep=30 * DAY)
            await self._ask(tx, reached, turn)
        else:
            await self._warn(tx, [meter for meter in meters if meter.kind != "turn"], turn)

    async def _warn(self, tx: Transaction, meters: list[Meter], turn: Turn) -> None:
        for meter in meters:
            if meter.spent >= meter.limit * WARN_AT:
                text = (
                    f"💸 {money(meter.spent)} of {meter.words} is spent.{self._basis(meter)} Change it with `!budget`."
                )
                card = Card(text=text)
                with tx.once(f"warned:{meter.key}", 400 * DAY if meter.kind == "project" else 7 * DAY):
                    await self._core.tell(tx, f"warning {meter.key}", card, await self._places(turn))

    async def _ask(self, tx: Transaction, meter: Meter, turn: Turn) -> None:
        """Each turn that a cap holds or stops asks once, unless the question is open already."""
        core, asked, last = self._core, f"asked:{meter.key}:{turn.id}", f"cap-question:{meter.kind}:{meter.subject}"
        if await core.store.redis.exists(asked):
            return
        tx.put(asked, "1", KEEP_UNUSED)
        # Of two turns that get here together, one asks and the other looks again.
        tx.expect("GET", last, equals=await core.store.redis.get(last) or "")
        for question in await open_questions(core, meter.kind, meter.subject):
            if meter.words in question.ask.title:
                return
            core.desk.settle(tx, question, Outcome(summary="The cap has changed"), deliver=False)
        tx.put(last, id := derive_id(asked), DAY)
        reached = f"{money(meter.spent)} is spent, which reaches {meter.words}.{self._basis(meter)}"
        title = f"{reached} Go on, for up to {money(meter.cap)} more?"
        await core.paused.propose(tx, id, title, _more(meter.kind, meter.subject), await self._places(turn))

    def _basis(self, meter: Meter) -> str:
        return f" {rate_in_words(self._core.settings.budget)}." if meter.is_estimate else ""

    async def _places(self, turn: Turn) -> list[Conversation]:
        return [turn.origin] if turn.by_owner and turn.origin else await self._core.access.owners_homes()
