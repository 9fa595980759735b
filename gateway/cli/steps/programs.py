"""Installing the programs that are missing, after saying what goes where."""

import shlex
import sys
from collections.abc import Iterable

import click

from gateway.cli.install import InstallMethod, advice, install, is_installed, needed_by, ways_to_install
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.contracts.programs import Program
from gateway.toolkit import prompting
from gateway.toolkit.programs import own_folder


def install_missing(config: Config, yes: bool, only: Iterable[Program] | None = None, part: str = "") -> bool:
    """Returns whether anything was missing. `part` is the step that wants them, if the settings do not yet."""
    missing = _missing(needed_by(config) if only is None else only)
    if plan := _in_words(missing):
        click.echo("\n  ".join(["Patchbay needs to install:", *plan]))
        if not yes and not _is_agreed():
            if all(program.optional for program in missing):
                click.echo(_nothing_installed(config))
                return True
            raise Refused(_nothing_installed(config, part))
    # One that cannot be installed may have been there all along, waiting for another.
    failed = [program for program, ways in missing.items() if not (_try_each(program, ways) or is_installed(program))]
    told = "\n".join(f"{program.label} is not installed. {advice(program)}" for program in failed)
    if not all(program.optional for program in failed):
        raise Refused(told)
    if failed:
        click.echo(told)
    return bool(missing)


def planned(config: Config) -> list[str]:
    """What `install_missing` would announce."""
    return _in_words(_missing(needed_by(config)))


def _missing(wanted: Iterable[Program]) -> dict[Program, list[InstallMethod]]:
    return {program: ways_to_install(program) for program in wanted if not is_installed(program)}


def _in_words(missing: dict[Program, list[InstallMethod]]) -> list[str]:
    lines = []
    for program, (first, *others) in ((program, ways) for program, ways in missing.items() if ways):
        place = f"into {own_folder(program)}" if first.bin_folder else first.place
        fallback = f" (if that fails, from {' or '.join(way.source for way in others)})" if others else ""
        lines.append(f"{program.label} from {first.source}, {place}{fallback}")
    return lines


def _is_agreed() -> bool:
    try:
        return sys.stdin.isatty() and prompting.confirm("Go ahead?", default=True)
    except prompting.Skipped:
        return False


def _nothing_installed(config: Config, part: str = "") -> str:
    line = [
        "patchbay",
        "setup",
        *part.split(),
        "--yes",
        *(["--config", str(config.path)] if config.path.exists() else []),
    ]
    return f"Nothing was installed. To install, run: {shlex.join(line)}"


def _try_each(program: Program, ways: list[InstallMethod]) -> bool:
    for way in ways:
        click.echo(f"Installing {program.label} from {way.source}… ", nl=False)
        try:
            install(program, way)
        except Refused as error:
            click.echo("failed.")
            click.echo(error, err=True)
        else:
            click.echo("done.")
            return True
    return False
