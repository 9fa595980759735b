"""Standing approvals. We remember them ourselves, since an agent's own "always" grants far more than it shows."""

import re
import time
from collections.abc import Collection
from fnmatch import fnmatchcase

from bindings.ids import derive_id
from bindings.records import Guarded, Record, Text
from bindings.sessions import KEEP_UNUSED, MAX_LISTED, Session
from bindings.store import Store, Transaction
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person, Role
from gateway.contracts.requests import Ask
from gateway.toolkit import shell

MAX_RULES = 200
"""Limit (access): Standing approvals."""
_FOR_TOOL = re.compile(r"([a-z_]+):(?!//)\s*(.+)", re.DOTALL | re.IGNORECASE)


class Rule(Record):
    """What an owner allowed for good in one project, or else one folder. In the pattern, only `*` is special."""

    agent: str
    folder: str
    tool: str
    pattern: Text
    by: str
    """A person's id."""
    project: str = ""

    def applies_to(self, session: Session) -> bool:
        return self.agent == session.agent and (self.project or self.folder) == (session.project or session.folder)

    @property
    def id(self) -> str:
        return derive_id(self.agent, self.project or self.folder, self.tool, self.pattern)[:6]

    @property
    def written(self) -> str:
        return self.pattern if self.tool == "shell" else f"{self.tool}:{self.pattern}"


class Exact(Guarded):
    """Who allowed something for a session, and the role that it took."""

    session: str
    fingerprint: str
    by: str
    role: Role


def read_rule(text: str, session: Session, by: str) -> Rule:
    named = _FOR_TOOL.fullmatch(text)
    tool, pattern = (named[1].lower(), named[2]) if named else ("shell", text)
    if tool in ("shell", "bash"):
        tool, line = "shell", shell.parse(pattern)
        if len(line.parts) != 1 or not line.transparent:
            raise Refused("A pattern is one plain command, such as `npm test *`. Allow each part of a chain by itself.")
        pattern = " ".join(line.parts[0])
    return Rule(agent=session.agent, folder=session.folder, tool=tool, pattern=pattern, by=by, project=session.project)


def covers(rules: Collection[Rule], ask: Ask) -> bool:
    """Whether every part of what is asked matches some rule."""
    subjects = list(ask.targets)
    if ask.tool == "shell":
        lines = [shell.parse(target) for target in ask.targets]
        subjects = [" ".join(words) for line in lines for words in line.parts]
        if ask.place.startswith("/") or not all(line.transparent for line in lines):
            return False
    elif any(".." in target.split("/") for target in subjects):
        return False
    patterns = [rule.pattern for rule in rules if rule.tool == ask.tool]
    return bool(subjects) and all(any(_matches(pattern, subject) for pattern in patterns) for subject in subjects)


def _matches(pattern: str, subject: str) -> bool:
    literal = re.sub(r"[\[?]", r"[\g<0>]", pattern)
    return fnmatchcase(subject, literal) or fnmatchcase(subject, literal.removesuffix(" *"))


def fingerprint(ask: Ask) -> str:
    return derive_id(f"{ask.tool} in {ask.place}" if ask.place else ask.tool, *ask.targets)


class Approvals:
    def __init__(self, store: Store) -> None:
        self._redis = store.redis

    async def allow(self, session: Session, ask: Ask) -> bool:
        if ask.kind != "permission":
            return False
        exact = await self._redis.sismember(f"allowed:{session.key}", fingerprint(ask))
        return bool(exact) or covers(await self.rules_for(session), ask)

    async def rules(self) -> list[Rule]:
        rules = map(Rule.from_json, await self._redis.hvals("rules"))
        return sorted(rules, key=lambda rule: (rule.folder, rule.written))

    async def rules_for(self, session: Session) -> list[Rule]:
        return [rule for rule in await self.rules() if rule.applies_to(session)]

    async def add(self, tx: Transaction, rule: Rule) -> None:
        if await self._redis.hlen("rules") >= MAX_RULES:
            raise Refused(f"The limit is {MAX_RULES} standing approvals. Revoke some with `!allowed`.")
        tx.do("HSET", "rules", rule.id, rule.to_json())

    def revoke(self, tx: Transaction, rule: Rule) -> None:
        tx.do("HDEL", "rules", rule.id)

    def add_for_session(self, tx: Transaction, session: Session, ask: Ask, by: Person) -> None:
        role = "member" if session.started_by == by.id else by.role
        exact = Exact(session=session.key, fingerprint=fingerprint(ask), by=by.id, role=role)
        tx.do("SADD", f"allowed:{session.key}", exact.fingerprint)
        tx.do("EXPIRE", f"allowed:{session.key}", KEEP_UNUSED)
        tx.rank("allowed-by", exact.to_json(), time.time(), highest=MAX_LISTED)

    async def for_sessions(self) -> list[Exact]:
        return [Exact.from_json(stored) for stored in await self._redis.zrange("allowed-by", 0, -1)]

    def revoke_exact(self, tx: Transaction, exact: Exact) -> None:
        tx.do("SREM", f"allowed:{exact.session}", exact.fingerprint)
        tx.do("ZREM", "allowed-by", exact.stored)

    async def count_for_session(self, session: str) -> int:
        return int(await self._redis.scard(f"allowed:{session}"))

    def revoke_for_session(self, tx: Transaction, session: str) -> None:
        tx.do("DEL", f"allowed:{session}")
