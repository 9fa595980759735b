"""The checks that are due. Each session has a lane."""

import time
from collections.abc import Iterable, Sequence

from bindings.ids import Conversation, derive_id
from bindings.records import Guarded, Text
from bindings.sessions import Session
from bindings.store import Store, Transaction
from gateway.projects.changes.footprints import only_looked
from gateway.projects.checks.results import Result, result_for
from gateway.projects.checks.trees import Tree, Trees
from gateway.sessions.agents import Agents
from gateway.sessions.history import PastTurn
from gateway.sessions.turn import Turn
from gateway.state.outbox import Envelope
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
    asker: Conversation | None = None
    repos: tuple[Text, ...] = ()
    """The folders of those that were asked for."""
    again: bool = False

    def concerns(self, session: Session, tree: Tree, results: Sequence[Result]) -> bool:
        """A builder answers for all its files, also those that changed where the turn's footer does not look."""
        if self.asker:
            return tree.folder in self.repos
        is_own = session.kind == "builder"
        is_behind = bool(results) and not result_for(tree, results)
        may_have_changed = not tree.is_whole and (is_own or tree.part == ".")
        return tree.holds_any(self.paths) or (is_own and is_behind) or may_have_changed

    def is_met_by(self, result: Result | None) -> bool:
        if result and self.again:
            return result.began_at >= self.at
        return result is not None and (result.lasts or result.at >= self.at)


class CheckQueue(Component):
    _store: Store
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
            self.add(tx, session, Job(id=turn.id, at=time.time(), answers=answers, paths=paths))

    def add(self, tx: Transaction, session: Session, job: Job) -> None:
        self.queue.push(tx, session.key, job.to_json())
        tx.do("LTRIM", self.queue.key(session.key), -MAX_JOBS, -1)

    def drop(self, tx: Transaction, session: Session) -> None:
        """Ends its running check, and forgets those that wait."""
        tx.do("DEL", self.queue.key(session.key))
        self.queue.remove(tx, session.key, "")
        self.queue.wake(tx, session.key)

    async def jobs(self, session: str) -> list[Job]:
        return await self._store.get_list(Job, self.queue.key(session))

    def mark_running(self, tx: Transaction, tree: Tree, seconds: float) -> None:
        tx.put(_running_key(tree), "1", int(seconds) + 60)

    def mark_ended(self, tx: Transaction, tree: Tree) -> None:
        tx.do("DEL", _running_key(tree))

    async def is_running(self, tree: Tree) -> bool:
        return bool(await self._store.redis.exists(_running_key(tree)))


def _start_of(path: str) -> str:
    """A repository lies at most two folders deep."""
    return path if path.startswith("/") else "/".join(path.split("/")[:2])


def _running_key(tree: Tree) -> str:
    return f"checking:{derive_id(tree.folder)}"
