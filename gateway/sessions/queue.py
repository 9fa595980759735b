"""Each session's prompts, in order. The turn at the head stays there until it has ended."""

from collections.abc import Sequence

from bindings.records import Record
from bindings.sessions import Session, SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.cards import Draft, File
from gateway.contracts.channel import Inbound
from gateway.sessions.agents import Agents
from gateway.sessions.drafts import draft_of
from gateway.sessions.turn import Stop, Turn
from gateway.state.queues import KEEP_UNTOUCHED, Queue
from gateway.state.threads import Threads
from gateway.state.wakeups import wake
from gateway.toolkit.commands import parse_command
from gateway.toolkit.components import Component


class _Files(Record):
    files: tuple[File, ...]


class Source(Record):
    """The message that queued a turn, kept until that has ended."""

    session: str
    turn: str
    message: Inbound


class TurnQueue(Component):
    _store: Store
    _agents: Agents
    _sessions: SessionStore
    _threads: Threads

    def of_agent(self, agent: str) -> Queue:
        return Queue(self._store, f"turns:{agent}")

    async def turns(self, session: Session) -> list[Turn]:
        return await self.at(session.agent, session.key)

    async def at(self, agent: str, key: str) -> list[Turn]:
        """For whoever has not read the session yet."""
        return await self._store.get_list(Turn, self.of_agent(agent).key(key))

    async def head(self, session: Session) -> Turn | None:
        return next(iter(await self._store.get_list(Turn, self._key(session), 0, 0)), None)

    async def visible(self, session: Session | None) -> list[Turn]:
        """Without housekeeping."""
        return [turn for turn in await self.turns(session) if not turn.unseen] if session else []

    async def going(self, session: Session) -> list[Turn]:
        """Those that run, or will without anyone's say."""
        return [turn for turn in await self.turns(session) if not turn.parked_by]

    async def busy(self) -> list[Session]:
        """Every session that has a turn."""
        keys = [key for agent in self._agents for key in await self.of_agent(agent).lanes()]
        return [session for key in keys if (session := await self._sessions.get(key))]

    async def files(self, turn: Turn) -> tuple[File, ...]:
        stored = await self._store.get(_Files, f"files:{turn.id}") if turn.files else None
        return stored.files if stored else ()

    async def source(self, channel: str, message_id: str) -> Source | None:
        return await self._store.get(Source, _source_key(channel, message_id))

    async def message_of(self, turn: Turn) -> Inbound | None:
        source = await self.source(turn.origin.channel, turn.cause) if turn.origin else None
        return source.message if source and source.turn == turn.id else None

    async def draft_of(self, turn: Turn) -> Draft:
        """Call it while the turn is queued."""
        message, prompt = await self.message_of(turn), turn.prompt
        if message and parse_command(message.text):
            return draft_of(message)
        text = {"command": f"!{prompt.text}", "compact": "!compact"}.get(prompt.kind, prompt.text)
        files = message.attachments if message else await self.files(turn)
        return Draft(text=text, files=tuple(file.name for file in files))

    async def stop_of(self, turn: Turn) -> Stop | None:
        return await self._store.get(Stop, f"stop:{turn.id}")

    async def holds(self, turn_id: str) -> bool:
        return bool(await self._store.redis.exists(f"unended:{turn_id}"))

    def add(self, tx: Transaction, session: Session, turn: Turn, files: Sequence[File] = ()) -> None:
        tx.put(f"unended:{turn.id}", session.key, KEEP_UNTOUCHED)
        if files:
            tx.put(f"files:{turn.id}", _Files(files=tuple(files)), KEEP_UNTOUCHED)
        self.of_agent(session.agent).push(tx, session.key, turn.to_json(), first=turn.state == "running")

    def move(
        self, tx: Transaction, session: Session, turn: Turn, before: Turn | None = None, **changes: object
    ) -> Turn:
        """To the back, or else ahead of `before`."""
        queue, moved = self.of_agent(session.agent), turn.but(**changes).to_json()
        for each in filter(None, [turn, before]):
            queue.expect_in(tx, session.key, each.stored)
        tx.do("LREM", self._key(session), 1, turn.stored)
        if before:
            tx.do("LINSERT", self._key(session), "BEFORE", before.stored, moved)
            self.wake(tx, session)
        else:
            queue.push(tx, session.key, moved)
        return Turn.from_json(moved)

    def keep_message(self, tx: Transaction, turn: Turn, message: Inbound) -> None:
        source = Source(session=turn.session, turn=turn.id, message=message)
        tx.put(_source_key(message.conversation.channel, message.id), source, KEEP_UNTOUCHED)

    def expect_at(self, tx: Transaction, session: Session, position: int, turn: Turn | None) -> None:
        tx.expect("LINDEX", self._key(session), position, equals=turn.stored if turn else "")

    def expect_unended(self, tx: Transaction, session: Session, turn: Turn) -> None:
        tx.expect("GET", f"unended:{turn.id}", equals=session.key)

    def change_head(self, tx: Transaction, session: Session, turn: Turn, **changes: object) -> Turn:
        self.expect_at(tx, session, 0, turn)
        changed = turn.but(**changes).to_json()
        tx.do("LSET", self._key(session), 0, changed)
        return Turn.from_json(changed)

    def reword(self, tx: Transaction, session: Session, position: int, turn: Turn, text: str) -> None:
        self.expect_at(tx, session, position, turn)
        tx.do("LSET", self._key(session), position, turn.but(prompt=turn.prompt.but(text=text)).to_json())

    def remove(self, tx: Transaction, session: Session, turn: Turn, *, has_joined: bool = False) -> None:
        """One that `has_joined` the running turn has reached the agent, though it never ran."""
        self.of_agent(session.agent).remove(tx, session.key, turn.stored)
        tx.do("DEL", f"files:{turn.id}", f"stop:{turn.id}", f"unended:{turn.id}")
        if turn.origin:
            tx.do("DEL", _source_key(turn.origin.channel, turn.cause))
        if turn.origin and turn.has_thread and not (turn.has_arrived or has_joined):
            self._threads.forget_given(tx, turn.origin, session.key)
        self.wake(tx, session)

    def ask_to_stop(self, tx: Transaction, session: Session, turn: Turn, stop: Stop) -> None:
        tx.put(f"stop:{turn.id}", stop, KEEP_UNTOUCHED)
        self.wake(tx, session)

    def wake(self, tx: Transaction, session: Session) -> None:
        self.of_agent(session.agent).wake(tx, session.key)

    def look_outside(self, tx: Transaction, session: Session) -> None:
        """Have its worker check for a turn that was started in the agent's own interface."""
        wake(tx, outside_topic(session.agent), session.remote_id)

    def _key(self, session: Session) -> str:
        return self.of_agent(session.agent).key(session.key)


def _source_key(channel: str, message_id: str) -> str:
    return f"source:{channel}:{message_id}"


def outside_topic(agent: str) -> str:
    return f"outside:{agent}"
