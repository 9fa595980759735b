"""This machine's gateway: how it is doing, or whether it could start."""

import asyncio
import os
import shutil
import socket
from collections.abc import AsyncIterator, Iterator
from typing import Any

from gateway.config.state_dir import require_intact
from gateway.contracts.api import ADDRESS_FILE
from gateway.contracts.checks import Finding
from gateway.contracts.cli import Config
from gateway.contracts.settings import Settings
from gateway.toolkit import local_gateway
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import count

SUBJECT = "Gateway"
LITTLE_ROOM = 200 * 2**20


async def checks(config: Config) -> AsyncIterator[Finding]:
    state_dir = config.settings.state_dir
    for finding in _state_dir(config.settings):
        yield finding
    require_intact(state_dir)
    if await asyncio.to_thread(local_gateway.is_stuck, state_dir):
        yield Finding(SUBJECT, "fault", "It is running, and does not answer. Restart it.")
    elif readiness := await asyncio.to_thread(local_gateway.readiness, state_dir):
        for finding in _running(config, readiness):
            yield finding
    else:
        yield _could_it_listen(config.settings)


def _state_dir(settings: Settings) -> Iterator[Finding]:
    folder = settings.state_dir
    existing = next(each for each in (folder, *folder.parents) if os.path.exists(each))  # noqa: PTH110 - never raises
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        yield Finding(
            SUBJECT, "fault", f"It cannot write in {code(str(folder))}. Set `state_dir` to a folder of yours."
        )
    elif not settings.redis_url and (free := shutil.disk_usage(existing).free) < LITTLE_ROOM:
        text = f"Only {free // 2**20} MB are free in {code(str(folder))}, and a full disk stops it. Free some room."
        yield Finding(SUBJECT, "warning", text)


def _could_it_listen(settings: Settings) -> Finding:
    host, port = settings.http.host, settings.http.port
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such host"
        advice = "Stop what is there, or change `[http] port` or `host`."
        return Finding(
            SUBJECT, "fault", f"None answers here, and none could listen on {host}:{port}: {cause}. {advice}"
        )
    return Finding(SUBJECT, "ok", "Not running. Start it with `patchbay`, or `patchbay serve`.")


def _running(config: Config, readiness: dict[str, Any]) -> Iterator[Finding]:
    address = config.settings.state_dir / ADDRESS_FILE
    yield Finding(SUBJECT, "ok", f"Running at {code(address.read_text())}.")
    for name, health in {"redis": readiness["redis"], **readiness["channels"], **readiness["agents"]}.items():
        if health["state"] == "down":
            cause = (plain(health["detail"]) if name == "redis" else health["detail"]).rstrip(".")
            advice = "If the checks below find nothing, restart the gateway."
            yield Finding(SUBJECT, "fault", f"It has lost {name}: {cause}. {advice}")
    if set_aside := readiness["redis"].get("set_aside"):
        text = f"{count(set_aside, 'message')} could not be sent. See why with `patchbay outbox`."
        yield Finding(SUBJECT, "warning", text)
    started = address.stat().st_mtime
    if any(path.is_file() and path.stat().st_mtime > started for path in (config.path, config.path.parent / ".env")):
        yield Finding(SUBJECT, "warning", "The settings have changed since it started. Restart it.")
