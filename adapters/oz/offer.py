"""What the Oz adapter offers the gateway. Every command line loads this, so the rest is imported on use."""

from collections.abc import AsyncIterator

from adapters.oz.settings import OzSettings
from gateway.contracts.adapter import Adapter, Host, Offer
from gateway.contracts.checks import Finding
from gateway.contracts.programs import Program
from gateway.contracts.settings import Settings
from gateway.toolkit.programs import FOR_THE_SANDBOX


def _offer(settings: OzSettings, host: Host) -> Offer:
    from adapters.oz.wiring import offer

    return offer(settings, host)


def _programs(section: OzSettings) -> list[Program]:
    from adapters.oz.cli import find

    return FOR_THE_SANDBOX if find(section) else []


def _checks(section: OzSettings, settings: Settings) -> AsyncIterator[Finding]:
    from adapters.oz.checks import checks

    return checks(section, settings)


adapter = Adapter(OzSettings, _offer, _programs, _checks)
