"""Reads from Redis, and the one way to write to it: an atomic, guarded transaction."""

import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TypeVar

from bindings.records import Value

if TYPE_CHECKING:  # every command loads this module, and only a gateway should wait for redis-py
    from redis.asyncio import Redis

FORMAT = 2
"""Of all stored data. Raise it, with a migration, when an older release would misread what is written."""
NEWER_FORMAT = "NEWERFORMAT "
"""How Redis's refusal to write for an older release begins."""
DAY = 24 * 60 * 60
V = TypeVar("V", bound=Value)
Argument = str | int | float


# SORT_RO would do, but is one of the commands that hosted servers deny as dangerous.
_MEMBERS = """#!lua flags=no-writes,allow-oom
local is_set = redis.call("TYPE", KEYS[1]).ok == "set"
local found = is_set and redis.call("SMEMBERS", KEYS[1]) or redis.call("ZRANGE", KEYS[1], 0, -1)
for index, id in ipairs(found) do found[index] = redis.call("GET", ARGV[1] .. id) end
return found"""


class Conflict(Exception):
    """Something that a transaction expected has changed, so nothing was written. Read again and redo."""


class Transaction:
    """Writes that happen together or not at all. A missing value compares equal to ""."""

    def __init__(self) -> None:
        self.expectations: list[dict[str, Any]] = []
        self.steps: list[Any] = []
        self.needs_room = False
        """Set it for new input, which a full Redis refuses. All else goes on, since ending work is what frees room."""

    def sibling(self) -> "Transaction":
        """An empty one under the same expectations, for a step that must be stored before this one is."""
        other = Transaction()
        other.expectations = list(self.expectations)
        return other

    def expect(self, *command: Argument, equals: Argument, wanted: bool = True) -> None:
        self.expectations.append(_check(command, equals, wanted))

    def do(self, *command: Argument) -> None:
        self.steps.append([str(argument) for argument in command])

    def put(self, key: str, value: Value | str, keep: int) -> None:
        self.do("SET", key, value if isinstance(value, str) else value.to_json(), "EX", keep)

    def append(self, key: str, value: Value, *, newest: int, keep: int) -> None:
        self.do("RPUSH", key, value.to_json())
        self.do("LTRIM", key, -newest, -1)
        self.do("EXPIRE", key, keep)

    def rank(self, key: str, member: str, score: float, *, highest: int) -> None:
        self.do("ZADD", key, score, member)
        self.do("ZREMRANGEBYRANK", key, 0, -highest - 1)

    @contextmanager
    def when(self, *command: Argument, equals: Argument, wanted: bool = True) -> Iterator[None]:
        """The steps added inside run only if the command's reply is `equals` at that point of the commit."""
        outer, self.steps = self.steps, []
        try:
            yield
            outer.append({**_check(command, equals, wanted), "steps": self.steps})
        finally:
            self.steps = outer

    @contextmanager
    def unless(self, *command: Argument, equals: Argument) -> Iterator[None]:
        with self.when(*command, equals=equals, wanted=False):
            yield

    @contextmanager
    def once(self, key: str, keep: int) -> Iterator[None]:
        """The steps added inside run only the first time that `key` is used."""
        with self.when_used(key, is_used=False):
            self.put(f"once:{key}", "1", keep)
            yield

    def when_used(self, key: str, *, is_used: bool) -> AbstractContextManager[None]:
        """The steps added inside run only if `once` has, or has not, been given that key."""
        return self.when("EXISTS", f"once:{key}", equals=int(is_used))


def _check(command: Iterable[Argument], equals: Argument, wanted: bool) -> dict[str, Any]:
    return {"command": [str(argument) for argument in command], "equals": str(equals), "wanted": wanted}


class Store:
    def __init__(self, redis: "Redis") -> None:
        """`redis` must decode responses and must not retry: a repeated write could apply twice."""
        self.redis: Any = redis  # redis-py types each reply as a union of every mode's shapes
        script = files("bindings").joinpath("commit.lua").read_text()
        # With either shebang, a full Redis never stops a script halfway.
        self._commit_if_room = redis.register_script(f"#!lua\n{script}")
        self._commit = redis.register_script(f"#!lua flags=allow-oom\n{script}")
        self._write = redis.register_script("#!lua flags=allow-oom\nreturn redis.call(unpack(ARGV))")
        self._members = redis.register_script(_MEMBERS)

    async def commit(self, tx: Transaction) -> None:
        script = self._commit_if_room if tx.needs_room else self._commit
        if failed := await script(args=[json.dumps([tx.expectations, tx.steps], ensure_ascii=False), FORMAT]):
            raise Conflict(" ".join(tx.expectations[failed - 1]["command"]))

    async def write(self, *command: Argument) -> Any:
        """One command whose reply is needed. Like a transaction, it goes on when Redis is full."""
        return await self._write(args=command)

    async def has_used(self, key: str) -> bool:
        """Whether `Transaction.once` has been given it."""
        return bool(await self.redis.exists(f"once:{key}"))

    async def get(self, model: type[V], key: str) -> V | None:
        raw = await self.redis.get(key)
        return model.from_json(raw) if raw else None

    async def get_many(self, model: type[V], keys: Iterable[str]) -> list[V]:
        """The records that still exist, in the order of their keys."""
        wanted = list(keys)
        return [model.from_json(raw) for raw in await self.redis.mget(wanted) if raw] if wanted else []

    async def get_members(self, model: type[V], index: str, prefix: str) -> list[V]:
        """The records under `prefix` that a set names, in one trip. A sorted set's keep its order."""
        return [model.from_json(raw) for raw in await self._members([index], [prefix]) if raw]

    async def get_list(self, model: type[V], key: str, start: int = 0, end: int = -1) -> list[V]:
        return [model.from_json(raw) for raw in await self.redis.lrange(key, start, end)]
