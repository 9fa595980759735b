"""What a turn had done before a limit cut it off. The agent reports each prompt by itself, and a turn ends once."""

from bindings.records import Record
from bindings.store import Store, Transaction
from gateway.contracts.agent import Snapshot
from gateway.sessions.progress import MAX_STEPS
from gateway.sessions.turn import Turn
from gateway.state.queues import KEEP_UNTOUCHED
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import paragraphs
from gateway.toolkit.steps import added_up, cut_short


class _Work(Record):
    snapshot: Snapshot


class EarlierWork(Component):
    _store: Store

    async def of(self, turn: Turn) -> Snapshot | None:
        stored = await self._store.get(_Work, _key(turn)) if turn.sequel else None
        return stored.snapshot if stored else None

    def keep(self, tx: Transaction, turn: Turn, snapshot: Snapshot) -> None:
        tx.put(_key(turn), _Work(snapshot=snapshot), KEEP_UNTOUCHED)

    def forget(self, tx: Transaction, turn: Turn) -> None:
        if turn.sequel:
            tx.do("DEL", _key(turn))


def cut_off(snapshot: Snapshot, cost: float) -> Snapshot:
    """All of a turn's work so far, to keep. Its calls count as one from now on."""
    steps = cut_short(snapshot.steps)
    return snapshot.but(steps=steps[-MAX_STEPS:], cost=cost, calls=(("earlier", cost),), limit=None, error="", asks=())


def joined(earlier: Snapshot | None, latest: Snapshot) -> Snapshot:
    """The state is the latest prompt's, and the work is that of all."""
    if not earlier:
        return latest
    return latest.but(
        answer=paragraphs(earlier.answer, latest.answer),
        steps=tuple({step.id: step for step in (*earlier.steps, *latest.steps)}.values()),
        changes=added_up((*earlier.changes, *latest.changes)),
        caveat=latest.caveat or earlier.caveat,
        remark=latest.remark or earlier.remark,
        cost=earlier.cost + latest.cost,
        calls=earlier.calls + latest.calls,
        unpriced=earlier.unpriced + latest.unpriced,
        context=latest.context or earlier.context,
    )


def _key(turn: Turn) -> str:
    return f"earlier-work:{turn.id}"
