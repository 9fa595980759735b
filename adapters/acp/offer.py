"""What the ACP adapter offers the gateway."""

from adapters.acp.settings import AcpSettings
from gateway.contracts.adapter import Adapter
from gateway.toolkit.lazy_imports import lazy
from gateway.toolkit.programs import FOR_THE_SANDBOX

adapter = Adapter(
    AcpSettings,
    lazy("adapters.acp.wiring:offer"),
    lambda _: FOR_THE_SANDBOX,
    lazy("adapters.acp.checks:checks"),
    guide=lazy("adapters.acp.guide:guide"),
    find_agents=lazy("adapters.acp.guide:find_agents"),
)
