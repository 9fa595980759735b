"""The entry point. Every command of `patchbay` loads it, so the rest is imported only when used."""

from functools import partial

from adapters.oxygenhub.settings import OxygenHubSettings
from gateway.contracts.adapter import Adapter, Host, Offer
from gateway.toolkit.lazy_imports import lazy


def _offer(settings: OxygenHubSettings, host: Host) -> Offer:
    from adapters.oxygenhub import commands, digest, jobs
    from adapters.oxygenhub.hubs import Hubs
    from adapters.oxygenhub.watcher import Watcher

    hubs = Hubs(settings, host.mask)
    return Offer(
        commands=commands.commands(host, hubs),
        jobs=[partial(host.lead, hub.name, Watcher(host, settings, hubs, hub).run) for hub in hubs.all],
        on_decision=partial(jobs.on_decision, host, hubs),
        digest=partial(digest.section, hubs),
        close=hubs.aclose,
    )


adapter = Adapter(OxygenHubSettings, _offer, checks=lazy("adapters.oxygenhub.checks:examine"))
