"""Telling of a result: in the footer of the answer that it is about, and in one message unless it is a pass."""

from collections.abc import Sequence
from dataclasses import dataclass

from bindings.ids import derive_id
from bindings.sessions import Session
from bindings.store import Transaction
from gateway.contracts.cards import Card
from gateway.contracts.errors import Refused
from gateway.projects.checks.cards import footnote, result_card
from gateway.projects.checks.queue import Job
from gateway.projects.checks.results import Result, Results
from gateway.projects.checks.trees import Tree
from gateway.state.outbox import KEEP_UNFINISHED, Envelope, Outbox
from gateway.toolkit.components import Component


@dataclass(frozen=True)
class Finding:
    tree: Tree
    result: Result
    is_alone: bool
    """No other repository in the session's folder has a check."""
    is_as_answered: bool = True
    """No file has been edited or deleted since the turn."""
    is_repeat: bool = False
    """The check before it was unknown for the same cause."""


class Reports(Component):
    _outbox: Outbox
    _results: Results

    async def tell(self, tx: Transaction, session: Session, jobs: Sequence[Job], finding: Finding) -> None:
        """Of several turns, only the last left the files that were checked. Doing it twice is the same as once."""
        tree, result = finding.tree, finding.result
        told = [(job, job.asker) for job in jobs if job.asker]
        for job in [job for job in jobs if not job.asker][-1:]:
            await self.annotate(tx, job, finding)
            if result.verdict != "passed" and not finding.is_repeat:
                told += [(job, answer.conversation) for answer in job.answers]
        if not told:
            return
        card = result_card(session, tree, result, await self._results.output(tree, result))
        for job, place in told:
            # All who waited for this run share a message. A result from before is news again for a later turn.
            id = derive_id("check", result.id, job.id if job.at > result.at else "", place.key)
            with tx.once(id, KEEP_UNFINISHED):
                self._outbox.show(tx, Envelope(id=id, conversation=place, session=session.key), card)

    async def annotate(self, tx: Transaction, job: Job, finding: Finding) -> None:
        verdict = finding.result.verdict if finding.is_as_answered else "stale"
        for answer in job.answers:
            await self._outbox.add_to_footer(tx, answer, footnote(finding.tree, verdict, is_alone=finding.is_alone))

    async def tell_unread(self, tx: Transaction, session: Session, jobs: Sequence[Job], error: Refused) -> None:
        card = Card(text=f"⚠️ The check is unknown, as the files cannot be read. {error}")
        for answer in jobs[-1].answers:
            await self._outbox.add_to_footer(tx, answer, "check unknown")
        for job in jobs:
            if job.asker:
                self._outbox.show(tx, Envelope(id=job.id, conversation=job.asker, session=session.key), card)
