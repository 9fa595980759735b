"""The sessions that Patchbay knows, and what people chose for each."""

import time
from typing import Literal

from bindings.records import Record, Text, Value
from bindings.store import DAY, Store, Transaction

KEEP_UNUSED = 400 * DAY
"""Limit (operations, seconds): How long an unused session is kept, with its bindings, costs and approvals."""
MAX_LISTED = 50_000
"""Limit (operations): Sessions that `!sessions` can find. The oldest drop out."""


class Session(Record):
    """One line of work in an agent. It has our own key, so it can be bound and queued for while the agent is down."""

    key: str
    agent: str
    folder: str
    title: Text = ""
    started_by: str = ""
    """A person's id."""
    remote_id: str = ""
    """The agent's id for it; empty until the first prompt creates it there."""
    cursor: str = ""
    """How far the agent's stored messages have been reported, in the agent's own terms."""
    model: str = ""
    usual_model: str = ""
    """The agent's default for it, from when that is at a limit until it has been used again."""
    mode: str = ""
    """Which of the agent's own sub-personalities answers, such as OpenCode's `build` or `plan`."""
    kind: Literal["plain", "builder", "orchestrator", "assistant", "drafter"] = "plain"
    name: str = ""
    """What a builder, a drafter or the orchestrator is called, where it speaks beside others."""
    project: str = ""
    brief: Text = ""
    """Standing instructions, given with every prompt so that they outlast compaction."""
    only_file: Text = ""
    """If set, it should run no command and change nothing but this, which is a path from its folder."""
    options: Text = ""
    """For the agent's own use: what the command that started it chose."""
    context_of: str = ""
    """Tells apart the agent's sessions behind this one: an assistant's by person and role, a builder's by `!new`."""
    fresh_from: str = ""
    """When `!new` was sent to a builder, until that has taken effect."""
    earlier: str = ""
    """The agent's ids for it from before each `!new`, the oldest first, with spaces between."""
    closed: Text = ""
    """Why it takes no prompts, in Markdown."""

    @property
    def label(self) -> str:
        """What lists call it."""
        return self.name or self.title

    @property
    def own_model(self) -> str:
        """What its prompts ask for, unless that is at a limit."""
        return self.model or self.usual_model

    @classmethod
    def from_fields(cls, fields: dict[str, str]) -> "Session | None":
        return cls.model_validate(fields) if "key" in fields else None


class SessionSummary(Value):
    """A session as its agent lists it."""

    remote_id: str
    folder: str
    title: Text
    updated_at: float


class SessionStore:
    """Each is a hash, so that a command and a turn can change different fields at once."""

    def __init__(self, store: Store) -> None:
        self._redis = store.redis

    async def get(self, key: str) -> Session | None:
        return Session.from_fields(await self._redis.hgetall(session_key(key)))

    async def key_of(self, agent: str, remote_id: str) -> str | None:
        key: str | None = await self._redis.get(f"remote:{agent}:{remote_id}")
        return key

    async def recent(self, count: int, started_by: str = "") -> list[Session]:
        keys = await self._redis.zrevrange(f"sessions:{started_by}", 0, count - 1)
        return [session for key in keys if (session := await self.get(key))]

    async def last_used(self, count: int) -> list[tuple[Session, float]]:
        """Each with when that was, the latest first."""
        ranked = await self._redis.zrevrange("sessions:", 0, count - 1, withscores=True)
        return [(session, at) for key, at in ranked if (session := await self.get(key))]

    def add(self, tx: Transaction, session: Session) -> None:
        self.update(tx, session, **session.model_dump())

    def update(self, tx: Transaction, session: Session, /, **changes: str) -> Session:
        """Store these fields and count the session as used now."""
        session = session.but(**changes)
        for field, value in changes.items():
            tx.do("HSET", session_key(session.key), field, value)
        tx.do("EXPIRE", session_key(session.key), KEEP_UNUSED)
        if session.remote_id:
            tx.put(f"remote:{session.agent}:{session.remote_id}", session.key, KEEP_UNUSED)
        for starter in {"", session.started_by}:
            tx.rank(f"sessions:{starter}", session.key, time.time(), highest=MAX_LISTED)
        return session

    def move(self, tx: Transaction, session: Session, agent: str) -> Session:
        """To a new session of another agent. Its queue must be empty, since each agent has its own."""
        tx.do("DEL", f"remote:{session.agent}:{session.remote_id}")
        return self.update(tx, session, agent=agent, remote_id="", cursor="", model="", mode="")

    def expect_cursor(self, tx: Transaction, session: Session) -> None:
        tx.expect("HGET", session_key(session.key), "cursor", equals=session.cursor)

    def expect_fresh_from(self, tx: Transaction, session: Session) -> None:
        tx.expect("HGET", session_key(session.key), "fresh_from", equals=session.fresh_from)


def session_key(key: str) -> str:
    return f"session:{key}"
