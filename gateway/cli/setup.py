"""`patchbay setup`."""

import sys
from pathlib import Path

import click

from gateway.cli.steps.programs import install_missing
from gateway.config.loading import load_config, settings_path
from gateway.contracts.cli import PathType


@click.command()
@click.argument("part", required=False)
@click.option("--yes", "-y", is_flag=True, help="Install missing programs without asking. Alone, it does no more.")
@click.option("--workspace", metavar="FOLDER", help="Save the folder that the agent works in.")
@click.option("--digest", metavar="WHEN", help='Save a regular digest, such as "weekdays 9:00", or "never".')
@click.option(
    "--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Save any setting. With no VALUE, remove it."
)
@click.option("--from-env", is_flag=True, help="Save what the PATCHBAY_ variables hold. Use this for secrets.")
@click.option("--no-check", is_flag=True, help="Save without trying the changed tokens and addresses.")
@click.option("--config", type=PathType(dir_okay=False), help="The settings file, which may be new.")
def setup(
    config: Path | None,
    part: str | None,
    yes: bool,
    workspace: str | None,
    digest: str | None,
    assignments: tuple[str, ...],
    from_env: bool,
    no_check: bool,
) -> None:
    """Set Patchbay up step by step, or redo one PART, such as slack. With an option that saves, it asks nothing."""
    path = settings_path(config)
    if workspace or digest or assignments or from_env:
        from gateway.cli.steps import unattended  # these import most of a gateway, which --yes does not need

        if part:
            raise click.UsageError(f"Leave out {part}: with those options, setup saves them and asks nothing.")
        values = (unattended.from_environment() if from_env else {}) | unattended.from_assignments(assignments)
        unattended.apply(path, values, workspace, digest, yes=yes, check=not no_check)
    elif part or (sys.stdin.isatty() and not yes):
        _converse(path, part and part.strip().lower(), yes)
    elif not install_missing(load_config(config), yes) and not yes:
        click.echo("Everything is installed. For the guided set-up, run this in a terminal.")


def _converse(path: Path, part: str | None, yes: bool) -> None:
    from gateway.cli.steps.next_steps import close
    from gateway.cli.steps.wizard import Wizard

    wizard = Wizard(path, yes)
    try:
        wizard.redo(part) if part else wizard.walk()
        close(wizard, part)
    except (click.Abort, KeyboardInterrupt):
        kept = f"The finished steps are saved in {path}" if wizard.has_saved else "Nothing was changed"
        click.echo(f"\nStopped. {kept}. Run `patchbay setup` to go on.")
        raise SystemExit(130) from None
    raise SystemExit(1 if wizard.failed else 0)
