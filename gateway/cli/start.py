"""`patchbay start`, which is also how the editor starts a gateway."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from gateway.cli import settings_file
from gateway.cli.install import agent_is_local
from gateway.cli.serving import LOG, make_state_dir, serve_command, spawn, stop_gateway, wait_until_ready
from gateway.cli.steps.programs import install_missing, planned
from gateway.cli.steps.workspace import local_folder, unescaped
from gateway.config.state_dir import gateway_in, require_intact
from gateway.contracts.api import ADDRESS_FILE
from gateway.contracts.cli import Config, config_option
from gateway.contracts.errors import Refused
from gateway.toolkit.local_gateway import is_stuck, running_at


@click.command()
@click.option("--workspace", metavar="FOLDER", help="Save the folder that the agent works in.")
@click.option("--yes", "-y", is_flag=True, help="Install missing programs without asking.")
@click.option("--plan", is_flag=True, help="Only print, as JSON, what is set and what would be installed.")
@config_option
def start(config: Config, workspace: str | None, yes: bool, plan: bool) -> None:
    """Start a gateway in the background, unless one runs. `patchbay stop` ends it."""
    state_dir = config.settings.state_dir
    require_intact(state_dir)
    if plan:
        click.echo(json.dumps(_plan(config)))
        return
    folder = workspace and (local_folder if agent_is_local(config) else unescaped)(workspace)
    with _one_start_at_a_time(state_dir):
        if url := running_at(state_dir):
            kept = " It keeps its workspace: to change that, run `patchbay stop` first." if folder else ""
            click.echo(f"A gateway is already running at {url}.{kept}")
            return
        if is_stuck(state_dir):
            raise Refused("A gateway is running, but does not answer. Stop it with `patchbay stop`, then start again.")
        install_missing(config, yes)
        if folder:
            settings_file.save(config.path, {"workspace": folder})
        environment = dict(os.environ) | ({"PATCHBAY_WORKSPACE": folder} if folder else {})
        (state_dir / LOG).replace(state_dir / f"{LOG}.1")  # it may say why the last one ended
        gateway = spawn(serve_command(config), environment, state_dir)
        try:
            wait_until_ready(gateway, state_dir)
        except BaseException:
            stop_gateway(gateway)
            raise
    click.echo(f"Running at {running_at(state_dir)}, with its log in {state_dir / LOG}. `patchbay stop` ends it.")


def _plan(config: Config) -> dict[str, object]:
    state_dir = config.settings.state_dir.absolute()
    is_running = bool(running_at(state_dir))
    # One that is told to stop takes its address away before it ends.
    has_died = not (is_running or gateway_in(state_dir).process()) and (state_dir / ADDRESS_FILE).exists()
    return {
        "state": "running" if is_running else "died" if has_died else "stopped",
        "state_dir": str(state_dir),
        "log": str(state_dir / LOG),
        "workspace": config.settings.workspace or "",
        "workspace_is_here": agent_is_local(config),
        "installs": planned(config),
    }


@contextmanager
def _one_start_at_a_time(state_dir: Path) -> Iterator[None]:
    """An editor's windows open together. The later ones wait, and then find a gateway."""
    make_state_dir(state_dir)
    with (state_dir / "start.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
