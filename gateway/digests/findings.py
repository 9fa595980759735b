"""What is left for a person to do, as far as they may see it. The digest and `!needs` each put it in their words."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from bindings.builders import Builder, BuilderStore
from bindings.projects import LIST_PATH, Project, ProjectList
from bindings.sessions import Session
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError
from gateway.projects.checks.standing import ReadTrees, Standing, Standings
from gateway.projects.drafts.drafters import Drafters
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import GATES, Projects, label
from gateway.projects.pulls.records import Pull, Pulls
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.history import Ended, History
from gateway.sessions.queue import TurnQueue
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain

WAIT_FOR_THE_WORKSPACE = 20


@dataclass(frozen=True)
class Gate:
    project: Project
    kind: str
    """Of the document that waits for approval."""
    is_drafted: bool

    @property
    def text(self) -> str:
        waits = {"rules": "has a builder that waits for its rules", "review": "is merged, and waits to be checked"}
        return f"{label(self.project)} {waits.get(self.kind, f'has a {self.kind} to approve')}"


class Findings(Component):
    _agents: Agents
    _builders: BuilderStore
    _finder: SessionFinder
    _queue: TurnQueue
    _history: History
    _orchestrator: Orchestrator
    _projects: Projects
    _drafters: Drafters
    _pulls: Pulls
    _standings: Standings
    _call: Call
    _command: str
    """The one that reads them again."""

    def __post_init__(self) -> None:
        self.is_owner = self._call.person.role == "owner"
        self.trouble = ""
        """The first reason why the workspace could not be read."""
        self._seen: dict[str, Session | None] = {}

    async def visible(self, key: str) -> Session | None:
        if key not in self._seen:
            self._seen[key] = await self._finder.visible(self._call.person, key, self._call.conversation)
        return self._seen[key]

    def note_unread(self, what: str, error: Exception) -> None:
        cause = str(error) or f"The agent did not answer in time. Try `!{self._command}` again later."
        self.trouble = self.trouble or f"{what} cannot be read. {cause}"

    async def project_list(self) -> ProjectList | None:
        if not self.is_owner:
            return None
        try:
            async with asyncio.timeout(WAIT_FOR_THE_WORKSPACE):
                if not await self._has_a_list():
                    return None
                loaded = await self._projects.load_or_recall()
        except (PatchbayError, TimeoutError) as error:
            self.note_unread("The project list", error)
            return await self._projects.recall()
        self.trouble = self.trouble or loaded.caveat
        return loaded.list

    async def gates(self, projects: ProjectList | None) -> list[Gate]:
        current = [project for project in projects.projects if not project.archived] if projects else []
        gates, drafted = [], set()
        with suppress(PatchbayError):
            drafted = await self._drafters.kinds_of(current) if current and not self.trouble else set()
        for project in current:
            kind, _ = GATES.get(project.status, ("", ""))
            if project.status == "implementing" and (project.id, "rules") in drafted:
                gates.append(Gate(project, "rules", is_drafted=True))
            if kind in project.files or kind == "review":
                gates.append(Gate(project, kind, (project.id, kind) in drafted))
        return gates

    async def is_left_unfinished(self, session: Session, last: Ended) -> bool:
        """Whether its latest turn went wrong, and nobody has done anything about that."""
        if last.kind not in ("failed", "interrupted") or session.closed:
            return False
        return not (await self._queue.turns(session) or await self._history.is_dismissed(last.turn))

    async def builders(self) -> dict[Builder, Session]:
        """Those that are not stopped."""
        running = [builder for builder in await self._builders.all() if not builder.stopped]
        return {builder: session for builder in running if (session := await self.visible(builder.session))}

    async def checks(
        self, builders: dict[Builder, Session], read: ReadTrees | None = None
    ) -> list[tuple[Session, Standing]] | None:
        """None if the workspace cannot be read."""
        if (standings := await self._standings.of_builders(list(builders), read)) is None:
            return None
        return [(session, each) for builder, session in builders.items() for each in standings.get(builder.name, ())]

    async def pulls(self) -> list[tuple[Pull, Builder | None]]:
        """The latest first. An open one counts only while it has its builder."""
        found, builders = [], {builder.name: builder for builder in await self._builders.all()}
        for pull in reversed(await self._pulls.all()):
            builder = builders.get(pull.builder)
            counts = pull.state != "open" or (builder and (pull.name or pull.problem))
            if counts and (self.is_owner or (builder and await self.visible(builder.session))):
                found.append((pull, builder))
        return found

    async def _has_a_list(self) -> bool:
        """An agent that nobody has needed yet is not started for a list that may not exist."""
        if await self._projects.recall():
            return True
        orchestrator, is_up = self._orchestrator, self._agents.default.health().state == "up"
        return is_up and bool(await orchestrator.workspace.glance(await orchestrator.root(), LIST_PATH))


def name_of(session: Session) -> str:
    return code(session.name) if session.name else f"**{plain(session.title, 30)}**"
