"""What the Spectra adapter offers."""

from functools import partial

from adapters.spectra.settings import SpectraSettings
from gateway.contracts.adapter import Adapter, Host, Offer
from gateway.toolkit.lazy_imports import lazy


def offer(settings: SpectraSettings, host: Host) -> Offer:
    # Every subcommand loads this module for its settings, and only a gateway needs the rest.
    from adapters.spectra import actions, api, asks, commands, digest, documents, following, lookup, news, stream, views
    from adapters.spectra.schedules import ScheduleCommands

    spectra = api.Api(settings, host.mask, host.conceal)
    names, requests = lookup.NameLookup(spectra, host), asks.InboxRequests(spectra, host, settings)
    follows = following.FollowedChannels(spectra, host)
    notices = news.Notifier(spectra, host, follows, settings)
    reading = views.ReadCommands(spectra, host, names, requests, follows)
    acting = actions.WriteCommands(spectra, host, names, follows, notices)
    opening = documents.DocumentCommands(spectra, host, reading)
    return Offer(
        commands=commands.commands(host, settings, reading, acting, opening, ScheduleCommands(spectra)),
        jobs=[stream.EventStream(spectra, host, requests, notices, settings).run],
        on_decision=requests.on_decision,
        digest=partial(digest.section, spectra, settings.reader),
        close=spectra.close,
    )


adapter = Adapter(
    SpectraSettings,
    offer,
    checks=lazy("adapters.spectra.checks:findings"),
    guide=lazy("adapters.spectra.guide:guide"),
)
