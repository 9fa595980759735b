"""The top command. Subcommands come from entry points, so only the one that runs is imported."""

import io
import os
import re
import shlex
import sys
from importlib.metadata import entry_points
from itertools import pairwise
from pathlib import Path
from types import TracebackType
from typing import Any

import click

from gateway.config.loading import load_config
from gateway.contracts.cli import PathType
from gateway.contracts.errors import PatchbayError
from gateway.toolkit.local_files import explain
from gateway.toolkit.markdown import shorten

GROUP = "patchbay.cli"


class _Patchbay(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group=GROUP).names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return next((entry.load() for entry in entry_points(group=GROUP, name=cmd_name.lower())), None)

    def main(self, *args: Any, **options: Any) -> Any:
        _prepare_streams()
        if not sys.flags.dev_mode:
            sys.excepthook = _without_traceback
        try:
            return super().main(*args, **options)
        except OSError as error:
            try:
                sys.stdout.flush()
            except OSError:
                sys.stdout = None  # or Python would try again as it exits, and complain
            sys.exit(f"Error: {explain(error)}")

    def invoke(self, ctx: click.Context) -> Any:
        given = ctx.params["config"] or _config_in(ctx.args)
        try:
            return super().invoke(ctx)
        except PatchbayError as error:
            text = str(error)
            if given and re.search(r"`patchbay [a-z]", text) and "--config" not in text:
                text += f"\nGive that command {shlex.join(['--config', str(given)])} too."
            raise click.ClickException(text) from error


def _config_in(words: list[str]) -> str | None:
    parts = [part for word in words for part in (word.split("=", 1) if word.startswith("--config=") else [word])]
    return next((value for name, value in pairwise(parts) if name == "--config"), None)


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed, as by `>&-`
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115 - for the life of the process
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ✓ and →


def _without_traceback(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
    advice = "Run `patchbay doctor`. If that finds nothing, this is a bug: PYTHONDEVMODE=1 shows its traceback."
    click.echo(f"Error: It broke off with {kind.__name__}: {shorten(str(error), 300).rstrip('.')}. {advice}", err=True)


@click.group(
    "patchbay",
    cls=_Patchbay,
    invoke_without_command=True,
    context_settings={"obj": load_config, "help_option_names": ["-h", "--help"]},
)
@click.option("--config", type=PathType(dir_okay=False), help="The settings file.")
@click.option("--workspace", metavar="FOLDER", help="The folder that the agent works in.")
@click.option("--yes", is_flag=True, help="Install missing programs without asking.")
@click.version_option(package_name="patchbay")
@click.pass_context
def main(context: click.Context, config: Path | None, workspace: str | None, yes: bool) -> None:
    """Run coding agents from chat. With no command: set up what is missing, serve, and chat in this terminal."""
    if context.invoked_subcommand is None:
        from gateway.cli.launch import launch

        launch(context, load_config(config), workspace, yes)
    elif config or workspace or yes:
        raise click.UsageError(f"Put options after the command: patchbay {context.invoked_subcommand} --config FILE")
