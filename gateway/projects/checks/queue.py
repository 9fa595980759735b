"""The checks that are due. Each session has a lane."""

import time
from collections.abc import Iterable, Sequence

from bindings.ids import Conversation
from bindings.records import Guarded, Text
from bindings.sessions import Session
from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card
from gateway.projects.changes.footprints import only_looked
from gateway.projects.checks.cards import hint
from gateway.projects.checks.results import Result, result_for
from gateway.projects.checks.trees import Tree, Trees
from gateway.sessions.agents import Agents
from gateway.sessions.history import PastTurn
from gateway.sessions.turn import Turn
from gateway.state.activity import note_activity
from gateway.state.outbox import Envelope, Outbox
from gateway.state.queues import Queue
from gateway.toolkit.components import Component

MAX_JOBS, MAX_PATHS = 100, 500


class Job(Guarded):
    """A turn that has ended, or a `!check`."""

    id: str
    at: float
    answers: tuple[Envelope, ...] = ()
    paths: tuple[Text, ...] = ()
    """Enough of what the turn changed to tell the repositories."""
    is_unsure: bool = False
    """Git could not tell all that it changed."""
    asker: Conversation | None = None
    repos: tuple[Text, ...] = ()
    """The folders of those that were asked for."""
    again: bool = False

    def concerns(self, session: Session, tree: Tree, results: Sequence[Result]) -> bool:
        """A builder answers for all its files, also those that changed where the turn's footer does not look."""
        if self.asker:
            return tree.folder in self.repos
        is_own = session.kind == "builder"
        before = self.before(results)
        is_behind = bool(before or self.is_unsure) and not result_for(tree, before)
        may_have_changed = not tree.is_whole and (is_own or tree.part == ".")
        return tree.holds_any(self.paths) or (is_own and is_behind) or may_have_changed

    def before(self, results: Sequence[Result]) -> list[Result]:
        """Without its own, which may be stored and not yet told."""
        return [each for each in results if each.at < self.at]

    def is_met_by(self, result: Result | None) -> bool:
        if result and self.again:
            return result.began_at >= self.at
        return result is not None and (result.lasts or result.at >= self.at)


def last_turn(jobs: Sequence[Job]) -> Job | None:
    return next((job for job in reversed(jobs) if not job.asker), None)


class CheckQueue(Component):
    _store: Store
    _outbox: Outbox
    _agents: Agents
    _trees: Trees

    def __post_init__(self) -> None:
        self.queue = Queue(self._store, "checks")

    async def notice(
        self, tx: Transaction, session: Session, turn: Turn, past: PastTurn, audience: Iterable[Conversation]
    ) -> None:
        """Of a turn that ends in `tx`."""
        may_have_written = past.changes or not only_looked(past.steps)
        if may_have_written and self._agents.can_reach_files_of(session) and await self._trees.commands():
            answers = tuple(turn.envelope("ending", place) for place in audience)
            paths = tuple(dict.fromkeys(_start_of(file.path) for file in past.changes))[:MAX_PATHS]
            job = Job(id=turn.id, at=time.time(), answers=answers, paths=paths, is_unsure=bool(past.caveat))
            self.add(tx, session, job)

    def add(self, tx: Transaction, session: Session, job: Job) -> None:
        self.queue.push(tx, session.key, job.to_json())
        tx.do("LTRIM", self.queue.key(session.key), -MAX_JOBS, -1)

    async def drop(self, tx: Transaction, session: Session, *, but_for: Conversation | None = None) -> None:
        """Ends its running check, and forgets those that wait. Whoever was promised a result hears of it."""
        card = Card(text=f"⏹ The check that you asked for was stopped. See how it stands with {hint(session)}.")
        for place, job in {job.asker: job for job in await self.jobs(session.key)}.items():
            if place and place != but_for:
                self._outbox.show(tx, Envelope(id=job.id, conversation=place, session=session.key), card)
        tx.do("DEL", self.queue.key(session.key))
        self.queue.remove(tx, session.key, "")
        self.queue.wake(tx, session.key)

    async def jobs(self, session: str) -> list[Job]:
        return await self._store.get_list(Job, self.queue.key(session))

    def note_in_line(self, tx: Transaction, session: Session, *, waits: bool) -> None:
        """Whether its check waits for those of other sessions."""
        tx.put(_line_key(session), "1" * waits, DAY)
        note_activity(tx, session=session.key)

    async def is_in_line(self, session: Session) -> bool:
        return bool(await self._store.redis.get(_line_key(session)))


def _start_of(path: str) -> str:
    """A repository lies at most two folders deep."""
    return path if path.startswith("/") else "/".join(path.split("/")[:2])


def _line_key(session: Session) -> str:
    return f"check-waits:{session.key}"
