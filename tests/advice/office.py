"""A chat and an agent in memory, on a real workspace."""

import asyncio
import time
from dataclasses import replace
from pathlib import Path

from bindings.sessions import SessionSummary
from bindings.store import Store
from gateway.contracts.adapter import Offer
from gateway.contracts.agent import Choice, Snapshot
from gateway.contracts.events import Idle
from gateway.contracts.workspace import Workspace
from gateway.sessions.agents import Agents
from tests.support.memory import Memory, MemoryAgent, MemoryChannel

QUEUES = ("inbox", "decisions", "posts:memory", "edits:memory")


class _Channel(MemoryChannel):
    abilities = replace(MemoryChannel.abilities, whole_cards=True)

    def __init__(self):
        super().__init__()
        self.causes = {}

    async def post(self, message):
        self.causes[message.id] = message.cause
        return await super().post(message)


class _Disk(Workspace):
    def __init__(self, site):
        self._site = site

    async def run(self, folder, script):
        return await self._site.run(folder, script)

    async def glance(self, folder, path):
        return str(file.stat().st_mtime_ns) if (file := Path(folder, path)).exists() else ""

    async def close(self):
        pass


class OfficeAgent(MemoryAgent):
    """It keeps several sessions apart, and lists them."""

    def __init__(self, site, name="memory"):
        super().__init__(name)
        self.workspace, self._sessions, self._working = _Disk(site), {}, {}

    async def create(self, session, *, again):
        summary = SessionSummary(
            remote_id=session.key, folder=session.folder, title=session.title, updated_at=time.time()
        )
        self._sessions[session.key] = summary
        return session.key

    async def sessions(self, since=0, folder=""):
        return [each for each in reversed(self._sessions.values()) if folder in ("", each.folder)]

    async def send(self, session, prompt, files):
        self._working[session.key] = (session.remote_id, prompt.id)
        await super().send(session, prompt, files)

    async def stop(self, session):
        self._latest = self._working[session.key]
        await super().stop(session)

    def fail(self, error):
        session, prompt = self._latest
        self._snapshots[prompt] = Snapshot(state="failed", error=error)
        self._emit(Idle(session))

    async def models(self, folder):
        return [Choice(name="scripted/test")]

    async def give_tools(self, session, gateway_url, token):
        pass


class Office(Memory):
    """With no site it offers no agent, so that another adapter's is the default."""

    def __init__(self, site=None):
        super().__init__()
        self.channel, self.agent = _Channel(), site and OfficeAgent(site)

    def _offer(self, _, host):
        self.host = host
        return Offer(channels=[self.channel], agents=[self.agent] if self.agent else [])

    async def rest(self, *more):
        async with asyncio.timeout(30):
            while await self.parts[Store].redis.exists(*(f"lanes:{queue}" for queue in (*QUEUES, *more))):
                await asyncio.sleep(0.002)

    async def idle(self):
        await self.rest(*(f"turns:{name}" for name in self.parts[Agents]))
