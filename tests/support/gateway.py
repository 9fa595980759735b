"""A real gateway for tests: in the test's own event loop, or as a process that can be killed."""

import asyncio
import inspect
import json
import os
import signal
import subprocess
import sys
import uuid
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path

import httpx
import tomlkit

from gateway.app.server import serving
from gateway.config.loading import load_config, secrets_in
from gateway.contracts.api import ADDRESS_FILE, TOKEN_FILE, MessageEvent
from gateway.toolkit.daemons import Daemon, daemons_in, stop_all
from gateway.toolkit.masking import Masker

PEOPLE = {
    "sam": {"role": "owner", "slack": "USAM"},
    "mia": {"role": "member", "slack": "UMIA"},
    "max": {"role": "member", "slack": "UMAX"},
    "vic": {"role": "viewer", "slack": "UVIC"},
}
QUICK = {"status_every": 0.1, "interrupted_after": 3}


async def eventually(condition, timeout=40):
    """The condition's value once it is true. It may be async."""
    async with asyncio.timeout(timeout):
        while True:
            value = condition()
            if value := await value if inspect.isawaitable(value) else value:
                return value
            await asyncio.sleep(0.02)


class Gateway:
    def __init__(self, folder, environment=None, **settings):
        self.folder, self.state_dir = Path(folder), Path(folder) / "state"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config, self.log = self.folder / "patchbay.toml", self.folder / "gateway.log"
        self.environment = environment or dict(os.environ)
        timing = QUICK | settings.pop("timing", {})
        defaults = {"state_dir": str(self.state_dir), "http": {"port": 0}, "people": PEOPLE, "timing": timing}
        defaults["assistant"] = {"enabled": False}  # each would cost OpenCode a folder, and DMs make handy sessions
        self.config.write_text(
            tomlkit.dumps({key: value for key, value in (defaults | settings).items() if value or value == {}})
        )
        self.parts = self.process = None
        self._stack = AsyncExitStack()

    async def start_here(self, adapters=None, first=None):
        """`adapters` are extra ones, as name: (Adapter, section). So are `first`, whose agent is the default."""
        config = load_config(self.config)
        settings = config.settings.model_copy(update={"default_agent": next(iter(first))} if first else {})
        config = replace(config, settings=settings, adapters=(first or {}) | config.adapters | (adapters or {}))
        self.parts = await self._stack.enter_async_context(serving(config, Masker(secrets_in(config))))
        return self

    async def start(self, program=(sys.executable, "-m", "gateway"), cwd=None):
        (self.state_dir / ADDRESS_FILE).unlink(missing_ok=True)
        with self.log.open("ab") as log:
            command = [*program, "serve", "--config", self.config]
            self.process = subprocess.Popen(command, env=self.environment, cwd=cwd, stdout=log, stderr=log)
        await eventually(lambda: (self.state_dir / ADDRESS_FILE).exists() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        return self

    @property
    def url(self):
        return (self.state_dir / ADDRESS_FILE).read_text()

    def child(self, name):
        """The Redis or OpenCode process that it started, if that runs."""
        return Daemon(self.state_dir / name, name).process()

    def kill(self):
        self.process.kill()
        self.process.wait()

    async def stop(self):
        await self._stack.aclose()
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
            await eventually(lambda: self.process.poll() is not None)

    async def close(self):
        try:
            await self.stop()
        finally:
            if self.process:
                self.kill()
                print(self.log.read_text()[-20_000:])
            await stop_all(daemons_in(self.state_dir))

    async def call(self, method, path, **options):
        token = (self.state_dir / TOKEN_FILE).read_text().strip()
        options["headers"] = {"Authorization": f"Bearer {token}"} | options.get("headers", {})
        async with httpx.AsyncClient(trust_env=False, verify=False, timeout=60) as client:
            return await client.request(method, self.url + path, **options)

    async def readiness(self):
        return (await self.call("GET", "/readyz")).json()

    async def terminal(self, name="terminal"):
        return await self._stack.enter_async_context(Terminal(self, name))


class Terminal:
    """A client of the API, following one conversation."""

    def __init__(self, gateway, name):
        self._gateway, self._name = gateway, name
        self.messages = {}

    async def __aenter__(self):
        self._reader = asyncio.create_task(self._read())
        return self

    async def __aexit__(self, *_):
        self._reader.cancel()

    async def _read(self):
        token = (self._gateway.state_dir / TOKEN_FILE).read_text().strip()
        headers = {"Authorization": f"Bearer {token}", "Last-Event-ID": "0-0"}
        url = f"{self._gateway.url}/api/v1/events?conversation={self._name}"
        async with httpx.AsyncClient(trust_env=False, verify=False, timeout=None) as client:
            with suppress(httpx.TransportError):
                async with client.stream("GET", url, headers=headers) as response:
                    async for line in response.aiter_lines():
                        if line.startswith("data: "):
                            event = MessageEvent.from_json(line[6:])
                            self.messages[event.id] = event

    def cards(self, kind=None):
        return [event.card for event in self.messages.values() if kind in (None, event.card.kind)]

    async def send(self, text, **fields):
        body = json.dumps({"id": uuid.uuid4().hex, "text": text, **fields})
        response = await self._gateway.call("POST", f"/api/v1/conversations/{self._name}/messages", content=body)
        assert response.status_code == 202, response.text
        return response.json()["cause"]

    async def response_to(self, cause):
        def last():
            cards = [event.card for event in self.messages.values() if event.cause == cause]
            return next((card for card in cards if card.kind in ("answer", "error", "notice")), None)

        return await eventually(last)

    async def ask(self, text, **fields):
        return await self.response_to(await self.send(text, **fields))

    async def say(self, text):
        """The words of the response."""
        return words(await self.ask(text))

    async def confirm(self, text, *answers):
        """Send a command and answer each request that it raises. Returns their words, and then the response's."""
        cause, shown = await self.send(text), []
        for answer in answers or ["!allow"]:
            shown.append(words(request := await self.open_request()))
            await self.ask(answer)
            await eventually(lambda: request not in self.cards("request"))
        return *shown, words(await self.response_to(cause))

    async def open_request(self):
        return await eventually(lambda: next((card for card in self.cards("request") if card.live), None))


def words(card):
    """All that a card shows."""

    def lines(rows):
        return [line for row in rows for line in (row.text, *lines(row.rows))]

    return "\n".join([card.text, *lines(card.rows), card.footer])
