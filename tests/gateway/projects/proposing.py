"""A gateway with a real workspace whose repositories are on a forge, and a builder that runs what it is told."""

import asyncio
import math
from dataclasses import replace

from gateway.config.loading import installed_adapters, load_adapter
from gateway.contracts.agent import Snapshot
from gateway.contracts.events import Idle
from gateway.projects.pulls.branches import Forges
from gateway.projects.pulls.records import Pulls
from tests.gateway.projects.checking import NAME, Checked
from tests.support.gateway import eventually
from tests.support.hosting import host_on
from tests.support.memory import HERE
from tests.support.workspace import commit, git

BRANCH = f"builder/{NAME}"
EVERY = 0.15


class Proposing(Checked):
    async def launch(self, start, forge, check="", kind="gitea", checked=(), **projects):
        self.forge, self.kind, self._start = forge, kind, start
        self.repos = {name: host_on(forge, self.site, name) for name in ("web", "ai-dev")}
        self.repo = self.repos["web"]
        self.channel.abilities = replace(self.channel.abilities, max_size=5000, edit_window=math.inf)
        self._options = check, list(checked or ["web"] * bool(check)), projects
        return await self.relaunch()

    async def relaunch(self, replica=False, **settings):
        check, checked, projects = self._options
        adapter = load_adapter(installed_adapters()[self.kind])
        others = {self.kind: (adapter, adapter.settings(**self.forge.settings | settings))}
        projects = {"check_pulls_every": EVERY, "rehearse": False} | projects
        changes = {"state_dir": self.site.root / ".git/replica"} if replica else {}
        return await super().launch(self._start, check, checked=checked, others=others, projects=projects, **changes)

    def push(self, files, folder=None):
        """As the builder does. Gives the commit."""
        commit(folder := folder or self.web, files)
        git(folder, "push", "origin", "HEAD")
        return git(folder, "rev-parse", "HEAD")

    def push_as_a_person(self, branch, files, repo=None):
        clone = self.site.root / ".git" / f"clone-{len(list(self.site.root.glob('.git/clone-*')))}"
        git(self.site.root, "clone", "--branch", branch, (repo or self.repo).remote, clone)
        return self.push(files, clone)

    async def propose(self, files=None):
        """Gives the post of its card."""
        await self.build()
        self.head = self.push(files or {"cart.js": "one\n"})
        self.number = await asyncio.to_thread(self.repo.open, BRANCH)
        return await self.channel.shows("📬")

    async def green(self, head=None, times=1):
        self.repo.status(head or self.head, "test", "passed")
        return await self.news("is ready to merge", times)

    async def red(self, head=None, times=1, name="test"):
        self.repo.status(head or self.head, name, "failed", "2 of 9 tests failed")
        return await self.news("needs work", times)

    def told(self, text):
        return [post.card for post in self.channel.posts if text in post.card.text]

    async def news(self, text, times=1):
        try:
            await eventually(lambda: len(self.told(text)) >= times, timeout=20)
        except TimeoutError:
            raise AssertionError(f"{text!r} is not {times} times in {self.channel.texts()}") from None
        return self.told(text)[-1]

    async def answer(self, command):
        """The text of its reply, once that is no longer its progress."""
        seen = len(self.channel.posts)
        await self.say(command)
        await self.drained()
        return next(post.card.text for post in self.channel.posts[seen:] if not post.card.kept_current)

    async def spend(self, dollars):
        await self.say("!to 13 wait")
        await eventually(lambda: "wait" in self.agent.prompts)
        session, prompt = self.agent._latest
        self.agent.carry_on(session, prompt, Snapshot(state="answered", answer="Spent.", cost=dollars))
        self.agent._emit(Idle(session))
        await self.channel.shows("Spent.")

    async def press(self, card, label, sender="sam", where=HERE):
        [action] = [action for action in card.actions if action.label == label]
        await self.say(f"!{action.command}", where, sender, pressed=True)

    async def rounds(self, count=3, drain=True):
        """Wait until the follower has been round so many more times."""
        [forge] = self.forges()
        recent, calls = forge.recent, []

        async def counted(repo, since):
            calls.append(repo)
            return await recent(repo, since)

        forge.recent = counted
        await eventually(lambda: calls.count(self.repo.path) > count)
        forge.recent = recent
        if drain:
            await self.drained()

    def forges(self):
        return list(self.parts[Forges].values())

    async def pull(self):
        return (await self.parts[Pulls].all())[-1]

    async def steady(self):
        """Wait until the forge has found no conflict, and the checks have stayed the same."""

        async def is_settled():
            sight = (await self.pull()).seen
            return sight.conflict == "no" and sight.checks.are_settled

        await eventually(is_settled)

    def is_merged(self, number=None, repo=None):
        return (repo or self.repo).pull(number or self.number)["merged"]
