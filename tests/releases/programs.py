"""Other releases of OpenCode, and of a fork."""

from adapters.opencode.programs import OLDEST
from gateway.contracts.programs import Program
from tests.support.forge_programs import provide


def _opencode(version):
    return Program(f"OpenCode {version}", ("opencode",), npm=f"opencode-ai@{version}")


def _kilo(version):
    return Program(f"Kilo {version}", ("kilo",), npm=f"@kilocode/cli@{version}")


KILO = _kilo("7.7.7")
FIT = [_opencode(OLDEST), KILO]
TOO_OLD = [_opencode("1.14.48"), _opencode("1.18.14"), _kilo("7.0.33")]


def prefix_of(program):
    return program.commands[0].upper()


def server_of(program):
    """Not the Node script that some have in front of it, since tests kill the server itself."""
    launcher = provide(program).resolve()
    return behind if (behind := launcher.with_name(f".{launcher.name}")).exists() else launcher
