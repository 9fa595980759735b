"""What Patchbay adds to a turn of each agent that speaks ACP."""

import asyncio
import json
import shlex
from itertools import count
from subprocess import DEVNULL

from gateway.toolkit import children
from tests.bench.latency import compare
from tests.bench.rig import report, rig
from tests.support import acp_agents
from tests.support.chat import Chat
from tests.support.providers import start_providers
from tests.support.repository import make_sample_repository

SESSIONS = 4
PAUSE = 0.3
"""So that no conversation gets more than Slack's one post a second."""


class BareAgent:
    """One session, with nothing between it and its client."""

    async def start(self, section, folder):
        self._ids, environment = count(), children.bare_environment() | section["env"]
        options = {"cwd": folder, "env": environment, "stderr": DEVNULL}
        self.process = await children.start(shlex.split(section["command"]), **options)
        await self._call("initialize", protocolVersion=1)
        self._session = (await self._call("session/new", cwd=str(folder), mcpServers=[]))["sessionId"]
        return self

    async def prompt(self, text):
        await self._call("session/prompt", sessionId=self._session, prompt=[{"type": "text", "text": text}])

    async def _call(self, method, **params):
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        while "method" in (reply := json.loads(await self.process.stdout.readline())):
            pass
        return reply["result"]


async def agents(folder, options):
    providers, workspace = start_providers(), make_sample_repository(folder / "calc")
    for name in acp_agents.NAMES:
        await _measure(folder / name, name, providers.root, workspace, options.pairs // 2)
    providers.close()


async def _measure(folder, name, url, workspace, pairs):
    section = acp_agents.section(name, folder / "home", url)
    settings = {"default_agent": name, "acp": {name: section}, "workspace": str(workspace)}
    async with rig(folder, with_opencode=False, environment=children.bare_environment("XDG_"), **settings) as parts:
        await parts.gateway.start()
        await parts.slack.connected()
        bare = [await BareAgent().start(section, workspace) for _ in range(SESSIONS)]
        try:
            chats = [Chat(parts.slack, f"D{number}") for number in range(SESSIONS)]
            timed = await compare(
                parts, chats, lambda number, text: bare[number].prompt(text), pairs, SESSIONS * 2, PAUSE
            )
        finally:
            await asyncio.gather(*(each.process.end() for each in bare))
    measure = f"Slack message to posted answer, {acp_agents.PROGRAMS[name].label}, p50"
    report(measure, timed.figure, "1.3×, or 30 ms", timed.ratio <= 1.3 or timed.added <= 30)
