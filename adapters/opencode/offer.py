"""What the OpenCode adapter offers the gateway."""

from adapters.opencode.programs import OPENCODE, RIPGREP
from adapters.opencode.settings import OpenCodeSettings
from gateway.contracts.adapter import Adapter, Host, Offer
from gateway.contracts.programs import Program
from gateway.toolkit.lazy_imports import lazy
from gateway.toolkit.programs import FOR_THE_SANDBOX


def _offer(settings: OpenCodeSettings, host: Host) -> Offer:
    from adapters.opencode.agent import OpenCode
    from adapters.opencode.client import Client
    from adapters.opencode.runtime import AttachedRuntime, Runtime, StartedRuntime
    from adapters.opencode.workspace import OpenCodeWorkspace
    from gateway.toolkit.local_workspace import LocalWorkspace
    from gateway.toolkit.sandbox import Sandbox

    sandbox, folder = Sandbox(host.settings, host), host.settings.state_dir / "opencode"
    runtimes: dict[str, Runtime] = {
        "": AttachedRuntime(settings)
        if settings.url
        else StartedRuntime(settings, host.settings, sandbox, folder, host.conceal)
    }
    runtimes |= {name: AttachedRuntime(server) for name, server in settings.servers.items()}
    clients = {name: Client(runtime) for name, runtime in runtimes.items()}
    workspaces = {
        name: LocalWorkspace(sandbox) if runtime.is_local else OpenCodeWorkspace(clients[name], runtime)
        for name, runtime in runtimes.items()
    }

    async def close() -> None:
        for name, client in clients.items():
            await workspaces[name].close()
            await client.close()

    search = host.settings.assistant.search
    agents = [
        OpenCode(clients[name], runtimes[name], settings.servers.get(name, settings), name, search=search)
        for name in runtimes
    ]
    for agent, workspace in zip(agents, workspaces.values(), strict=True):
        agent.workspace = workspace
    return Offer(agents=agents, on_decision=sandbox.decide, close=close)


def _programs(settings: OpenCodeSettings) -> list[Program]:
    if settings.url:
        return []
    return [*([] if settings.command else [OPENCODE]), RIPGREP, *FOR_THE_SANDBOX]


adapter = Adapter(
    OpenCodeSettings,
    _offer,
    _programs,
    lazy("adapters.opencode.checks:checks"),
    lazy("adapters.opencode.connection:read"),
    lazy("adapters.opencode.guide:guide"),
    lazy("adapters.opencode.connection:workspace"),
)
