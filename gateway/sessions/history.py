"""What each session did, step by step, and what it cost."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from bindings.records import Record, Text
from bindings.sessions import KEEP_UNUSED, Session
from bindings.store import DAY, Store, Transaction
from gateway.contracts.agent import FileChange, Snapshot
from gateway.contracts.cards import Card
from gateway.contracts.events import Step
from gateway.contracts.settings import Settings
from gateway.sessions.progress import MAX_STEPS
from gateway.sessions.turn import Ending, Turn
from gateway.toolkit.markdown import as_text, shorten

MAX_ENDED = 2000
PAGE = 10
KEEP_PROGRESS = 7 * DAY


@dataclass(frozen=True)
class Cost:
    priced: float = 0
    estimated: float = 0

    @property
    def dollars(self) -> float:
        return self.priced + self.estimated


class PastTurn(Record):
    id: str
    author: str
    prompt: Text
    started_at: float
    ended_at: float
    ending: Ending
    answer: Text
    steps: tuple[Step, ...]
    changes: tuple[FileChange, ...]
    cost: float
    estimated: float = 0
    """The part of the cost that is our estimate, for a model with no price."""
    context: int = 0
    caveat: Text = ""
    remark: Text = ""
    files: tuple[Text, ...] = ()
    """The paths of those that were sent with its answer."""
    undone: bool = False
    """Its changes have been taken back."""

    @property
    def shown(self) -> Snapshot:
        """What its last card is made of."""
        snapshot = Snapshot(state="answered", answer=self.answer, steps=self.steps, cost=self.cost, remark=self.remark)
        return snapshot.but(caveat="Undone") if self.undone else snapshot.but(changes=self.changes, caveat=self.caveat)

    @property
    def spent(self) -> Cost:
        return Cost(self.cost - self.estimated, self.estimated)


class Ended(Record):
    """A turn in a few words, for digests."""

    session: str
    turn: str
    at: float
    kind: str
    gist: Text
    cost: float


class History:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._zone = store, settings.timezone
        self._most, self._keep = settings.retention.history_turns, settings.retention.history_days * DAY

    def add(self, tx: Transaction, session: Session, turn: PastTurn) -> None:
        """`turn` must be masked already."""
        tx.append(f"history:{session.key}", turn, newest=self._most, keep=self._keep)
        tx.do("DEL", f"status:{turn.id}", f"steps:{turn.id}")
        gist = shorten(as_text((turn.ending.detail or turn.answer)[:1000]), 200)
        ended = Ended(
            session=session.key, turn=turn.id, at=turn.ended_at, kind=turn.ending.kind, gist=gist, cost=turn.cost
        )
        tx.append("ended", ended, newest=MAX_ENDED, keep=self._keep)
        self._charge(tx, session, turn.ended_at, turn.spent)

    def count(self, tx: Transaction, turn: Turn, past: PastTurn) -> None:
        lag = max(0, past.started_at - turn.prompt.at)
        amounts = {past.ending.kind: 1, "cost": past.cost, "lag": lag, "time": max(0, past.ended_at - past.started_at)}
        for field, amount in amounts.items():
            tx.do("HINCRBYFLOAT", "totals", field, f"{amount:.8f}")

    async def totals(self) -> dict[str, float]:
        """Of all turns ever: how many had each ending, and their `cost`, `lag` and `time`."""
        return defaultdict(float, await self._amounts("totals"))

    async def complete_last(self, tx: Transaction, session: Session, turn: PastTurn) -> None:
        """With what the agent told only after the turn had ended. How and when it ended stay as people saw them."""
        for known in await self.turns(session.key, last=1):
            if known.id == turn.id:
                estimated = max(0, turn.estimated - known.estimated)
                more = Cost(max(0, turn.cost - known.cost - estimated), estimated)
                whole = turn.but(
                    ending=known.ending,
                    undone=known.undone,
                    ended_at=known.ended_at,
                    cost=known.cost + more.dollars,
                    estimated=known.estimated + estimated,
                )
                tx.do("LSET", f"history:{session.key}", -1, whole.to_json())
                self._charge(tx, session, known.ended_at, more)

    async def set_undone(self, tx: Transaction, session: str, id: str, *, undone: bool) -> None:
        stored = await self._store.redis.lrange(key := f"history:{session}", 0, -1)
        for position, text in enumerate(stored):
            if id in text and (turn := PastTurn.from_json(text)).id == id:
                tx.expect("LINDEX", key, position, equals=text)
                tx.do("LSET", key, position, turn.but(undone=undone).to_json())

    def dismiss(self, tx: Transaction, turn: str) -> None:
        """It did not finish, and a person has said that it need not."""
        tx.put(f"dismissed:{turn}", "1", self._keep)

    async def is_dismissed(self, turn: str) -> bool:
        return bool(await self._store.redis.exists(f"dismissed:{turn}"))

    def _charge(self, tx: Transaction, session: Session, at: float, cost: Cost) -> None:
        day = self.day(at)
        ledgers = {f"cost:{session.key}": "total", f"cost:{day}": session.key}
        ledgers |= {f"project-cost:{day}": session.project, "project-cost:ever": session.project}
        for key, field in ledgers.items():
            tx.do("HINCRBYFLOAT", key, field, f"{cost.dollars:.8f}")
            tx.do("EXPIRE", key, KEEP_UNUSED)
        for key in (f"estimated:{day}", "estimated:ever") if cost.estimated else ():
            tx.do("SADD", key, session.project)
            tx.do("EXPIRE", key, KEEP_UNUSED)

    def add_progress(self, tx: Transaction, turn: str, status: Card, changed: Iterable[Step] = ()) -> None:
        """How a running turn stands, so that any gateway can show it. All of it must be masked already."""
        tx.put(f"status:{turn}", status, KEEP_PROGRESS)
        for step in changed:
            tx.append(f"steps:{turn}", step, newest=2 * MAX_STEPS, keep=KEEP_PROGRESS)

    async def status_of(self, turn: str) -> Card | None:
        return await self._store.get(Card, f"status:{turn}")

    async def steps_so_far(self, turn: str) -> list[Step]:
        """Of a running turn, each as it is now."""
        return list({step.id: step for step in await self._store.get_list(Step, f"steps:{turn}")}.values())

    async def ended(self) -> list[Ended]:
        """Of all sessions, the oldest first."""
        return await self._store.get_list(Ended, "ended")

    async def cost_by_project(self, day: str = "ever") -> dict[str, float]:
        """What belongs to no project is under the empty name."""
        return await self._amounts(f"project-cost:{day}")

    async def projects_with_estimates(self, day: str = "ever") -> set[str]:
        return set(await self._store.redis.smembers(f"estimated:{day}"))

    async def turns(self, session: str, last: int = 0) -> list[PastTurn]:
        """The oldest first; without `last`, all that are kept."""
        return await self._store.get_list(PastTurn, f"history:{session}", -last)

    async def turn(self, session: str, id: str) -> PastTurn | None:
        """Looked for from the latest back, since a long history is costly to read whole."""
        end = -1
        while page := await self._store.get_list(PastTurn, f"history:{session}", end - PAGE + 1, end):
            if found := next((turn for turn in page if turn.id == id), None):
                return found
            if len(page) < PAGE:
                break
            end -= PAGE
        return None

    async def cost_of(self, session: str) -> float:
        return float(await self._store.redis.hget(f"cost:{session}", "total") or 0)

    async def last(self, session: str) -> PastTurn | None:
        return next(iter(await self.turns(session, last=1)), None)

    async def cost_by_session(self, day: str) -> dict[str, float]:
        return await self._amounts(f"cost:{day}")

    def day(self, moment: float) -> str:
        return datetime.fromtimestamp(moment, self._zone).date().isoformat()

    def today(self) -> str:
        return self.day(time.time())

    async def _amounts(self, key: str) -> dict[str, float]:
        return {name: float(amount) for name, amount in (await self._store.redis.hgetall(key)).items()}
