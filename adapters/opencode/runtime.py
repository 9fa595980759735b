"""Where the OpenCode server is: somewhere that we attach to, or a process that we start and look after."""

import asyncio
import json
import os
import re
import secrets
import shlex
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import structlog

from adapters.opencode.programs import OPENCODE, RIPGREP
from adapters.opencode.settings import OpenCodeSettings, Server
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.toolkit.files import write_private
from gateway.toolkit.markdown import code
from gateway.toolkit.processes import Daemon
from gateway.toolkit.programs import require

log = structlog.get_logger()

START_TIME = 60
_LISTENING = re.compile(r"listening on (http://\S+)\s")
_NOT_FOR_THE_AGENT = ("PATCHBAY_", "SLACK_", "WHATSAPP_")


@dataclass(frozen=True)
class Address:
    url: str
    auth: tuple[str, str]


class Runtime(ABC):
    is_local: bool

    @abstractmethod
    async def address(self) -> Address:
        """Of a running server, which is started first if that is our job."""

    @abstractmethod
    async def wanted(self) -> None:
        """Wait until there is a server worth listening to."""

    async def stop(self) -> None:  # noqa: B027
        """A server outlives its client."""


class Attached(Runtime):
    is_local = False

    def __init__(self, settings: Server) -> None:
        password = settings.password.get_secret_value() if settings.password else ""
        self._address = Address(str(settings.url).rstrip("/"), (settings.username, password))

    async def address(self) -> Address:
        return self._address

    async def wanted(self) -> None:
        """It always is."""


class Started(Runtime):
    is_local = True

    def __init__(self, settings: OpenCodeSettings, general: Settings, conceal: Callable[[str], None]) -> None:
        self._settings, self._general, self._conceal = settings, general, conceal
        self._folder = general.state_dir / "opencode"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._daemon = Daemon(self._folder, "opencode")
        self._password_file = self._folder / "password"
        self._address: Address | None = None
        self._starting, self._needed = asyncio.Lock(), asyncio.Event()
        if self._daemon.process():  # left running by an earlier gateway
            self._needed.set()

    async def address(self) -> Address:
        async with self._starting:
            if not self._daemon.process():
                self._address = None
                self._needed.clear()  # so that one which cannot start is not tried again until it is next needed
                await self._start()
            if not self._address:
                password = self._password_file.read_text()
                self._conceal(password)
                self._address = Address(await self._announced_url(), (self._settings.username, password))
            self._needed.set()
            return self._address

    async def wanted(self) -> None:
        await self._needed.wait()

    async def end(self) -> None:
        await self._daemon.stop()

    async def _start(self) -> None:
        settings, prefix = self._settings, self._settings.env_prefix.upper().rstrip("_")
        command = shlex.split(settings.command) or [str(require(OPENCODE))]
        environment = {
            name: value for name, value in os.environ.items() if not name.upper().startswith(_NOT_FOR_THE_AGENT)
        }
        environment["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), str(require(RIPGREP).parent)])
        environment[f"{prefix}_DISABLE_AUTOUPDATE"] = "1"
        if (
            self._general.assistant.enabled and self._general.assistant.search
        ):  # else most providers' models get no web search
            environment.setdefault(f"{prefix}_ENABLE_EXA", "1")

        additions: dict[str, Any] = {"plugin": [Path(__file__).with_name("hide_password.js").as_uri()]}
        if not _has_shell_rule(await self._own_configuration(command, environment)):
            additions["permission"] = {"bash": "ask"}  # here, since sub-agents ignore a session's rules
        self._add_configuration(environment, prefix, additions)

        write_private(self._password_file, password := secrets.token_urlsafe(32))
        environment |= {f"{prefix}_SERVER_PASSWORD": password, f"{prefix}_SERVER_USERNAME": settings.username}
        log.info("starting opencode")
        self._daemon.start(
            [*command, "serve", "--hostname", "127.0.0.1", "--port", _free_port()], environment, self._folder
        )

    async def _own_configuration(self, command: list[str], environment: dict[str, str]) -> dict[str, Any]:
        """The person's configuration, merged by OpenCode itself."""
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                "debug",
                "config",
                env=environment,
                cwd=self._folder,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=pipe,
                stderr=pipe,
            )
        except OSError as error:
            raise Refused(f"Cannot run {code(command[0])}: {error.strerror}. Check `[opencode] command`.") from error
        try:
            output, errors = await asyncio.wait_for(process.communicate(), START_TIME)
            return dict(json.loads(output))
        except TimeoutError:
            raise Refused(f"OpenCode did not start within {START_TIME} seconds. Send your prompt again.") from None
        except ValueError:
            cause = re.sub(r"\x1b\[[0-9;]*m", "", errors.decode(errors="replace"))
            if not cause.strip():
                raise Refused(
                    f"{code(command[0])} does not answer like OpenCode. Check `[opencode] command`."
                ) from None
            raise Refused(
                f"OpenCode cannot read its configuration: {code(cause, 400)}. Mend it, then try again."
            ) from None
        finally:
            if process.returncode is None:
                process.kill()

    def _add_configuration(self, environment: dict[str, str], prefix: str, additions: dict[str, Any]) -> None:
        """As a file where we can, because that ranks below a repository's own rules."""
        if f"{prefix}_CONFIG" not in environment:
            write_private(self._folder / "additions.json", json.dumps(additions))
            environment[f"{prefix}_CONFIG"] = str(self._folder / "additions.json")
            return
        inline = json.loads(environment.get(f"{prefix}_CONFIG_CONTENT") or "{}")
        additions["plugin"] += inline.get("plugin", [])
        additions["permission"] = inline.get("permission", {}) | additions.get("permission", {})
        environment[f"{prefix}_CONFIG_CONTENT"] = json.dumps(inline | additions)

    async def _announced_url(self) -> str:
        for _ in range(START_TIME * 20):
            if not self._daemon.process():
                break
            if announcement := _LISTENING.search(self._daemon.output()):
                return announcement[1]
            await asyncio.sleep(0.05)
        await self._daemon.stop()
        raise Refused(
            f"OpenCode did not start: {code(self._daemon.last_words(), 400)}. See {code(str(self._daemon.log))}."
        )


def _has_shell_rule(configuration: dict[str, Any]) -> bool:
    rules = configuration.get("permission") or {}
    return isinstance(rules, str) or "bash" in rules or "*" in rules or "bash" in configuration.get("tools", {})


def _free_port() -> str:
    """Given port 0, OpenCode would take 4096, where people expect their own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])
