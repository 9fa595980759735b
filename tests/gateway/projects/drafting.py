"""An agent in memory that drafts what it is asked to, and a person who works with it."""

import re
from pathlib import Path

from gateway.contracts.agent import Snapshot
from tests.advice.office import Office

DRAFTS = {
    "spec": "# Spec: Order export\n\nOrders come as CSV.\n",
    "plan": "# Plan\n\n1. Add the route.\n\n**Repositories:** `web`.\n",
    "rules": "The routes under /v1 stay.\n",
}


class Drafting:
    """An amendment is added to the file. Words that start with `#` say how else a turn goes."""

    def __init__(self, agent):
        self.agent, self.files, self.briefs, self.drafts = agent, [], {}, dict(DRAFTS)
        self._send, agent.send = agent.send, self.send

    async def send(self, session, prompt, files):
        self.briefs[session.name] = session.brief
        if session.kind != "drafter":
            return await self._send(session, prompt, files)
        self.files += files
        await self._send(session, prompt.but(text=f"wait {prompt.text}"), files)
        self.agent.prompts[-1] = prompt.text
        kind, path = re.match(r"You draft the (\w+) .* the file (\S+),", session.brief).groups()
        if "#fail" in prompt.text:
            return self.agent.fail("The model is out of quota.")
        if "#ask" in prompt.text:
            return self.agent.finish("Which orders?")
        (file := Path(path)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{file.read_text()}{prompt.text}\n" if file.exists() else self.drafts[kind])
        return None if "#slow" in prompt.text else self.agent.finish("Drafted.")


class DraftingOffice(Office):
    def __init__(self, site):
        super().__init__(site)
        self.drafting = Drafting(self.agent)

    def carry_on_from(self, earlier, answer):
        """As an agent that finished its latest turn while no gateway ran."""
        self.agent.carry_on(*earlier.agent._latest, Snapshot(state="answered", answer=answer))


class Owner:
    """Counts what they do, and reads what follows."""

    def __init__(self, office, where, direct=True):
        self.office, self.where, self.direct, self.acts = office, where, direct, 0

    @property
    def posts(self):
        return [post for post in self.office.channel.posts if post.conversation == self.where]

    async def send(self, text, **fields):
        self.acts += 1
        await self.office.say(text, self.where, direct=self.direct, **fields)
        await self.office.rest()

    async def say(self, text, **fields):
        """The last message, once all has come to rest."""
        await self.send(text, **fields)
        await self.office.idle()
        return self.posts[-1]

    async def press(self, post, label):
        [action] = [action for action in post.card.actions if action.label == label]
        return await self.say(f"!{action.command}", pressed=True)
