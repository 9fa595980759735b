"""What is kept of a turn that has ended, and the hooks that help to keep it. None of them can hold the turn up."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from bindings.sessions import Session
from bindings.store import Transaction
from gateway.app.core import Core
from gateway.contracts.agent import Snapshot
from gateway.contracts.errors import Refused, Unavailable
from gateway.sessions.history import PastTurn
from gateway.sessions.progress import MAX_STEPS, Progress
from gateway.sessions.turn import Ending, Turn
from gateway.spending.pricing import Cost, estimate
from gateway.state.faults import contained

log = structlog.get_logger()


def cost_of(core: Core, progress: Progress, snapshot: Snapshot | None = None) -> Cost:
    unpriced = progress.unpriced | dict(snapshot.unpriced if snapshot else ())
    return Cost(max(progress.cost, snapshot.cost if snapshot else 0), estimate(unpriced.values(), core.settings.budget))


async def announce(core: Core, session: Session, turn: Turn) -> None:
    for note in core.hooks.before_send:
        with _optional(turn):
            await note(session, turn)


async def corrected(core: Core, session: Session, turn: Turn, snapshot: Snapshot) -> Snapshot:
    for correct in core.hooks.on_ending:
        with _optional(turn):
            snapshot = await correct(session, turn, snapshot)
    return snapshot


def past_turn(core: Core, turn: Turn, ending: Ending, snapshot: Snapshot, cost: Cost) -> PastTurn:
    """`ending` and `snapshot` must be masked already."""
    return PastTurn(
        id=turn.id,
        author=turn.author,
        prompt=core.mask(turn.prompt.text),
        started_at=turn.started_at,
        ended_at=time.time(),
        ending=ending,
        answer=snapshot.answer,
        steps=snapshot.steps[-MAX_STEPS:],
        changes=snapshot.changes,
        cost=cost.dollars,
        estimated=cost.estimated,
        context=snapshot.context,
    )


async def follow_up(core: Core, tx: Transaction, session: Session, turn: Turn, past: PastTurn) -> None:
    for hook in core.hooks.after_turn:
        with _optional(turn):
            await hook(own := Transaction(), session, turn, past)
            tx.expectations += own.expectations
            tx.steps += own.steps


@contextmanager
def _optional(turn: Turn) -> Iterator[None]:
    try:
        with contained("a hook"):
            yield
    except (Refused, Unavailable) as error:
        log.warning("passed over a hook", turn=turn.id, cause=str(error))
