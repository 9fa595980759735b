"""The adapter's entry point. Every command loads it to check the settings, so a transport is imported only on use."""

import sys
from importlib.util import find_spec

from adapters.whatsapp.settings import WhatsAppSettings
from gateway.contracts.adapter import Adapter, Host, Offer
from gateway.contracts.programs import Program
from gateway.toolkit.lazy_imports import lazy
from gateway.toolkit.programs import requirements_of

LIBMAGIC = Program("libmagic", (), brew="libmagic", apt="libmagic1", probe=(sys.executable, "-P", "-c", "import magic"))


def _offer(settings: WhatsAppSettings, host: Host) -> Offer:
    if settings.cloud:
        from adapters.whatsapp.cloud.wiring import wire_cloud

        return wire_cloud(settings.cloud, settings.send_every, host)
    from adapters.whatsapp.linked.wiring import wire_device

    return wire_device(settings, host)


def _programs(settings: WhatsAppSettings) -> list[Program]:
    if settings.cloud:
        return []
    return [LIBMAGIC] if find_spec("neonize") else [_extra(), LIBMAGIC]


def _extra() -> Program:
    probe = (sys.executable, "-P", "-c", "from importlib.metadata import version; version('neonize')")
    return Program("neonize (with GPL-3.0 code)", (), pip=requirements_of("whatsapp"), probe=probe)


adapter = Adapter(
    WhatsAppSettings,
    _offer,
    _programs,
    lazy("adapters.whatsapp.checks:checks"),
    guide=lazy("adapters.whatsapp.guide:guide"),
)
