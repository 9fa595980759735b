"""The agents that are set up, and which one a session or a project belongs to."""

from bindings.sessions import Session
from gateway.contracts.agent import Agent
from gateway.contracts.errors import Refused
from gateway.contracts.settings import BUILT_IN_AGENT, Settings
from gateway.contracts.workspace import Workspace
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import nearest


class Agents(dict[str, Agent]):
    local_workspace: Workspace
    """For an agent that offers none."""

    def __init__(self, settings: Settings) -> None:
        self._servers, self._default = settings.projects.servers, settings.default_agent
        self.root = settings.workspace or "."
        """The workspace as the settings name it. An agent's `check_folder` gives its full path."""

    def add(self, agent: Agent) -> None:
        if agent.name in self:
            raise Refused(f"Two agents are called {code(agent.name)}. Give the table of one of them another name.")
        self[agent.name] = agent

    def check(self) -> None:
        """Raises Refused if the settings name an agent or a server that is not there."""
        fit = [agent.name for agent in self.choosable if "." not in agent.name]
        if (name := self._default) not in fit:
            known = list(dict.fromkeys([*fit, BUILT_IN_AGENT]))
            if name not in self:
                guess = nearest(name, known)
                advice = f"Did you mean {code(guess)}?" if guess else "Add it with `patchbay setup acp`."
                cause = f"which is not set up. {advice}"
            elif command := self[name].only_through:
                cause = f"which works only through `!{command}`."
            else:
                cause = "which is a further server. Give it builders with `projects.servers`."
            raise Refused(f"`default_agent` is {code(name)}, {cause} It can be {', '.join(map(code, known))}.")
        for server in self._servers:
            self.server(server)

    @property
    def default(self) -> Agent:
        return self[self._default]

    @property
    def choosable(self) -> list[Agent]:
        """Those that can take any session, the default first."""
        return sorted((it for it in self.values() if not it.only_through), key=lambda it: it.name != self._default)

    def label_of(self, session: Session) -> str:
        agent = self.get(session.agent)
        return self.tell_apart(agent) if agent else code(session.agent)

    def tell_apart(self, agent: Agent) -> str:
        """Its label, unless there is no other that it could be."""
        return agent.label if len(self.choosable) > 1 and not agent.only_through else ""

    def workspace_of(self, agent: Agent) -> Workspace:
        return agent.workspace or self.local_workspace

    def for_project(self, project: str, category: str) -> Agent:
        """A number names a project, which wins over its category."""
        assigned = [(each, server) for server, names in self._servers.items() for each in names]
        numbered = {each: each.lstrip("#").zfill(20) for each, _ in assigned if each.lstrip("#").isdecimal()}
        found = [server for each, server in assigned if project and numbered.get(each) == project.zfill(20)]
        found += [server for each, server in assigned if each not in numbered and each.lower() == category.lower()]
        return self.server(found[0]) if found else self.default

    def server(self, name: str) -> Agent:
        if not (agent := self.get(f"{BUILT_IN_AGENT}.{name}")):
            table = f"[{BUILT_IN_AGENT}.servers.{name}]"
            raise Refused(f"projects.servers.{name} names no server. Add {table} with its url.")
        return agent

    def of(self, session: Session) -> Agent:
        if session.agent not in self:
            ways_on = {
                "builder": f"send `!new --with {self._default}` in its chat, which keeps its files",
                "orchestrator": "use `!orchestrator TEXT`",
                "drafter": f"use `!amend {session.project} TEXT`",
            }
            raise self.missing(session, ways_on.get(session.kind, "send `!new`"))
        return self[session.agent]

    def missing(self, session: Session, way_on: str) -> Refused:
        section = f"`[{BUILT_IN_AGENT}]`" if session.agent == BUILT_IN_AGENT else "its table"
        whose = f"The agent of {code(session.name)}" if session.name else "This session's agent"
        return Refused(
            f"{whose}, {code(session.agent)}, is no longer set up. To go on with {self.default.label}, {way_on}. "
            f"Or an owner can add {section} to the settings and restart: nothing is lost."
        )

    def can_reach_files_of(self, session: Session) -> bool:
        """An agent with no workspace may work anywhere, except in a builder that we made. An assistant has no files."""
        agent = self.get(session.agent)
        return agent is not None and session.kind != "assistant" and bool(agent.workspace or session.kind == "builder")

    async def folder_of(self, session: Session) -> str:
        """Where to ask the agent what it offers. An assistant's own folder is made only by its first prompt."""
        return await self.of(session).check_folder(self.root if session.kind == "assistant" else session.folder)
