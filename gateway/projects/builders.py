"""The parts behind projects and builders, wired together once, and what their commands share."""

from collections.abc import Sequence

from bindings.builders import Builder
from bindings.ids import Conversation, derive_id
from bindings.projects import Project
from bindings.sessions import Session
from bindings.store import Transaction
from gateway.app.core import Core
from gateway.contracts.agent import Agent
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.projects.chats import Chats
from gateway.projects.diffs import Diffs
from gateway.projects.files import Files
from gateway.projects.git import Git, Survey, kept_place
from gateway.projects.losses import list_losses
from gateway.projects.names import pick_builder, rules_file
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.origins import Prepared
from gateway.projects.projects import Projects
from gateway.sessions.prompts import Prompts
from gateway.sessions.stopping import stop_all
from gateway.state.outbox import Envelope
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import unquote

LONGEST_RULES_QUOTED = 8000


class Workshop:
    def __init__(self, core: Core) -> None:
        self.core, self.prompts = core, Prompts(core)
        self.orchestrator = Orchestrator(core)
        self.files = Files(self.orchestrator)
        self.git = Git(self.orchestrator, core.settings.projects)
        self.diffs = Diffs(self.orchestrator)
        self.projects = Projects(core, self.orchestrator, self.files)
        self.chats = Chats(core)

    async def builder(self, call: Call, typed: str) -> Builder:
        """The one that is named, or else this conversation's."""
        if not typed:
            found = await self.prompts.bound(call)
            if not found or found[1].kind != "builder":
                raise Refused("Add the builder's name. See them with `!builders`.")
            typed = found[1].name
        return pick_builder(await self.core.builders.all(), unquote(typed))

    async def session_of(self, builder: Builder) -> Session:
        if not (session := await self.core.sessions.get(builder.session)):
            raise Refused(f"{code(builder.name)} has no session any more. Give it one with `!reconcile`.")
        return session

    async def places_of(self, builder: Builder) -> list[Conversation]:
        bindings = await self.core.bindings.of_session(builder.session)
        return [binding.conversation for binding in bindings] or [builder.home]

    async def agent_for(self, project: Project | None) -> Agent:
        """The server that the project is assigned to, which must see the folders that the orchestrator makes."""
        agent = self.core.agent_for(project.id, project.category) if project else self.core.default_agent
        if agent is not self.core.default_agent:
            root = await self.orchestrator.root()
            try:
                await agent.check_folder(f"{root}/.ai")
            except Refused:
                raise Refused(f"{agent.label} does not see the workspace. Mount it there at {code(root)}.") from None
        return agent

    async def enlist(
        self, tx: Transaction, call: Call, name: str, project: Project | None, *, is_new: bool = False
    ) -> tuple[Builder, Session]:
        """Put the folder's builder in force, with the session that it had, or the folder's newest, or a new one."""
        core, agent = self.core, await self.agent_for(project)
        folder = await agent.check_folder(f"{await self.orchestrator.root()}/.builders/{name}")
        known = await core.builders.get(name)
        earlier = await core.sessions.get(known.session) if known else None
        # Sessions outlive a folder, and a new builder must not inherit those of an old one with the same name.
        listed = [] if is_new else await agent.sessions(folder=folder)
        if known and is_new:
            await self.stop(tx, call, known)
        still_there = ("", *(summary.remote_id for summary in listed))
        if earlier and not is_new and earlier.agent == agent.name and earlier.remote_id in still_there:
            session = earlier
        elif listed:
            session = await core.adopt(tx, agent, listed[0])
        else:
            session = Session(key=derive_id(call.id, name), agent=agent.name, folder=folder, title=name)
            core.sessions.add(tx, session)
        id = project.id if project else ""
        brief = await self.brief(name, project) if project else ""
        session = core.sessions.update(tx, session, kind="builder", name=name, project=id, brief=brief, closed="")
        builder = Builder(name=name, project=id, session=session.key, home=call.conversation)
        core.builders.put(tx, builder)
        return builder, session

    async def brief(self, name: str, project: Project) -> str:
        root, [rules] = await self.orchestrator.root(), await self.files.read(rules_file(project))
        lines = [
            f"You are the builder {name}, for project {project.id}: {project.title}",
            *([f"In short: {project.summary}"] if project.summary else []),
            "Your working folder holds your git checkouts, usually one subfolder for each repository.",
            "Change files only in those, and stay on their branches.",
            "Run git inside a checkout: from a folder above them it reaches the shared workspace.",
            *(f"The {kind} is at {root}/{path}" for kind, path in project.files.items()),
            "Do not edit the project list, the repositories under repos/, or other builders' folders.",
            "When the work is ready, commit it, push, and open a pull request for each repository that you changed. "
            "Leave merging to a person.",
        ]
        if rules.exists:
            lines.append(f"Other builders work on this project too. Keep to the rules in {root}/{rules_file(project)}:")
            lines.append(rules.text if len(rules.text) <= LONGEST_RULES_QUOTED else "Read that file first.")
        return "\n".join(lines)

    async def leftovers(self, survey: Survey, name: str) -> tuple[str, str]:
        """A warning and its version, if an attempt that was cut off has left work which the next one would delete."""
        target = survey.unfinished_in(name)
        repo = target.partition("/")[2]
        losses = (await self.git.foresee_removal(name, by_task=True)).losses if target else []
        if not (lost := [loss for loss in losses if repo in ("", loss.repo.partition("/")[0])]):
            return "", ""
        warning = f"⚠️ {code(f'.builders/{target}')} was left half-made. It is deleted first, with:\n{list_losses(lost)}"
        return f"\n\n{warning}", derive_id(lost)

    async def prepare_worktrees(self, call: Call, repos: Sequence[str], unfinished: str) -> Prepared:
        """Before they are made: keep what git ignores in an attempt that was cut off, and fetch."""
        place = kept_place(unfinished, call.id)
        is_kept = bool(unfinished) and await self.git.set_aside(unfinished, place)
        return Prepared(kept_in=place if is_kept else "", not_fetched=await self.git.fetch(repos))

    async def stop(self, tx: Transaction, call: Call, builder: Builder) -> None:
        """End its session and free its chats. The files stay."""
        core, by = self.core, call.person.name
        if session := await core.sessions.get(builder.session):
            await stop_all(core, tx, session, await core.queue.turns(session), by)
            again = code(f"!builder start {builder.name}")
            closed = f"{code(builder.name)} is stopped. An owner can start it again with {again}."
            core.sessions.update(tx, session, closed=closed)
        notice = Card(text=f"⏹ {plain(by)} stopped {code(builder.name)}. Messages here no longer go to it.")
        for binding in await core.bindings.of_session(builder.session):
            core.bindings.unbind(tx, binding)
            if (place := binding.conversation) not in (call.conversation, call.conversation.parent):
                core.outbox.show(tx, Envelope(id=derive_id(call.id, "stopped", place.key), conversation=place), notice)
        core.builders.put(tx, builder.but(stopped=True))
