"""What a subcommand of `patchbay` may rely on.

A click command is published under the entry point group `patchbay.cli`, and is imported only when it is run.
The text of a PatchbayError that it raises is printed, and the exit code is 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

from gateway.contracts.adapter import Adapter
from gateway.contracts.settings import Section, Settings
from gateway.contracts.typed import local_path

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Config:
    path: Path
    settings: Settings
    adapters: dict[str, tuple[Adapter[Any], Section]]
    """The configured adapters by name, each with its section."""

    @property
    def of_default_agent(self) -> tuple[Adapter[Any], Section] | tuple[None, None]:
        """An agent is named after its adapter's section, or after a table in it."""
        name = self.settings.default_agent
        holders = (each for each in self.adapters.values() if name in (each[1].model_extra or ()))
        return next(holders, None) or self.adapters.get(name) or (None, None)


class PathType(click.Path):
    """Read as a path in the settings is, since no shell expands the `~` in `--file=~/list.md`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        try:
            return Path(str(super().convert(local_path(value), param, ctx)))
        except ValueError as error:
            self.fail(f"{error}.", param, ctx)


def config_option(command: F) -> F:
    """Adds `--config FILE`, and passes the loaded Config as `config`."""
    return click.option(
        "--config",
        type=PathType(dir_okay=False),
        help="The settings file. Default: patchbay.toml in your config folder.",
        # Shell completion parses the line too.
        callback=lambda context, _, path: None if context.resilient_parsing else context.obj(path),
    )(command)
