"""How each channel and agent is doing."""

from gateway.contracts.agent import Agent
from gateway.contracts.channel import Channel, Channels
from gateway.contracts.errors import PatchbayError
from gateway.contracts.health import Health
from gateway.sessions.agents import Agents
from gateway.state.faults import contained
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker


class HealthReport(Component):
    _mask: Masker
    _channels: Channels
    _agents: Agents

    def read(self) -> dict[str, dict[str, Health]]:
        return {
            "channels": {name: self._health_of(channel) for name, channel in self._channels.items()},
            "agents": {name: self._health_of(agent) for name, agent in self._agents.items()},
        }

    def parts(self) -> list[tuple[str, Health]]:
        """Channels and agents alike, each after its name."""
        return [part for kind in self.read().values() for part in kind.items()]

    def _health_of(self, part: Channel | Agent) -> Health:
        try:
            with contained(part.name):
                return self._mask(part.health())
        except PatchbayError as error:
            return Health(state="down", detail=self._mask(str(error)))
