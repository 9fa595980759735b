"""The processes of a run: two gateways, Redis and OpenCode, with the model, the relay and the platforms around them."""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from gateway.contracts.api import ADDRESS_FILE
from gateway.state.redis_server import PrivateRedis, connect
from gateway.toolkit.daemons import Daemon
from tests.chaos.platforms import SPEED, Cloud, Door, Slack
from tests.support.gateway import Gateway, eventually
from tests.support.model import ScriptedModel, bash
from tests.support.opencode import OpenCodeServer
from tests.support.proxy import StreamProxy

ROOT = Path(__file__).parents[2]
LEDGER = "commands-run"


def steps_for(prompt):
    _, number, kind = prompt.split()
    answer = {"text": f"Answer {number}. {('x' * 900 + ' ') * 5 * (kind == 'long')}End {number}."}
    first = {
        "ask": {"tools": [bash(f"echo {number} >> {LEDGER}")]},
        "slow": {"words": 10, "delay": 0.2, "tools": [["read", {"filePath": LEDGER}]]},
    }
    return [first[kind], answer] if kind in first else [answer]


class Replica(Gateway):
    async def start(self):
        (self.state_dir / ADDRESS_FILE).unlink(missing_ok=True)
        command = [sys.executable, "-m", "tests.chaos.launcher", "serve", "--config", self.config]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, env=self.environment, cwd=ROOT, stdout=log, stderr=log)
        await eventually(lambda: self.is_listening or self.process.poll() is not None, timeout=90)
        assert self.is_listening, self.log.read_text()[-2000:]

    @property
    def is_listening(self):
        return self.process.poll() is None and (self.state_dir / ADDRESS_FILE).exists()

    @property
    def name(self):
        return (self.state_dir / "gateway.lock").read_text()


class Rig:
    def __init__(self, folder, plan, record, random):
        self._folder, self._plan, self._record, self._random = folder, plan, record, random
        self._workspace = folder / "workspace"
        self.lease = 3 if plan.quick else 10
        self.gateways, self.watchers = [], []

    def notice(self, moment):
        """Something has just happened: an ack, a post, an edit or a prompt."""
        for watcher in list(self.watchers):
            watcher(moment)

    async def start(self, stack, people):
        self._workspace.mkdir()
        (self._workspace / LEDGER).touch()
        self._model = ScriptedModel(default=steps_for).start()
        stack.callback(self._model.close)
        self.opencode = OpenCodeServer(self._folder / "opencode", self._model.url, {"permission": {"bash": "ask"}})
        stack.callback(self.opencode.kill)
        self.proxy = await StreamProxy(self.opencode.url).start()
        self.proxy.on_request = lambda data: b"/prompt_async" in data and self.notice("prompt")
        stack.push_async_callback(self.proxy.close)

        self._redis_server = PrivateRedis(self._folder)
        stack.push_async_callback(self._redis_server.stop)
        self.redis = await stack.enter_async_context(connect(self._redis_server.url))
        await self.start_redis()

        longest_hang = 1 if self._plan.quick else 40
        self.slack = Slack(self._record, Door(longest_hang, self.notice), self._random)
        self.slack.on_ack = lambda: self.notice("ack")
        self.cloud = Cloud(self._record, Door(longest_hang, self.notice), self._pick_webhook)
        for platform in (self.slack, self.cloud):
            await platform.start()
            stack.push_async_callback(platform.close)

        self.gateways = [await self._replica(number, people) for number in range(2)]
        for gateway in self.gateways:
            stack.callback(lambda gateway=gateway: gateway.process and gateway.kill())
        await asyncio.gather(self.start_opencode(), *(gateway.start() for gateway in self.gateways))
        await eventually(lambda: len(self.slack.sockets) == 2)
        if self._plan.quick:  # its first kill is so early that it could meet a limit in docs/design/measurements.md
            async with self._opencode_client() as client:
                await client.get("/config/providers")

    async def start_opencode(self):
        starting = asyncio.ensure_future(asyncio.to_thread(self.opencode.start))
        try:
            await asyncio.shield(starting)
        finally:
            await starting  # or a run that is given up would leave it behind

    async def start_redis(self):
        await self._redis_server.start(self.redis)

    async def kill_redis(self):
        daemon = Daemon(self._folder / "redis", "redis")
        daemon.process().kill()
        await eventually(lambda: not daemon.process())

    async def collect(self):
        """Read what OpenCode stored, what the model was asked and what the commands left."""
        record = self._record
        async with self._opencode_client() as client:
            for session in (await client.get("/session", params={"limit": 100_000})).json():
                messages = (await client.get(f"/session/{session['id']}/message")).json()
                record.sessions.append([_said(message) for message in messages])
        record.spoiled_calls = self.slack.door.spoiled + self.cloud.door.spoiled
        record.model_prompts = self._model.prompts()
        record.commands_run = [int(line) for line in (self._workspace / LEDGER).read_text().split()]
        record.mishaps += [f"WhatsApp's limit was broken: {what}" for what in self.cloud.violations]
        record.mishaps += [f"See {each.log}: it ended" for each in self.gateways if each.process.poll() is not None]

    def _opencode_client(self):
        options = {"auth": ("opencode", self.opencode.password), "params": {"directory": str(self._workspace)}}
        return httpx.AsyncClient(base_url=self.opencode.url, trust_env=False, timeout=60, **options)

    async def _replica(self, number, people):
        quick = self._plan.quick
        return Replica(
            self._folder / f"gateway{number}",
            {"PATH": os.environ["PATH"], "HOME": str(self._folder)}
            | {"CHAOS_SPEED": str(SPEED), "CHAOS_WITHOUT": self._plan.without, "CHAOS_QUICK": "1" * quick},
            workspace=str(self._workspace),
            redis_url=self._redis_server.url,
            people=people,
            timing={"lease": self.lease, "status_every": 0.5, "interrupted_after": 6},
            limits={"prompts_per_minute": 120 * SPEED},
            opencode={"url": self.proxy.url, "password": self.opencode.password, "stall_after": 3 if quick else 12},
            slack=await self.slack.settings_for_a_gateway(),
            whatsapp=await self.cloud.settings_for_a_gateway(),
        )

    def _pick_webhook(self):
        """As a load balancer would, which cannot tell that a gateway is frozen."""
        with suppress(IndexError, FileNotFoundError):
            return f"{self._random.choice([each for each in self.gateways if each.is_listening]).url}/webhooks/whatsapp"


def _said(message):
    info = message["info"]
    is_whole = info["role"] == "user" or ("completed" in info["time"] and info.get("finish") == "stop")
    text = "\n".join(part["text"] for part in message["parts"] if part["type"] == "text")
    return info["role"], text if is_whole else ""
