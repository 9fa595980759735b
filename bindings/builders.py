"""The builders in force, and the chats that an owner gave to projects and categories."""

from bindings.bindings import Trigger
from bindings.ids import Conversation
from bindings.records import Record, Text
from bindings.store import Store, Transaction


class Builder(Record):
    name: Text
    """Of its folder in `.builders/`."""
    project: str
    """Empty for one that was made by hand and fits no project."""
    session: str
    home: Conversation
    """Where news of it goes while no conversation is bound to it."""
    stopped: bool = False


class ChatAssignment(Record):
    """A chat that an owner gave to a project, to a category, or to a builder that has no project."""

    conversation: Conversation
    trigger: Trigger = "all"
    project: str = ""
    builder: Text = ""
    category: Text = ""
    by: str = ""
    """The id of the owner who gave it."""


class BuilderStore:
    def __init__(self, store: Store) -> None:
        self._redis = store.redis

    async def all(self, project: str | None = None) -> list[Builder]:
        builders = map(Builder.from_json, await self._redis.hvals("builders"))
        return sorted((each for each in builders if project in (None, each.project)), key=lambda each: each.name)

    async def get(self, name: str) -> Builder | None:
        stored = await self._redis.hget("builders", name)
        return Builder.from_json(stored) if stored else None

    def put(self, tx: Transaction, builder: Builder) -> None:
        tx.do("HSET", "builders", builder.name, builder.to_json())

    def forget(self, tx: Transaction, builder: Builder) -> None:
        tx.do("HDEL", "builders", builder.name)


class ChatAssignmentStore:
    _KEY = "seats"

    def __init__(self, store: Store) -> None:
        self._redis = store.redis

    async def all(self) -> list[ChatAssignment]:
        return sorted(
            map(ChatAssignment.from_json, await self._redis.hvals(self._KEY)),
            key=lambda assignment: assignment.conversation.key,
        )

    async def at(self, conversation: Conversation) -> ChatAssignment | None:
        stored = await self._redis.hget(self._KEY, conversation.parent.key)
        return ChatAssignment.from_json(stored) if stored else None

    def put(self, tx: Transaction, assignment: ChatAssignment) -> None:
        tx.do("HSET", self._KEY, assignment.conversation.key, assignment.to_json())

    def remove(self, tx: Transaction, assignment: ChatAssignment) -> None:
        tx.do("HDEL", self._KEY, assignment.conversation.key)


class OpenClawChatStore(ChatAssignmentStore):
    """The chats that an owner has let OpenClaw answer in, each spelled as in the list."""

    _KEY = "openclaw-chats"
