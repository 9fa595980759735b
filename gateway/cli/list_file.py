"""The project list as a file on this machine, for the commands that work without a gateway."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from bindings.projects import ARCHIVE_PATH, LIST_PATH, ListError, ProjectList, cut_short, parse, seconds_to_rest
from gateway.contracts.cli import Config, PathType
from gateway.contracts.errors import Refused
from gateway.contracts.typed import local_path
from gateway.toolkit.local_files import read_settled, read_text
from gateway.toolkit.network import LOOPBACK

# Not config_option: with --file, a mistake in the settings should not stand in the way.
lazy_config_option = click.option(
    "--config", type=PathType(dir_okay=False), help="The settings file, which names the workspace."
)


def on_a_list(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--file` and `--config`, and shows a ListError like any other refusal."""

    @click.option("--file", "-f", type=PathType(), help=f"The project list. Default: {LIST_PATH} in the workspace.")
    @lazy_config_option
    @functools.wraps(command)
    def run(*args: Any, **options: Any) -> None:
        try:
            command(*args, **options)
        except ListError as error:
            raise Refused(str(error)) from error

    return run


def load_config(path: Path | None) -> Config:
    config: Config = click.get_current_context().obj(path)
    return config


def local_workspace(config: Config, instead: str) -> Path:
    """The current folder, if the settings name none."""
    url = getattr(config.of_default_agent[1], "url", None)
    if url and (host := urlsplit(url).hostname) not in LOOPBACK:
        setting = f"{config.settings.default_agent}.url"
        raise Refused(f"The workspace is on {host}, where {setting} points, not on this machine. {instead}")
    try:
        return local_path(config.settings.workspace)
    except ValueError as error:
        raise Refused(f"In {config.path}, workspace: {error}.") from error


def find_list(file: Path | None, config: Path | None) -> Path:
    if file:
        path = file / LIST_PATH if file.is_dir() else file
    else:
        path = local_workspace(load_config(config), "Use `!projects` in chat, or name a list with --file.") / LIST_PATH
    if not path.exists():
        raise Refused(f"There is no project list at {path}. Name one with --file, or start one with `patchbay init`.")
    return path


def read_whole(path: Path) -> str:
    """For a list that a change will be based on."""
    text = read_settled(path, seconds_to_rest)
    if flaw := cut_short(text):
        raise Refused(f"{path} {flaw}, so it was left alone. Finish saving it, or end its last block with ```.")
    return text


def archive_beside(path: Path, read: Callable[[Path], str] = read_text) -> str:
    archive = path.with_name(Path(ARCHIVE_PATH).name)
    return read(archive) if archive != path and archive.exists() else ""


def read_list(path: Path, read: Callable[[Path], str] = read_text) -> ProjectList:
    return parse(read(path), archive_beside(path, read))
