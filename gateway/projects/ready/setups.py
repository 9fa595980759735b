"""How each builder's setup stands. Its prompts wait while that runs, and after a failure until a person decides."""

import time
from collections.abc import Sequence

from bindings.ids import Conversation, derive_id
from bindings.records import Guarded, Text, Value
from bindings.sessions import Session
from bindings.store import Store, Transaction
from gateway.contracts.cards import Action
from gateway.projects.names import as_argument
from gateway.projects.ready.repos import RepoStore
from gateway.projects.ready.worktrees import Checkout
from gateway.sessions.holds import Hold, Holds
from gateway.sessions.queue import TurnQueue
from gateway.state.outbox import Envelope
from gateway.state.queues import KEEP_UNTOUCHED, Queue
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code


class Failure(Value):
    checkout: Checkout
    told: Text
    """For the builder, if it is handed over."""


class Setup(Guarded):
    id: str
    builder: Text
    places: tuple[Conversation, ...]
    """The first has the status. All hear of a failure."""
    began_at: float
    left: tuple[Checkout, ...] = ()
    """It runs while there are any, in the first."""
    failed: tuple[Failure, ...] = ()
    tries: int = 0
    """Of the first that is left."""

    def envelope(self, session: Session, place: Conversation, *what: object) -> Envelope:
        return Envelope(id=derive_id(self.id, "setup", place.key, *what), conversation=place, session=session.key)

    def command(self, action: str = "") -> str:
        return " ".join(filter(None, ["setup", action, as_argument(self.builder)]))

    @property
    def choices(self) -> tuple[Action, ...]:
        """After a failure."""
        return (
            Action(label="Retry", command=self.command(), style="primary"),
            Action(label="Hand to builder", command=self.command("fix")),
            Action(label="Go on without", command=self.command("skip")),
        )


class Setups(Component):
    _store: Store
    _turns: TurnQueue
    _holds: Holds
    _repos: RepoStore

    def __post_init__(self) -> None:
        self.queue = Queue(self._store, "setups")

    async def of(self, builder: str) -> Setup | None:
        return await self._store.get(Setup, _key(builder))

    async def running(self, builder: str) -> Setup | None:
        return setup if builder and (setup := await self.of(builder)) and setup.left else None

    async def begin(
        self,
        tx: Transaction,
        id: str,
        session: Session,
        checkouts: Sequence[Checkout],
        places: Sequence[Conversation],
        *,
        is_new: bool = False,
    ) -> bool:
        """For those that have a command, and any that failed before. False if that leaves nothing more to run."""
        stored, repos = await self.of(session.name), await self._repos.read()
        before = None if is_new else stored  # a new builder inherits nothing from an old one with its name
        running = before.left if before else ()
        wanted = dict.fromkeys([*checkouts, *(failure.checkout for failure in (before.failed if before else ()))])
        more = tuple(each for each in wanted if each not in running and repos.of(each.repo).setup)
        if not (more or stored):
            return False
        setup = Setup(id=id, builder=session.name, places=tuple(dict.fromkeys(places)), began_at=time.time())
        setup = (before if before and running else setup).but(left=(*running, *more), failed=())
        tx.do("DEL", _stop_key(session.name))
        await self.change(tx, session, stored, setup)
        return bool(more)

    async def change(self, tx: Transaction, session: Session, before: Setup | None, setup: Setup) -> None:
        """Its place in the queue and its hold on the session's prompts follow from what it has become."""
        name = setup.builder
        tx.expect("GET", _key(name), equals=before.stored if before else "")
        tx.put(_key(name), setup, KEEP_UNTOUCHED)
        if setup.left:
            with tx.when("EXISTS", self.queue.key(name), equals=0):
                self.queue.push(tx, name, name)
                self._holds.hold(tx, session, "setup", Hold(reason="Waiting for the builder's setup."))
            return
        self.queue.remove(tx, name, name)
        if setup.failed and await self._turns.turns(session):
            choices = f"Use {code('!' + setup.command())} or {code('!' + setup.command('skip'))}."
            hold = Hold(reason=f"The builder's setup did not finish. {choices}", yields_after=time.time())
            self._holds.hold(tx, session, "setup", hold)
        else:
            self._holds.release(tx, session, "setup")
        if not setup.failed:
            tx.do("DEL", _key(name))

    def forget(self, tx: Transaction, builder: str) -> None:
        tx.do("DEL", _key(builder))
        self.queue.remove(tx, builder, builder)

    def ask_to_stop(self, tx: Transaction, builder: str, by: str) -> None:
        """It does nothing to one that is not running."""
        with tx.when("EXISTS", self.queue.key(builder), equals=1):
            tx.put(_stop_key(builder), by, KEEP_UNTOUCHED)
            self.queue.wake(tx, builder)

    async def stopped_by(self, builder: str) -> str:
        return str(await self._store.redis.get(_stop_key(builder)) or "")


def _key(builder: str) -> str:
    return f"setup:{builder}"


def _stop_key(builder: str) -> str:
    return f"setup-stop:{builder}"
