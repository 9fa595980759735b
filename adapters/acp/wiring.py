"""The adapter's parts, put together."""

from functools import partial

from adapters.acp.agent import Acp
from adapters.acp.processes import discard_all_but
from adapters.acp.program import Program
from adapters.acp.settings import AcpSettings
from gateway.contracts.adapter import Host, Job, Offer
from gateway.toolkit.sandbox import Sandbox


def offer(settings: AcpSettings, host: Host) -> Offer:
    sandbox, files = Sandbox(host.settings, host), host.settings.state_dir.absolute() / "acp"
    agents = [Acp(Program(name, section, sandbox, files), host) for name, section in settings.agents.items()]

    async def close() -> None:
        for agent in agents:
            await agent.let_go()
            if agent.workspace:
                await agent.workspace.close()

    jobs: list[Job] = [partial(discard_all_but, settings.agents, files), *(agent.keep_house for agent in agents)]
    return Offer(agents=agents, jobs=jobs, on_decision=sandbox.decide, close=close)
