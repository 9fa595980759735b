"""Bare `patchbay`: set up what is missing, run a gateway, and chat with it."""

import asyncio
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import psutil

from gateway.cli.install import agent_is_local
from gateway.cli.serving import make_state_dir, serve_command, spawn, stop_gateway, wait_until_ready
from gateway.cli.steps.programs import install_missing
from gateway.config.state_dir import InUse, claim, require_intact
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.toolkit import local_gateway
from gateway.toolkit.daemons import daemons_in, stop_all
from gateway.toolkit.prompting import Skipped, ask

ENDING_SIGNALS = (signal.SIGHUP, signal.SIGTERM)


def launch(context: click.Context, config: Config, workspace: str | None, yes: bool) -> None:
    require_intact(config.settings.state_dir)
    has_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if has_terminal and local_gateway.running_at(config.settings.state_dir):
        if workspace:
            click.echo("A gateway is already running, so it keeps its workspace. To work elsewhere, type /new FOLDER.")
        _chat(context, config)
        return

    install_missing(config, yes)
    environment = dict(os.environ)
    if workspace := _choose_workspace(config, workspace, has_terminal):
        environment["PATCHBAY_WORKSPACE"] = workspace
    serve = serve_command(config)
    if not has_terminal:
        sys.stdout.flush()
        os.execve(sys.executable, serve, environment)
    with _running(serve, environment, config.settings.state_dir):
        _chat(context, config)


def _chat(context: click.Context, config: Config) -> None:
    assert isinstance(context.command, click.Group)
    _, chat, _ = context.command.resolve_command(context, ["chat"])
    assert chat
    context.invoke(chat, config=config)


def _choose_workspace(config: Config, given: str | None, has_terminal: bool) -> str | None:
    """The workspace for this run, unless the settings decide it."""
    if not given and (config.settings.workspace or not has_terminal):
        return None
    from gateway.cli.steps.workspace import QUESTION, local_folder, unescaped  # most runs need not wait for these

    understand = local_folder if agent_is_local(config) else unescaped  # an attached agent has a disk of its own
    try:
        workspace = understand(given) if given else ask(QUESTION, str(Path.cwd()), understand)
    except Skipped:
        return None
    if not config.settings.workspace:
        _remember(config.path, workspace)
    return workspace


def _remember(path: Path, workspace: str) -> None:
    from gateway.cli.settings_file import save

    try:
        save(path, {"workspace": workspace})
    except Refused as error:
        click.echo(f"{error} The workspace applies to this run only.")
    else:
        click.echo(f"Saved the workspace in {path}.")
    click.echo("To use Patchbay from Slack, WhatsApp or VS Code as well, run `patchbay setup`.")


@contextmanager
def _running(serve: list[str], environment: dict[str, str], state_dir: Path) -> Iterator[None]:
    make_state_dir(state_dir)
    received = []

    def leave(number: int, _: object) -> None:
        received.append(number)
        sys.exit(128 + number)

    for number in ENDING_SIGNALS:
        signal.signal(number, leave)
    adopted = [daemon.process() for daemon in daemons_in(state_dir)]
    gateway = spawn(serve, environment, state_dir)
    try:
        wait_until_ready(gateway, state_dir)
        yield
    finally:
        for number in ENDING_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        stop_gateway(gateway)
        if signal.SIGTERM not in received:  # that is a restart or an upgrade, and nobody has left
            _stop_agents(state_dir, adopted)


def _stop_agents(state_dir: Path, adopted: list[psutil.Process | None]) -> None:
    if not daemons_in(state_dir):
        return
    with suppress(InUse, OSError), claim(state_dir):  # else another gateway has them, or the window is gone
        asyncio.run(stop_all(daemon for daemon in daemons_in(state_dir) if daemon.process() not in adopted))
        if daemons_in(state_dir):
            click.echo("An agent that was running before this chat is still at work. To end it, run `patchbay stop`.")
