"""From what a person typed, or where they typed it, to the agent, channel, project or task that they mean."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from adapters.spectra import cards, wire
from adapters.spectra.api import Api
from gateway.contracts.adapter import Host
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Option, Question
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import nearest, unquote

MAX_OPTIONS = 20


def bare(typed: str) -> str:
    return unquote(typed).lstrip("#@").rstrip(":,.")


def pick(typed: str, names: Sequence[str], noun: str) -> str:
    """The name as Spectra spells it. `!spectra NOUNs` must list them."""
    by_spelling, name = {name.lower(): name for name in names}, bare(typed)
    if found := next((each for each in (typed, name) if each in names), by_spelling.get(name.lower())):
        return found
    guess = nearest(name, by_spelling)
    advice = f"Did you mean {code(by_spelling[guess])}?" if guess else f"See `!spectra {noun}s`."
    raise Refused(f"Spectra has no {noun} {code(name, 60)}. {advice}" if name else f"Name the {noun}. {advice}")


def choose(call: Call, question: str, labels: Sequence[str] = ()) -> str:
    options = tuple(Option(label=label) for label in labels[:MAX_OPTIONS])
    return call.ask(Question(text=question, options=options))[0]


class NameLookup:
    def __init__(self, api: Api, host: Host) -> None:
        self._api, self._host = api, host

    async def agents(self) -> list[str]:
        return [agent.name for agent in await self._api.all(wire.AGENTS)]

    async def agent(self, typed: str) -> str:
        return pick(typed, await self.agents(), "agent")

    async def channels(self) -> list[str]:
        return [channel.name for channel in await self._api.all(wire.CHANNELS)]

    async def channel(self, typed: str) -> str:
        if typed.startswith(wire.DIRECT):
            return wire.DIRECT + await self.agent(typed)
        return pick(typed, await self.channels(), "channel")

    async def choose_channel(self, call: Call) -> str:
        everyone = [*map(cards.address, await self.channels()), *(wire.DIRECT + name for name in await self.agents())]
        return await self.channel(choose(call, "To which channel or agent?", list(dict.fromkeys(everyone))))

    async def project(self, call: Call) -> wire.Project | None:
        """The innermost one that holds this conversation's folder."""
        projects = await self._api.all(wire.PROJECTS)
        folder = PurePosixPath(await self._host.folder(call)) if projects else None
        holding = [project for project in projects if folder and project.path and folder.is_relative_to(project.path)]
        return max(holding, key=lambda project: len(project.path), default=None)

    async def home_channel(self, call: Call) -> str | None:
        project = await self.project(call)
        return project.channel or project.name if project else None

    async def task(self, typed: str) -> wire.Task:
        if not (id := bare(typed)):
            raise Refused("Name the task by its id. See `!spectra tasks`.")
        tasks = await self._api.all(wire.TASKS)
        return await self._api.read(wire.TASK, next((t.id for t in tasks if t.id.lower() == id.lower()), id))

    async def thread(self, typed: str) -> wire.Thread:
        if not (id := bare(typed)):
            raise Refused("Name the thread by its id. Find it with `!spectra search WORDS`.")
        return await self._api.read(wire.THREAD, id)
