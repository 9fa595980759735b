"""Where the OpenCode server is: somewhere that we attach to, or a process that we start and look after."""

import asyncio
import math
import re
import secrets
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import structlog

from adapters.opencode.invocation import START_TIME, Invocation, prefix_of
from adapters.opencode.programs import OPENCODE
from adapters.opencode.settings import OpenCodeSettings, Server
from bindings.ids import derive_id
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.toolkit.daemons import Daemon
from gateway.toolkit.files import write_private
from gateway.toolkit.markdown import code
from gateway.toolkit.sandbox import Sandbox

log = structlog.get_logger()

SETTLES_WITHIN = 5
"""Seconds after a call in which the work that it began may not show yet."""
_LISTENING = re.compile(r"listening on (http://\S+)\s")
_TAKE_PASSWORD = Path(__file__).with_name("take_password.js")


@dataclass(frozen=True)
class Address:
    url: str
    auth: tuple[str, str]


class Runtime(ABC):
    is_local: bool
    uses_tls = False
    prefix = "OPENCODE"
    """Of its variables."""
    command = ""
    """What we start, unless that is our own copy."""
    may_be_a_fork = False
    """Its settings hint at that, so its version proves nothing."""

    @abstractmethod
    async def address(self) -> Address:
        """Of a running server, which is started first if that is our job."""

    @abstractmethod
    async def wanted(self) -> None:
        """Wait until there is a server worth listening to."""


class AttachedRuntime(Runtime):
    is_local = False

    def __init__(self, settings: Server) -> None:
        password = settings.password.get_secret_value() if settings.password else ""
        self._address = Address(str(settings.url).rstrip("/"), (settings.username, password))
        self.uses_tls = self._address.url.lower().startswith("https")
        if isinstance(settings, OpenCodeSettings):
            self.prefix = prefix_of(settings)
        self.may_be_a_fork = (self.prefix, settings.username) != (Runtime.prefix, "opencode")

    async def address(self) -> Address:
        return self._address

    async def wanted(self) -> None:
        """It always is."""


class StartedRuntime(Runtime):
    is_local = True

    def __init__(
        self,
        settings: OpenCodeSettings,
        general: Settings,
        sandbox: Sandbox,
        folder: Path,
        conceal: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._settings, self._general, self._sandbox, self._conceal = settings, general, sandbox, conceal
        self.prefix, self.command, self.may_be_a_fork = prefix_of(settings), settings.command, bool(settings.command)
        self._folder = folder
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._daemon = Daemon(self._folder, "opencode")
        self._password_file, self._fingerprint_file = self._folder / "password", self._folder / "fingerprint"
        self._address: Address | None = None
        self._is_outdated, self._last_call = False, -math.inf
        self._starting, self._needed = asyncio.Lock(), asyncio.Event()
        if self._daemon.process():  # left running by an earlier gateway
            self._needed.set()

    @property
    def keeps_its_password(self) -> bool:
        """From the commands that it runs. Only one that was built with Bun, as OpenCode is, runs our script."""
        return "taken from stdin" in self._daemon.output()

    async def address(self) -> Address:
        async with self._starting:
            if self._daemon.process():
                self._address = self._address or await self._adopt()
                await self._retire_if_outdated(self._address)
            if not self._daemon.process():
                self._address = None
                self._needed.clear()  # so that one which cannot start is not tried again until it is next needed
                await self._start()
            self._address = self._address or await self._adopt()
            self._needed.set()
            self._last_call = time.monotonic()
            return self._address

    async def wanted(self) -> None:
        await self._needed.wait()

    async def stop(self) -> None:
        await self._daemon.stop()

    async def _start(self) -> None:
        opencode, additions = Invocation(self._settings, self._general, self._sandbox), self._folder / "additions.json"
        await opencode.add_configuration(additions)
        command = await opencode.command("serve", "--hostname", "127.0.0.1", "--port", _free_port(), shown=(additions,))
        password, variable = secrets.token_urlsafe(32), f"{opencode.prefix}_SERVER_PASSWORD"
        environment = opencode.environment | {
            f"{opencode.prefix}_SERVER_USERNAME": self._settings.username,
            variable: _stand_by(password),
            "PASSWORD_VARIABLE": variable,
            "BUN_INSPECT_PRELOAD": str(_TAKE_PASSWORD),  # unlike a plugin, it runs before the password is read
        }
        fingerprint = await self._fingerprint()
        write_private(self._password_file, password)
        log.info("starting opencode")
        pid = self._daemon.start(command, environment, self._folder, input=password.encode())
        write_private(self._fingerprint_file, f"{pid} {fingerprint}")

    async def _adopt(self) -> Address:
        url, password, fingerprint = await self._announced_url(), self._password_file.read_text(), ""
        with suppress(OSError):
            pid, _, noted = self._fingerprint_file.read_text().partition(" ")
            fingerprint = noted if (process := self._daemon.process()) and pid == str(process.pid) else ""
        if self.command and await _is_open(url):  # it has then passed over our rules too
            await self._daemon.stop()
            raise Refused(
                f"{code(self.command)} ignores `{self.prefix}_SERVER_PASSWORD`, so it was stopped. "
                "Set `[opencode] env_prefix` to the prefix of its variables, such as `KILO`."
            )
        if fingerprint and not self.keeps_its_password:
            password = _stand_by(password)
        self._conceal(password)
        self._is_outdated = fingerprint != await self._fingerprint()
        return Address(url, (self._settings.username, password))

    async def _fingerprint(self) -> str:
        settings, assistant = self._settings, self._general.assistant
        program = (settings.command or OPENCODE.npm, settings.env_prefix, assistant.enabled and assistant.search)
        return derive_id(*program, await self._sandbox.fingerprint())

    async def _retire_if_outdated(self, address: Address) -> None:
        """One that was started with other settings, or with no sandbox, is kept only until its work is done."""
        process = self._daemon.process()
        is_quiet = time.monotonic() - self._last_call > SETTLES_WITHIN
        if process and self._is_outdated and is_quiet and await _is_idle(address, since=process.create_time()):
            log.info("replacing an opencode that an earlier gateway started")
            await self._daemon.stop()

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


def _stand_by(password: str) -> str:
    """For its environment, so that a server which does not read stdin is not left open."""
    return derive_id("stand-by", password)


async def _is_open(url: str) -> bool:
    async with httpx.AsyncClient(trust_env=False, verify=False, timeout=START_TIME) as http:
        try:
            return (await http.get(f"{url}/global/health")).is_success
        except httpx.HTTPError as error:
            raise Unavailable(f"OpenCode cannot be reached at {url}.") from error


async def _is_idle(address: Address, since: float) -> bool:
    async with httpx.AsyncClient(base_url=address.url, auth=address.auth, trust_env=False, timeout=30) as http:

        async def get(path: str, **query: str | int) -> Any:
            return (await http.get(path, params=query)).raise_for_status().json()

        with suppress(httpx.HTTPError, ValueError, LookupError, TypeError):
            sessions = await get("/experimental/session", start=int(since * 1000), limit=10_000)
            folders = {session["directory"].replace("%", "%25") for session in sessions}
            return not any([await get("/session/status", directory=folder) for folder in folders])
    return False


def _free_port() -> str:
    """Given port 0, OpenCode would take 4096, where people expect their own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])
