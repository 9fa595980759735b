"""The sessions that the agents have, whoever started them."""

from collections import Counter
from dataclasses import dataclass

from bindings.sessions import SessionStore, SessionSummary
from gateway.contracts.agent import Agent
from gateway.contracts.errors import PatchbayError
from gateway.sessions.agents import Agents
from gateway.state.tasks import together
from gateway.toolkit.components import Component
from gateway.toolkit.wording import first_sentence

OWN_RECORDS_SEARCHED = 200


@dataclass(frozen=True)
class Listed:
    agent: Agent
    summary: SessionSummary
    id: str
    """Unlike the agent's own, no other agent's session has it."""


@dataclass(frozen=True)
class Listing:
    sessions: list[Listed]
    """The latest first."""
    caveats: list[str]
    """Markdown: why they may not be all."""


class SessionLister(Component):
    _agents: Agents
    _sessions: SessionStore

    def id_of(self, agent: str, remote_id: str) -> str:
        return remote_id if agent == self._agents.default.name else f"{agent}:{remote_id}"

    async def all(self) -> Listing:
        """An agent that cannot be asked hides no other's."""
        agents, listed, caveats = self._agents.choosable, [], []
        answers = await together(*map(self._ask, agents))
        for agent, answer in zip(agents, answers, strict=True):
            if isinstance(answer, str):
                caveats.append(f"Those of {agent.label} are missing ({first_sentence(answer)})")
                continue
            summaries = answer or await self._from_our_records(agent)
            if summaries and not answer:
                caveats.append(f"{agent.label} lists no sessions, so these are only those that Patchbay started there")
            listed += [Listed(agent, each, self.id_of(agent.name, each.remote_id)) for each in summaries]
        return Listing(sorted(await self._once_each(listed), key=lambda each: -each.summary.updated_at), caveats)

    async def _ask(self, agent: Agent) -> list[SessionSummary] | str:
        """Or why it cannot say."""
        try:
            return await agent.sessions()
        except PatchbayError as error:
            if len(self._agents.choosable) == 1:
                raise
            return str(error)

    async def _from_our_records(self, agent: Agent) -> list[SessionSummary]:
        return [
            SessionSummary(remote_id=session.remote_id, folder=session.folder, title=session.title, updated_at=used_at)
            for session, used_at in await self._sessions.last_used(OWN_RECORDS_SEARCHED)
            if session.agent == agent.name and session.remote_id
        ]

    async def _once_each(self, listed: list[Listed]) -> list[Listed]:
        """Two agents can share a store. A session there belongs to the one that we follow it with, else the first."""
        times, kept = Counter(map(_identity, listed)), dict[tuple[str, str], Listed]()
        for each in listed:
            is_shared = times[_identity(each)] > 1
            if is_shared and await self._sessions.key_of(each.agent.name, each.summary.remote_id):
                kept[each.agent.name, each.summary.remote_id] = each
        followed = set(map(_identity, kept.values()))
        others = {_identity(each): each for each in reversed(listed) if _identity(each) not in followed}
        return [*kept.values(), *reversed(others.values())]


def _identity(listed: Listed) -> tuple[str, str]:
    return listed.summary.remote_id, listed.summary.folder
