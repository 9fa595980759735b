"""What the Oz adapter offers the gateway."""

from adapters.oz.settings import OzSettings
from gateway.contracts.adapter import Adapter
from gateway.contracts.programs import Program
from gateway.toolkit.deferred import deferred
from gateway.toolkit.programs import FOR_THE_SANDBOX, find_program


def _programs(section: OzSettings) -> list[Program]:
    return FOR_THE_SANDBOX if find_program(section.command) else []


adapter = Adapter(OzSettings, deferred("adapters.oz.wiring:offer"), _programs, deferred("adapters.oz.checks:checks"))
