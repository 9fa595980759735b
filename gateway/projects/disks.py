"""Whether an agent works on the workspace's disk. The same path on another machine is another folder."""

import secrets
from contextlib import suppress

from gateway.contracts.agent import Agent
from gateway.contracts.errors import PatchbayError, Refused
from gateway.projects.orchestrator import TURN_TIME, Orchestrator
from gateway.sessions.agents import Agents
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code


class Disks(Component):
    _agents: Agents
    _orchestrator: Orchestrator

    def __post_init__(self) -> None:
        self._known_to_see: set[str] = set()

    async def require_workspace(self, agent: Agent, otherwise: str = "") -> None:
        if not await self.sees_workspace(agent):
            root, default = code(await self._orchestrator.root()), self._agents.default.label
            cause = f"{agent.label} does not see the workspace, which is where {default} runs."
            raise Refused(f"{cause} Mount it there at {root}, or {otherwise or 'choose another agent'}.")

    async def sees_workspace(self, agent: Agent) -> bool:
        default = self._agents.default
        if agent is default or agent.name in self._known_to_see:
            return True
        if all(self._agents.workspace_of(each).is_local for each in (agent, default)):
            return True
        root = await self._orchestrator.root()
        try:
            await agent.check_folder(root)
        except Refused:
            return False
        if is_seen := await self._finds_a_token(agent, root):
            self._known_to_see.add(agent.name)
        return is_seen

    async def _finds_a_token(self, agent: Agent, root: str) -> bool:
        """A new one each time, since a copy of the workspace would have an old one too."""
        name = f"token-{secrets.token_hex(8)}"
        await self._orchestrator.run("token", "put", name, seconds=TURN_TIME)
        try:
            return bool(await self._orchestrator.output_with(agent, root, "token", "find", name))
        finally:
            with suppress(PatchbayError):
                await self._orchestrator.run("token", "remove", name, seconds=TURN_TIME)
