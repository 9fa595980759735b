"""What the Oz adapter offers the gateway."""

from adapters.oz.settings import OzSettings
from gateway.contracts.adapter import Adapter
from gateway.contracts.programs import Program
from gateway.toolkit.lazy_imports import lazy
from gateway.toolkit.programs import FOR_THE_SANDBOX, find_program


def _programs(section: OzSettings) -> list[Program]:
    return FOR_THE_SANDBOX if find_program(section.command) else []


adapter = Adapter(OzSettings, lazy("adapters.oz.wiring:offer"), _programs, lazy("adapters.oz.checks:checks"))
