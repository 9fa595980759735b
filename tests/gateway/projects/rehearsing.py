"""A gateway whose builders' commits the test makes, and that rehearses as soon as it is quiet."""

import asyncio
from dataclasses import replace

from bindings.ids import Conversation
from bindings.store import Store
from gateway.projects.orchestrator import source_of
from gateway.projects.rehearsals.rounds import Rounds
from gateway.sessions.agents import Agents
from tests.gateway.projects.checking import Checked
from tests.support.gateway import eventually
from tests.support.workspace import commit

DM = Conversation(channel="memory", place="sam")
REHEARSE = Rounds.rehearse
OURS = set(map(source_of, ("rehearsal_heads", "rehearsal_merges", "rehearsal_tree", "rehearsal_clear", "command")))
NAMES = {13: "0013-market-maker", 14: "0014-ironman-training", 15: "0015-rate-limits"}


class Rehearsing(Checked):
    async def launch(self, start, monkeypatch, check="", setup="", **projects):
        self.channel.abilities = replace(self.channel.abilities, max_size=4000)
        self.scripts, self._rounds, self._log = [], [], self.site.root / ".git/runs"
        rehearse, self._may_begin = REHEARSE, asyncio.Event()  # or a round could see half of what a test commits

        async def counted(rounds):
            await self._may_begin.wait()
            self._rounds.append(ended := [])
            try:
                return await rehearse(rounds)
            finally:
                ended.append(True)

        monkeypatch.setattr(Rounds, "rehearse", counted)
        check = check and f"echo $(ls) >>{self._log}\n{check}"
        repos, projects = {"web": {"check": check, "setup": setup}}, {"check_pulls_every": 0.05} | projects
        await start(self, workspace=str(self.site.root), repos=repos, projects=projects)
        self.agent.workspace = workspace = self.parts[Agents].local_workspace
        in_the_sandbox = workspace.run

        async def run(folder, script):
            if script.source in OURS:
                self.scripts.append(script)
            return await (in_the_sandbox if script.lane in ("check", "setup") else self.site.run)(folder, script)

        workspace.run = run
        return self

    async def cast(self, *projects, direct=True):
        self.site.save(self.site.list.read_text().replace("status: conceived", "status: planned"))
        if direct:
            await self.say("!help", DM, direct=True)
        for project in projects:
            await self.build(f"{project} +web" if project == 14 else project)
        await eventually(self._is_set_up)
        return self

    async def _is_set_up(self):
        return not await self.parts[Store].redis.exists("lanes:setups")

    def commit(self, project, files):
        commit(self.site.builders / NAMES.get(project, project) / "web", files)

    async def stir(self):
        self._may_begin.set()
        await self.say("!sessions")
        await self.drained()

    async def round(self, where=DM):
        """What a round that begins after now says."""
        before = len(self.news(where))
        for _ in range(2):  # the second begins only when the first has told and tidied up
            begun = len(self._rounds)
            await self.stir()
            await eventually(lambda: any(self._rounds[begun:]))  # noqa: B023
        self._may_begin.clear()
        await eventually(self._is_tidy)
        await self.drained()
        return self.news(where)[before:]

    async def _is_tidy(self):
        return all(self._rounds) and not await self.parts[Store].redis.exists("rehearsal-stage")

    def news(self, where=DM):
        return [it.card for it in self.channel.posts if it.conversation == where and "Rehearsal" in it.card.text]
