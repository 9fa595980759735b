"""The adapter's parts, put together, and its commands as a table."""

from functools import partial

from adapters.oz import scaffold
from adapters.oz.agent import Oz
from adapters.oz.api import Api
from adapters.oz.attempts import AttemptStore
from adapters.oz.cli import Cli
from adapters.oz.cloud import CloudBackend
from adapters.oz.launching import LaunchCommands
from adapters.oz.listings import ListCommands
from adapters.oz.local import LocalBackend
from adapters.oz.options import OptionResolver
from adapters.oz.runs import RunCommands
from adapters.oz.schedules import ScheduleCommands
from adapters.oz.settings import OzSettings
from gateway.contracts.adapter import Host, Offer
from gateway.toolkit.operations import family, operation
from gateway.toolkit.sandbox import Sandbox


def offer(settings: OzSettings, host: Host) -> Offer:
    sandbox = Sandbox(host.settings, host)
    api, cli, attempts = Api(settings, host.mask), Cli(settings, sandbox), AttemptStore(host)
    local = LocalBackend(settings, cli, host.settings.state_dir / "oz")
    agent = Oz({"local": local, "cloud": CloudBackend(settings, api, attempts, host)}, attempts, host)
    resolver, listings = OptionResolver(settings, api, cli), ListCommands(settings, api, cli)
    runs = RunCommands(host, api, attempts, agent)
    schedules, init = ScheduleCommands(host, api, resolver), partial(scaffold.init, host.settings.workspace)

    row, read = partial(operation, host), partial(operation, host, reads=True)
    table = [
        *LaunchCommands(host, api, cli, resolver, attempts).commands(),
        row("oz status", "[ID]", "List Oz's runs, or show one", runs.status, view="Oz: Runs", aliases=("oz runs",)),
        row("oz report", "ID", "A run as a document", runs.report, hidden=True),
        row("oz cancel", "[ID]", "Cancel an Oz run", runs.cancel, aliases=("oz stop",)),
        read(
            "oz schedule list",
            "",
            "List Oz's schedules",
            schedules.list,
            view="Oz: Schedules" if api.has_key else "",
            aliases=("oz schedule", "oz schedules"),
            checks_words=True,
        ),
        row("oz schedule create", 'NAME "CRON" PROMPT', "Have Warp start cloud runs, in UTC", schedules.create),
        row("oz schedule pause", "NAME", "Pause an Oz schedule", schedules.pause),
        row("oz schedule unpause", "NAME", "Let it run again", schedules.unpause, aliases=("oz schedule resume",)),
        row("oz schedule delete", "NAME", "Delete an Oz schedule", schedules.delete),
        read("oz models", "[WORDS]", "List Oz's models", listings.models, aliases=("oz model",)),
        read("oz environments", "[WORDS]", "List the cloud environments", listings.environments, aliases=("oz envs",)),
        read("oz profiles", "[WORDS]", "List the profiles for local runs", listings.profiles),
        read("oz mcp", "[WORDS]", "List Oz's MCP servers", listings.mcp),
        read("oz integrations", "[WORDS]", "List Oz's integrations", listings.integrations),
        read("oz config", "", "Show how Oz is set up", listings.config),
        row("oz init", "[FOLDER]", "Write seven skills and a rules file, overwriting nothing", init),
    ]
    # Other words are not taken for a prompt, or a typo would start an agent that asks for nothing.
    head = read("oz", "", "Run Warp's Oz agent, here or in the cloud", runs.status)
    commands = family(head, table, "Use `!oz run PROMPT`, or follow up with `!reply oz TEXT`.")

    async def close() -> None:
        await agent.close()
        await api.aclose()

    return Offer(agents=[agent], commands=commands, digest=runs.digest, on_decision=sandbox.decide, close=close)
