"""`patchbay doctor`."""

import json
import shlex
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import click

from gateway.config.loading import survey
from gateway.contracts.checks import Finding
from gateway.contracts.cli import PathType
from gateway.contracts.errors import Refused
from gateway.toolkit import prompting
from gateway.toolkit.markdown import escape
from gateway.toolkit.wording import count


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@click.option("--config", type=PathType(dir_okay=False), help="The settings file.")
def doctor(config: Path | None, as_json: bool) -> None:
    """Check the set-up, and say how to mend what is wrong. It changes nothing, and exits with 1 on a fault."""
    findings = _examine(config, (lambda _: None) if as_json else prompting.show)
    faults, warnings = (sum(finding.state == state for finding in findings) for state in ("fault", "warning"))
    if as_json:
        click.echo(json.dumps([asdict(it) | {"text": prompting.readable(it.text)} for it in findings], indent=2))
    elif faults or warnings:
        click.echo(f"\n{count(faults, 'fault') if faults else 'No faults'}, {count(warnings, 'warning')}.")
        if config:
            click.echo(f"With each patchbay command above, give {shlex.join(['--config', str(config)])}")
    else:
        click.echo("\nAll is well.")
    raise SystemExit(1 if faults else 0)


def _examine(config: Path | None, each: Callable[[Finding], None]) -> list[Finding]:
    from gateway.cli.checks.runner import examine  # most of a gateway, which --help does not need

    try:
        found = survey(config)
    except Refused as error:
        each(finding := Finding("Settings", "fault", f"{escape(str(error))}\nNothing else can be checked until then."))
        return [finding]
    return prompting.wait_for(examine(found, each))
