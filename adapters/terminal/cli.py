"""`patchbay chat`."""

import asyncio
import os
import re
import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import httpx

from adapters.terminal.client import TIMEOUT, Address, Client, local_address
from adapters.terminal.interactive import converse
from adapters.terminal.one_message import ask_once
from gateway.contracts.api import CONVERSATION_NAME, TOKEN_FILE
from gateway.contracts.cards import File
from gateway.contracts.cli import Config, config_option
from gateway.contracts.errors import Refused

DEFAULT_CONVERSATION = "terminal"


@click.command()
@click.option(
    "--message", "-m", metavar="TEXT", help="Send this, print the answer and exit. With -, read it from stdin."
)
@click.option(
    "--file",
    "paths",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Send this file with -m. It can be given several times.",
)
@click.option(
    "--conversation", metavar="NAME", default=DEFAULT_CONVERSATION, help="Each name has a session of its own."
)
@click.option("--url", metavar="URL", help="A gateway elsewhere. Its token goes in PATCHBAY_TOKEN.")
@config_option
def chat(config: Config, message: str | None, paths: tuple[Path, ...], conversation: str, url: str | None) -> None:
    """Talk to the agent through a running gateway."""
    if not (re.fullmatch(CONVERSATION_NAME, conversation) and conversation.strip(".")):
        raise click.UsageError("A conversation's name is up to 80 letters, digits, dots, dashes and underscores.")
    if message == "-":
        message = sys.stdin.buffer.read().decode(errors="replace")
    if paths and message is None:
        raise click.UsageError("Say what to do with the file: add -m TEXT.")
    if message is None and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError("The chat needs a terminal. To send one message, use -m TEXT, or -m - for stdin.")
    if message is not None and not message.strip():
        raise click.UsageError("The message is empty. Give -m some text.")
    files = [_read(path, config.settings.limits.attachment_mb) for path in paths]
    locate = _remote(url) if url else partial(local_address, config.settings.state_dir)
    folder = _private_folder(config.settings.state_dir)

    async def talk() -> int:
        # The local gateway speaks plain HTTP: it needs no proxy, nor certificates, which are slow to load.
        async with httpx.AsyncClient(timeout=TIMEOUT, trust_env=bool(url), verify=bool(url)) as http:
            client = Client(http, locate, conversation)
            if message is not None:
                return await ask_once(client, folder, message, _same_chat(config, conversation, url), files)
            await converse(client, folder)
            return 0

    sys.exit(asyncio.run(talk()))


def _read(path: Path, megabytes: int) -> File:
    try:
        with path.open("rb") as file:
            content = file.read((limit := megabytes << 20) + 1)
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}. Name a file that you may read.") from error
    if len(content) > limit:
        raise Refused(f"{path} is over the {megabytes} MB limit. Send a part of it.")
    return File(name=path.name, mime="application/octet-stream", content=content)


def _remote(url: str) -> Callable[[], Address]:
    token = os.environ.get("PATCHBAY_TOKEN", "").strip()
    if not url.lower().startswith(("http://", "https://")):
        raise click.UsageError("--url must start with http:// or https://")
    if not re.fullmatch(r"[!-~]+", token):
        raise Refused(f"Set PATCHBAY_TOKEN to that gateway's token: the file `{TOKEN_FILE}` in its state_dir.")
    return lambda: Address(url.rstrip("/"), token)


def _private_folder(state_dir: Path) -> Path:
    """For typed history and received files."""
    folder = state_dir / "terminal"
    try:
        for path in (state_dir, folder):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Refused(f"Cannot create {folder}: {error.strerror}. Set state_dir to a folder of yours.") from error
    return folder


def _same_chat(config: Config, conversation: str, url: str | None) -> str:
    command = ["patchbay", "chat"]
    command += ["--config", str(config.path)] if config.path.exists() else []
    command += ["--conversation", conversation] if conversation != DEFAULT_CONVERSATION else []
    command += ["--url", url] if url else []
    return shlex.join(command)
