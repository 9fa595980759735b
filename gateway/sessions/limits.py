"""Which of an agent's models are at a provider's limit, and so which one a prompt gets."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from bindings.records import Record
from bindings.sessions import Session
from bindings.store import DAY, Store, Transaction
from gateway.contracts.agent import Limit
from gateway.sessions.agents import Agents
from gateway.sessions.turn import Wait
from gateway.toolkit.components import Component

LONGEST_LIMIT = 40 * DAY
"""Longer than a monthly quota lasts. An end beyond it is a mistake, and counts as unknown."""


class Rest(Record):
    """A model is left alone until then: the limit's end, or else the next try."""

    limit: Limit
    until: float


Rests = dict[str, Rest]
"""By model. The name is empty for a default that the agent cannot name."""


@dataclass(frozen=True)
class Lineup:
    """A session's models, in the order in which they are tried."""

    models: tuple[str, ...]
    rests: Rests

    def free(self, *, or_worth_a_try: bool = False) -> str | None:
        """A model is worth a try if nobody knows when its limit ends."""
        found = [model for model in self.models if model not in self.rests]
        if or_worth_a_try and not found:
            found = [model for model in self.models if not self.rests[model].limit.ends_at]
        return found[0] if found else None

    def wait(self, since: float, limit: Limit | None = None) -> Wait:
        """For the first to be free, when none is. `limit` is the one to tell of, if not the first model's."""
        soonest = min(self.models, key=lambda model: self.rests[model].until)
        return Wait(
            limit=limit or self.rests[self.models[0]].limit,
            since=since,
            until=self.rests[soonest].until,
            is_a_guess=not self.rests[soonest].limit.ends_at,
            next_model=soonest if len(self.models) > 1 else "",
        )


class ModelLimits(Component):
    _store: Store
    _agents: Agents

    async def rests(self, agent: str) -> Rests:
        """Those in force."""
        return {model: rest for model, rest in (await self._stored(agent)).items() if rest.until > time.time()}

    async def note(self, tx: Transaction, agent: str, models: Iterable[str], rest: Rest) -> None:
        self.lift(tx, agent, [model for model, old in (await self._stored(agent)).items() if old.until <= time.time()])
        for model in models:
            tx.do("HSET", _key(agent), model, rest.to_json())
        tx.do("EXPIRE", _key(agent), LONGEST_LIMIT)

    def lift(self, tx: Transaction, agent: str, models: Iterable[str]) -> None:
        for model in models:
            tx.do("HDEL", _key(agent), model)

    async def first_choice(self, session: Session) -> str:
        if session.own_model:
            return session.own_model
        folder = session.folder if session.remote_id else await self._agents.folder_of(session)
        return await self._agents.of(session).default_model(session.but(folder=folder))

    async def lineup(self, session: Session, rests: Rests) -> Lineup:
        """A fallback that the agent does not have is passed over, or it would fail a turn that could have waited."""
        agent, first = self._agents.of(session), await self.first_choice(session)
        fallback = list(agent.fallback)
        if fallback and first in rests:
            known = {choice.name for choice in await agent.models(await self._agents.folder_of(session))}
            fallback = [model for model in fallback if model in known or not known]
        return Lineup(tuple(dict.fromkeys([first, *fallback])), rests)

    async def _stored(self, agent: str) -> Rests:
        return {model: Rest.from_json(text) for model, text in (await self._store.redis.hgetall(_key(agent))).items()}


def _key(agent: str) -> str:
    return f"model-limits:{agent}"
