"""Bare `patchbay`: set up what is missing, run a gateway, and chat with it."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import psutil

from gateway.cli.install import agent_is_local
from gateway.cli.steps.programs import install_missing
from gateway.cli.stop import SECONDS_TO_STOP
from gateway.config.state_dir import InUse, claim, require_intact
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.toolkit import local_gateway
from gateway.toolkit.daemons import daemons_in, stop_all
from gateway.toolkit.prompting import Skipped, ask

ENDING_SIGNALS = (signal.SIGHUP, signal.SIGTERM)
SECONDS_TO_START = 90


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
    # Without -P, a `gateway` package in the current folder would run instead of ours.
    serve = [sys.executable, "-P", "-m", "gateway", "serve"]
    serve += ["--config", str(config.path)] if config.path.exists() else []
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
    """In a session of its own, so that Ctrl-C in the chat does not reach it."""
    log = state_dir / "gateway.log"
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        output = log.open("wb")
    except OSError as error:
        raise Refused(f"Cannot write {log}: {error.strerror}. Set state_dir to a folder of yours.") from error
    received = []

    def leave(number: int, _: object) -> None:
        received.append(number)
        sys.exit(128 + number)

    for number in ENDING_SIGNALS:
        signal.signal(number, leave)
    adopted = [daemon.process() for daemon in daemons_in(state_dir)]
    with output:
        gateway = subprocess.Popen(
            serve, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    try:
        _wait_until_ready(gateway, log)
        yield
    finally:
        _stop(gateway)
        if signal.SIGTERM not in received:  # that is a restart or an upgrade, and nobody has left
            _stop_agents(state_dir, adopted)


def _wait_until_ready(gateway: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + SECONDS_TO_START
    while not (local_gateway.readiness(log.parent) or {}).get("ready"):
        if gateway.poll() is not None:
            last_line = log.read_text(errors="replace").strip().rpartition("\n")[2].removeprefix("Error: ")
            raise Refused(f"The gateway did not start. {last_line}\nIts log is {log}.")
        if time.monotonic() > deadline:
            raise Refused(f"The gateway was not ready after {SECONDS_TO_START} seconds. See {log}.")
        time.sleep(0.05)


def _stop(gateway: subprocess.Popen[bytes]) -> None:
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    gateway.terminate()
    try:
        gateway.wait(SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        gateway.kill()
        gateway.wait()


def _stop_agents(state_dir: Path, adopted: list[psutil.Process | None]) -> None:
    if not daemons_in(state_dir):
        return
    with suppress(InUse, OSError), claim(state_dir):  # else another gateway has them, or the window is gone
        asyncio.run(stop_all(daemon for daemon in daemons_in(state_dir) if daemon.process() not in adopted))
        if daemons_in(state_dir):
            click.echo("An agent that was running before this chat is still at work. To end it, run `patchbay stop`.")
