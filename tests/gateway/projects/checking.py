"""A gateway with a real workspace, whose agent takes a prompt that starts with `$` as a shell command."""

import asyncio
import re
import subprocess

from bindings.store import Store
from gateway.contracts.agent import Snapshot
from gateway.contracts.events import Idle, Step
from gateway.sessions.agents import Agents
from tests.support.gateway import eventually
from tests.support.memory import HERE, Memory

NAME = "0013-market-maker"


class Checked(Memory):
    def __init__(self, site):
        super().__init__()
        self.site, self.web = site, site.builders / NAME / "web"
        self._echo, self.agent.send = self.agent.send, self._work

    async def launch(self, start, check, **changes):
        """Each run of the check leaves a line, and `wait_for_go` in it waits for `go()`."""
        notes = self.site.root / ".git"
        check = check.replace("wait_for_go", f"until test -e {notes}/go; do sleep 0.05; done")
        self.script = notes / "check.sh"
        self.script.write_text(f'echo "$PWD $$" >>{notes}/runs\n{check}\n')
        repos = {name: {"check": f"sh {self.script}"} for name in changes.pop("checked", ["web"])}
        await start(self, **{"workspace": str(self.site.root), "repos": repos} | changes)
        self.agent.workspace = workspace = self.parts[Agents].local_workspace
        in_the_sandbox = workspace.run

        async def run(folder, script):
            """A plain shell is cheaper, and will do for a script that nothing ends."""
            return await (in_the_sandbox if script.lane == "check" else self.site.run)(folder, script)

        workspace.run = run
        return self

    async def _work(self, session, prompt, files):
        if not prompt.text.startswith("$"):
            return await self._echo(session, prompt, files)
        self.agent.prompts.append(prompt.text)
        await asyncio.to_thread(subprocess.run, ["sh", "-c", prompt.text[1:]], cwd=session.folder, check=True)
        step = Step(id="1", kind="command", target=prompt.text, state="done", exit_code=0)
        answer = f"All tests pass ({len(self.agent.prompts)})."
        self.agent.carry_on(session.remote_id, prompt.id, Snapshot(state="answered", answer=answer, steps=(step,)))
        return self.agent._emit(Idle(session.remote_id))

    async def build(self, what="13"):
        await self.say(f"!builder start {what} --idle")
        await self.drained()
        return self

    async def turn(self, command, where=HERE, to="!to 13 "):
        """The post of its answer."""
        number = len(self.agent.prompts) + 1
        await self.say(f"{to}$ {command}", where)
        return await self.channel.shows(f"All tests pass ({number}).", where)

    async def checked_turn(self, command, **options):
        answer = await self.turn(command, **options)
        await self.settled()
        return answer.card.footer

    async def settled(self):
        async def is_idle():
            return not await self.parts[Store].redis.exists("lanes:checks")

        await self.drained()
        await eventually(is_idle)
        await self.drained()

    async def reply(self, text, where=HERE, **fields):
        seen = len(self.channel.posts)
        await self.say(text, where, **fields)
        await self.drained()
        return await eventually(
            lambda: next((p.card for p in self.channel.posts[seen:] if p.conversation == where), None)
        )

    async def listed(self):
        return (await self.reply("!builders")).text

    def runs(self):
        file = self.site.root / ".git/runs"
        return file.read_text().splitlines() if file.exists() else []

    def go(self):
        (self.site.root / ".git/go").touch()

    def reports(self, where=HERE):
        return [
            post.card
            for post in self.channel.posts
            if post.conversation == where and re.search("[✅❌⚠️] The check ", post.card.text)
        ]
