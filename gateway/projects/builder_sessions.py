"""Putting a builder in force with its session, finding it again, and stopping it."""

import time

from bindings.bindings import BindingStore
from bindings.builders import Builder, BuilderStore
from bindings.ids import Conversation, derive_id
from bindings.projects import Project
from bindings.sessions import Session, SessionStore
from bindings.store import Transaction
from gateway.contracts.agent import Agent
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.projects.checks.queue import CheckQueue
from gateway.projects.disks import Disks
from gateway.projects.files import Files
from gateway.projects.names import as_argument, matching, pick_builder, rules_file
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.ready.repos import RepoStore
from gateway.projects.ready.setups import Setups
from gateway.sessions.access import require_role
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.queue import TurnQueue
from gateway.sessions.starter import SessionStarter
from gateway.sessions.stopping import Stops
from gateway.state.outbox import Envelope, Outbox
from gateway.state.tasks import together
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import unquote

LONGEST_RULES_QUOTED = 8000


class BuilderSessions(Component):
    _agents: Agents
    _outbox: Outbox
    _sessions: SessionStore
    _bindings: BindingStore
    _builders: BuilderStore
    _queue: TurnQueue
    _finder: SessionFinder
    _starter: SessionStarter
    _stops: Stops
    _checks: CheckQueue
    _orchestrator: Orchestrator
    _disks: Disks
    _files: Files
    _repos: RepoStore
    _setups: Setups

    async def named(self, call: Call, typed: str) -> Builder:
        """The one that is named, or else this conversation's."""
        if not typed:
            session = await self._finder.session(call)
            if not session or session.kind != "builder":
                raise Refused("Add the builder's name. See them with `!builders`.")
            typed = session.name
        builders, typed = await self._builders.all(), unquote(typed)
        if not matching(builders, typed) and self._orchestrator.is_at_work_in(typed.partition("-")[0].zfill(4)):
            raise Refused("That builder is still being made. Send this again once it has started.")
        return pick_builder(builders, typed)

    async def session_named(self, call: Call, typed: str) -> Session:
        """Only an owner reaches a builder by its name."""
        require_role(call.person, "owner")
        return await self.session_of(await self.named(call, typed))

    async def session_of(self, builder: Builder) -> Session:
        if not (session := await self._sessions.get(builder.session)):
            raise Refused(f"{code(builder.name)} has no session any more. Give it one with `!reconcile`.")
        return session

    async def running(self) -> list[Session]:
        builders = [builder for builder in await self._builders.all() if not builder.stopped]
        return list(filter(None, await together(*(self._sessions.get(builder.session) for builder in builders))))

    async def working_in(self, folder: str) -> Session | None:
        """The running builder whose folder that is, or is inside."""
        return next((each for each in await self.running() if f"{folder}/".startswith(f"{each.folder}/")), None)

    async def places_of(self, builder: Builder) -> list[Conversation]:
        bindings = await self._bindings.of_session(builder.session)
        return [binding.conversation for binding in bindings] or [builder.home]

    async def agent_for(self, project: Project | None, builder: str = "", chosen: str = "") -> Agent:
        """The chosen one, else the one that the builder has, else the project's. It must see the workspace."""
        agent = self._agents.for_project(project.id, project.category) if project else self._agents.default
        known = await self._builders.get(builder) if builder and not chosen else None
        earlier = await self._sessions.get(known.session) if known else None
        wanted = chosen or (earlier.agent if earlier else agent.name)
        # Which of an agent's servers a project is on is for the settings to say, unless one is named now.
        is_placed = "." not in chosen and agent.name.startswith(f"{wanted.partition('.')[0]}.")
        if not is_placed:
            if earlier and wanted not in self._agents:
                raise self._agents.missing(earlier, f"use `!builder start {as_argument(builder)} --with {agent.name}`")
            if wanted not in self._agents:
                raise Refused(f"The agent {code(wanted)} is no longer set up. Start it again, with another.")
            agent = self._agents[wanted]
        await self._disks.require_workspace(agent)
        return agent

    async def enlist(
        self, tx: Transaction, call: Call, name: str, project: Project | None, *, is_new: bool = False, chosen: str = ""
    ) -> tuple[Builder, Session]:
        """Put the folder's builder in force, with the session that it had, or the folder's newest, or a new one."""
        agent = await self.agent_for(project, "" if is_new else name, chosen)
        folder = await agent.check_folder(f"{await self._orchestrator.root()}/.builders/{name}")
        known = await self._builders.get(name)
        earlier = await self._sessions.get(known.session) if known else None
        # Sessions outlive a folder, and a new builder must not inherit those of an old one with the same name.
        is_fresh = is_new or bool(chosen and earlier and earlier.agent != agent.name)
        listed = [] if is_fresh else await agent.sessions(folder=folder)
        if known and is_new:
            await self.stop(tx, call, known)
        still_there = ("", *(summary.remote_id for summary in listed))
        listed = [each for each in listed if not earlier or each.remote_id not in earlier.earlier.split()]
        is_lost = earlier and agent.lists_sessions and earlier.remote_id not in still_there
        if earlier and not is_new and earlier.agent == agent.name and not (is_lost and listed):
            session = earlier
            if is_lost:
                session = self.start_afresh(tx, earlier)
        elif listed:
            session = await self._starter.adopt(tx, agent, listed[0])
        else:
            session = Session(key=derive_id(call.id, name), agent=agent.name, folder=folder, title=name)
            self._sessions.add(tx, session)
        if earlier and earlier.key != session.key:
            self._close(tx, earlier, name)
        id = project.id if project else ""
        brief = await self.brief(name, project) if project else ""
        session = self._sessions.update(tx, session, kind="builder", name=name, project=id, brief=brief, closed="")
        builder = Builder(name=name, project=id, session=session.key, home=call.conversation)
        self._builders.put(tx, builder)
        return builder, session

    async def hand_to(self, call: Call, old: Session, agent: Agent) -> None:
        """A running builder goes on in a new session of another agent, with the same files, brief and chats."""
        tx, name, turns = call.tx, old.name, await self._queue.turns(old)
        if (turns and old.agent in self._agents) or await self._setups.running(name):
            stop = code(f"!stop {as_argument(name)}")
            raise Refused(f"{code(name)} has work to finish. Wait for it or use {stop}, then send this again.")
        await self._disks.require_workspace(agent)
        folder = await agent.check_folder(f"{await self._orchestrator.root()}/.builders/{name}")
        self._queue.expect_at(tx, old, len(turns), None)
        await self._stops.stop_all(tx, old, turns, call.person.name)
        await self._checks.drop(tx, old)
        self._close(tx, old, name)
        session = Session(key=derive_id(call.id, name), agent=agent.name, folder=folder, title=name, kind="builder")
        self._sessions.add(tx, session.but(name=name, project=old.project, brief=old.brief))
        for binding in await self._bindings.of_session(old.key):
            self._bindings.unbind(tx, binding)
            self._bindings.bind(tx, binding.but(session=session.key, since=time.time()))
        if builder := await self._builders.get(name):
            self._builders.put(tx, builder.but(session=session.key))

    def _close(self, tx: Transaction, session: Session, name: str) -> None:
        """Or a reply to one of its messages would reach a second builder."""
        closed = f"{code(name)} has another session now. Use {code(f'!to {as_argument(name)} TEXT')}."
        self._sessions.update(tx, session, closed=closed)

    def start_afresh(self, tx: Transaction, session: Session) -> Session:
        """It keeps its key, and so its chats, queue, history and settings. Only the agent's side is new."""
        session = self._sessions.update(tx, session, fresh_from=str(time.time()))
        self._queue.wake(tx, session)
        return session

    async def brief(self, name: str, project: Project) -> str:
        root, [rules] = await self._orchestrator.root(), await self._files.read(rules_file(project))
        lines = [
            f"You are the builder {name}, for project {project.id}: {project.title}",
            *([f"In short: {project.summary}"] if project.summary else []),
            "Your working folder holds your git checkouts, usually one subfolder for each repository.",
            "Change files only in those, and stay on their branches.",
            "Run git inside a checkout: from a folder above them it reaches the shared workspace.",
            *(f"The {kind} is at {root}/{path}" for kind, path in project.files.items()),
            "Do not edit the project list, the repositories under repos/, or other builders' folders.",
            "When the work is ready, commit it, push, and open a pull request for each repository that you changed. "
            "If you have no tool for that, say so: a person can have them opened. Leave merging to a person.",
            *(
                f"Pull requests for the repository {repo} go to {base}."
                for repo, base in (await self._repos.read()).having("base").items()
            ),
        ]
        if rules.exists:
            lines.append(f"Other builders work on this project too. Keep to the rules in {root}/{rules_file(project)}:")
            lines.append(rules.text if len(rules.text) <= LONGEST_RULES_QUOTED else "Read that file first.")
        return "\n".join(lines)

    async def stop(self, tx: Transaction, call: Call, builder: Builder) -> None:
        """End its session and free its chats. The files stay."""
        by = call.person.name
        self._setups.ask_to_stop(tx, builder.name, by)
        if session := await self._sessions.get(builder.session):
            await self._stops.stop_all(tx, session, await self._queue.turns(session), by)
            await self._checks.drop(tx, session)
            again = code(f"!builder start {builder.name}")
            closed = f"{code(builder.name)} is stopped. An owner can start it again with {again}."
            self._sessions.update(tx, session, closed=closed)
        notice = Card(text=f"⏹ {plain(by)} stopped {code(builder.name)}. Messages here no longer go to it.")
        for binding in await self._bindings.of_session(builder.session):
            self._bindings.unbind(tx, binding)
            if (place := binding.conversation) not in (call.conversation, call.conversation.parent):
                self._outbox.show(tx, Envelope(id=derive_id(call.id, "stopped", place.key), conversation=place), notice)
        self._builders.put(tx, builder.but(stopped=True))
