"""What is kept of a turn that has ended. No feature that helps to keep it can hold the turn up."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

import structlog

from bindings.sessions import Session
from bindings.store import Transaction
from gateway.contracts.agent import Snapshot
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.settings import Budget
from gateway.projects.changes.footprints import Footprints
from gateway.projects.transfer.uploads import without_uploads
from gateway.sessions.history import Cost, PastTurn
from gateway.sessions.progress import MAX_STEPS, Progress
from gateway.sessions.turn import Ending, Turn
from gateway.spending.pricing import estimate
from gateway.state.faults import contained
from gateway.state.tasks import together

log = structlog.get_logger()


def cost_of(budget: Budget, progress: Progress, snapshot: Snapshot | None = None) -> Cost:
    unpriced = progress.unpriced | dict(snapshot.unpriced if snapshot else ())
    return Cost(max(progress.cost, snapshot.cost if snapshot else 0), estimate(unpriced.values(), budget))


async def measured(footprints: Footprints, session: Session, turn: Turn, snapshot: Snapshot) -> Snapshot:
    snapshot = without_uploads(snapshot)
    with optional(turn):
        return await footprints.measure(session, turn, snapshot)
    return snapshot


def past_turn(turn: Turn, ending: Ending, snapshot: Snapshot, cost: Cost) -> PastTurn:
    """It is not masked yet."""
    return PastTurn(
        id=turn.id,
        author=turn.author,
        prompt=turn.prompt.text,
        started_at=turn.started_at,
        ended_at=time.time(),
        ending=ending,
        answer=snapshot.answer,
        steps=snapshot.steps[-MAX_STEPS:],
        changes=snapshot.changes,
        caveat=snapshot.caveat,
        remark=snapshot.remark,
        cost=cost.dollars,
        estimated=cost.estimated,
        context=snapshot.context,
    )


async def add_each(tx: Transaction, turn: Turn, *features: Callable[[Transaction], Awaitable[None]]) -> None:
    """They read side by side, and what they write is added in order. One that fails adds nothing."""

    async def written_by(feature: Callable[[Transaction], Awaitable[None]]) -> Transaction:
        with optional(turn):
            await feature(own := Transaction())
            return own
        return Transaction()

    for own in await together(*map(written_by, features)):
        tx.expectations += own.expectations
        tx.steps += own.steps


@contextmanager
def optional(turn: Turn) -> Iterator[None]:
    try:
        with contained("a feature"):
            yield
    except (Refused, Unavailable) as error:
        log.warning("passed over a feature", turn=turn.id, cause=str(error))
