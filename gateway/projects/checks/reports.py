"""Telling of a result: in the footer of the answer that it is about, and in one message unless it is a pass."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from bindings.ids import Conversation, derive_id
from bindings.sessions import Session
from bindings.store import Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels
from gateway.contracts.errors import Refused
from gateway.projects.checks.cards import footnote, result_card
from gateway.projects.checks.queue import Job, last_turn
from gateway.projects.checks.results import Result, Results
from gateway.projects.checks.trees import Tree
from gateway.state.outbox import KEEP_UNFINISHED, Envelope, Outbox
from gateway.toolkit.components import Component

TIME_TO_EDIT = 60


@dataclass(frozen=True)
class Finding:
    tree: Tree
    result: Result
    is_alone: bool
    """No other repository in the session's folder has a check."""
    is_as_answered: bool = True
    """No file has been edited or deleted since the turn."""


class Reports(Component):
    _channels: Channels
    _outbox: Outbox
    _results: Results

    async def tell(self, tx: Transaction, session: Session, jobs: Sequence[Job], finding: Finding) -> None:
        """Of several turns, only the last left the files that were checked. Doing it twice is the same as once."""
        tree, result = finding.tree, finding.result
        await self.annotate(tx, jobs, finding)
        askers = {job.asker: job for job in jobs if job.asker}
        card = result_card(session, tree, result, await self._results.output(tree, result))
        answered = {answer.conversation: job for job in jobs for answer in job.answers}
        for place, job in (answered | askers).items():
            if place in askers or await self._is_news(place, jobs, finding):
                # All who waited for this run share a message. A result from before is news again for a later turn.
                id = derive_id("check", result.id, job.id if job.at > result.at else "", place.key)
                with tx.once(id, KEEP_UNFINISHED):
                    self._outbox.show(tx, Envelope(id=id, conversation=place, session=session.key), card)
            self._results.note_told(tx, place, tree, result)

    async def _is_news(self, place: Conversation, jobs: Sequence[Job], finding: Finding) -> bool:
        """A pass is, only if it ends bad news and no footer there can show it."""
        before = await self._results.bad_news_in(place, finding.tree)
        if finding.result.verdict != "passed":
            return finding.result.verdict == "failed" or before != finding.result.cause
        turn, channel = last_turn(jobs), self._channels.get(place.channel)
        if not (before and turn and channel):
            return False
        can_edit = channel.abilities.edits and time.time() - turn.at < channel.abilities.edit_window - TIME_TO_EDIT
        return not (can_edit and finding.is_as_answered and place in [each.conversation for each in turn.answers])

    async def annotate(self, tx: Transaction, jobs: Sequence[Job], finding: Finding) -> None:
        verdict = finding.result.verdict if finding.is_as_answered else "stale"
        for answer in _last_answers(jobs):
            await self._outbox.add_to_footer(tx, answer, footnote(finding.tree, verdict, is_alone=finding.is_alone))

    async def tell_unread(self, tx: Transaction, session: Session, jobs: Sequence[Job], error: Refused) -> None:
        card = Card(text=f"⚠️ The check is unknown, as the files cannot be read. {error}")
        for answer in _last_answers(jobs):
            await self._outbox.add_to_footer(tx, answer, "check unknown")
        for job in jobs:
            if job.asker:
                self._outbox.show(tx, Envelope(id=job.id, conversation=job.asker, session=session.key), card)


def _last_answers(jobs: Sequence[Job]) -> tuple[Envelope, ...]:
    return turn.answers if (turn := last_turn(jobs)) else ()
